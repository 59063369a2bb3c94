"""The arrays that a user's own functions read, beside the problem's fields."""

import re
from collections.abc import Mapping
from typing import Any

from bitjoule.errors import InputError
from bitjoule.fields import LARGEST, Array, Field, as_numbers

_NAME = re.compile(r"[A-Za-z]\w{0,49}", re.ASCII)  # MATLAB takes no other


def check_extras(given: Any, samples: int | None) -> dict[str, Array]:
    """With samples, each is one number, or leads with them or with 1 for all."""
    if not isinstance(given, Mapping):
        raise InputError('extras should be a dict of arrays, like {"threshold": 0.1}.')
    extras = {}
    for name, value in given.items():
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise InputError(f"extras has the key {name!r}. Use letters, digits and underscores.")
        label = f"extras[{name!r}]"
        try:
            array = as_numbers(label, value, Field("", unit="W", low=-LARGEST))
        except InputError:
            if isinstance(value, str):
                raise
            array = as_numbers(label, value, Field("", "complex"))
        if samples and array.ndim and len(array) not in (1, samples):
            raise InputError(
                f"{label} has shape {array.shape}, but the problem has {samples} samples. "
                "Lead with the sample axis, or with an axis of length 1 if all samples share it."
            )
        extras[name] = array
    return extras


def from_text(name: str, text: str, samples: int | None) -> Array:
    """One quantity, or between commas a vector that all samples share."""
    extras = check_extras({name: text}, None)
    return (shared_extras(extras) if samples else extras)[name]


def select_extras(extras: Mapping[str, Array], index: Any, keeps_axis: bool) -> dict[str, Array]:
    """Those of some samples of a batch."""
    shared = slice(None) if keeps_axis else 0
    return {
        name: array[index if len(array) > 1 else shared, ...] if array.ndim else array
        for name, array in extras.items()
    }


def shared_extras(extras: Mapping[str, Array]) -> dict[str, Array]:
    """Those of a lone sample, for a batch."""
    return {name: array[None] if array.ndim else array for name, array in extras.items()}
