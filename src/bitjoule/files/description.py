"""How users say what a variable holds: `G[n,m]`, `conj(h_rk)[n,k]`, `data.H[k,n,s]`."""

import re
from dataclasses import dataclass

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, check_size
from bitjoule.files.variable import Variable

_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(conj)\s*\(([^\[\]()]+)\)\s*\[([^\[\]]*)\]",
        r"(conj)\s*\(([^\[\]()]+)\[([^\[\]]*)\]\s*\)",
        r"()([^\[\]()]+)\[([^\[\]]*)\]",
    )
]


@dataclass(frozen=True)
class Description:
    text: str
    variable: str
    axes: str
    conjugate: bool

    @classmethod
    def parse(cls, text: str, name: str, field: Field) -> "Description":
        match = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
        allowed = field.axes + "s" * field.per_sample
        meaning = ", ".join(f"{axis} for {_NOUNS.get(axis, AXES[axis][0])}" for axis in allowed)
        example = f"NAME[{','.join(field.axes)}]"
        if match is None:
            raise InputError(
                f"Cannot read {text!r} as {name}. Give the variable with its axes in their stored "
                f"order, like '{example}' or 'conj({example[:4]}){example[4:]}': {meaning}."
            )
        axes = [axis.strip().lower() for axis in match[3].split(",") if match[3].strip()]
        if field.axes == "t":  # a value per link belongs to its receiver as much as its transmitter
            axes = ["t" if axis == "r" else axis for axis in axes]
        if len(set(axes)) < len(axes) or not set(axes) <= set(allowed):
            raise InputError(
                f"{text!r} has axes that {name} cannot have. Use each at most once: {meaning}."
            )
        return cls(text, match[2].strip(), "".join(axes), bool(match[1]))

    def read(self, variable: Variable, field: Field, matlab: bool) -> Array:
        """The variable with the field's axes, samples first. An axis left out has length 1."""
        axes, stored = self.axes, variable.usable().shape
        if variable.is_cell:  # its index is the sample, or else the last axis named
            rest = axes.replace("s", "")
            axes = rest + "s" if "s" in axes or _fit(stored, len(rest), matlab) is None else rest
        shape = _fit(stored, len(axes), matlab)
        if shape is None or variable.is_text:
            raise InputError(
                f"{self.text!r} names {len(self.axes)} axes, but {variable.name} has shape "
                f"{stored}. "
                "Name every axis, with s for samples."
            )
        check_size(self.text, shape, axes)
        wanted = "s" * ("s" in axes) + field.axes
        missing = "".join(axis for axis in wanted if axis not in axes)
        array = variable.read().reshape(shape + (1,) * len(missing))
        array = array.transpose([(axes + missing).index(axis) for axis in wanted])
        if field.may_be_scalar and not axes:
            array = array.reshape(())
        return np.conj(array) if self.conjugate else array


_NOUNS = {"r": "receivers", "t": "transmitters"}


def _fit(shape: tuple[int, ...], rank: int, matlab: bool) -> tuple[int, ...] | None:
    """The shape with `rank` axes, where only axes of length 1 were added or lost."""
    if len(shape) == rank or (matlab and len(shape) < rank):
        return shape + (1,) * (rank - len(shape))
    longer = tuple(length for length in shape if length != 1)
    if len(longer) == rank or (not longer and len(shape) > rank):
        return longer or (1,) * rank
    return shape[:rank] if len(shape) > rank and set(shape[rank:]) == {1} else None
