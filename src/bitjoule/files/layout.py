"""Finding the sample axis of variables that are named like the fields."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bitjoule.errors import InputError
from bitjoule.fields import AXES, Field
from bitjoule.files.variable import Variable


class Reading(NamedTuple):
    """One way to read a stored shape."""

    axes: str
    shape: tuple[int, ...]
    stretch: int = 0  # how much it assumes; the least wins


def _readings(variable: Variable, field: Field, side: str, matlab: bool) -> Iterator[Reading]:
    stored, own = variable.shape, field.axes
    if variable.is_cell:
        inside = Variable(variable.name, stored[:-1], variable.fetch)
        for axes, shape, stretch in _readings(inside, field, "none", matlab):
            yield Reading(axes + "s", (*shape, stored[-1]), stretch)
        return
    longer = [length for length in stored if length != 1]
    if field.may_be_scalar and not longer:
        yield Reading("", ())
        return
    # MATLAB has no 1-D arrays. Elsewhere, a vector may have been saved as a row or a column.
    if len(own) == 1 and len(stored) == 2 and (len(longer) <= 1 or 0 in stored):
        yield Reading(own, (0 if 0 in stored else max(stored),), 0 if matlab else 2)
    if not own and len(longer) == 1 and len(stored) == 2 and field.per_sample:
        yield Reading("s", (longer[0],))
    batched = {"first": ["s" + own], "last": [own + "s"], "none": []}[side] * field.per_sample
    for axes in (own, *batched):
        if len(stored) == len(axes):
            vector = matlab and len(own) == 1 and len(longer) <= 1
            yield Reading(axes, stored, int(vector))
            if field.may_be_scalar and own and "s" in axes and stored[axes.index(own)] == 1:
                yield Reading("s", (stored[axes.index("s")],), 1)
        elif matlab and len(stored) < len(axes):
            yield Reading(axes, stored + (1,) * (len(axes) - len(stored)), 4)


def _agree(readings: tuple[Reading, ...], known: Mapping[str, int]) -> bool:
    sizes = dict(known)
    pairs = (pair for reading in readings for pair in zip(reading.axes, reading.shape, strict=True))
    return all(sizes.setdefault(AXES[axis][0], length) == length for axis, length in pairs)


def choose_axes(
    variables: Mapping[str, Variable],
    fields: Mapping[str, Field],
    known: Mapping[str, int],
    side: str | None,
    matlab: bool,
) -> dict[str, Reading]:
    """The one reading under which all variables agree with each other and with `known`."""
    fitting = {
        readings
        for each in ([side] if side else ["first", "last"])
        for readings in itertools.product(
            *(
                _readings(variable.usable(), fields[name], each, matlab)
                for name, variable in variables.items()
            )
        )
        if _agree(readings, known)
    }
    shapes = ", ".join(
        f"{each.name} {each.shape}" for each in variables.values() if set(each.shape) - {1}
    )
    if not fitting:
        wanted = ", ".join(
            f"{name} {fields[name].layout()}" for name in variables if fields[name].axes
        )
        sizes = (
            " with " + ", ".join(f"{size} {noun}" for noun, size in known.items()) if known else ""
        )
        name = next(iter(variables))
        raise InputError(
            f"The shapes do not fit{sizes}: {shapes}. They should be {wanted}, with any sample "
            "axis "
            f"{side or 'first or last'}. Correct them, or describe the axes as stored, like "
            f"--{name.replace('_', '-')} '{variables[name].name}[{','.join(fields[name].axes)}]'."
        )

    def stretch(readings: tuple[Reading, ...]) -> int:
        return sum(reading.stretch for reading in readings)

    least = min(map(stretch, fitting))
    best = {
        tuple(
            tuple(pair for pair in zip(each.axes, each.shape, strict=True) if pair[1] != 1)
            for each in readings
        ): readings
        for readings in sorted(fitting)
        if stretch(readings) == least
    }
    if len(best) > 1:
        raise InputError(
            f"The sample axis could be first or last: {shapes}. Say which, with "
            "--sample-axis first or last (sample_axis= in Python)."
        )
    return dict(zip(variables, next(iter(best.values())), strict=True))
