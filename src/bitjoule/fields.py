"""Named arrays with named axes: how problems and answers are declared and checked."""

import dataclasses
import math
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bitjoule import units
from bitjoule.errors import InputError

Array = NDArray[Any]

MAX_ENTRIES = 10**9
LARGEST = 1e30  # products of the largest inputs still fit in double precision
# Each axis: what it counts, and its limit. Receivers and transmitters both count links.
AXES = {
    "s": ("samples", 10**8),
    "n": ("elements", 250_000),
    "m": ("antennas", 8192),
    "k": ("users", 512),
    "r": ("links", 2048),
    "t": ("links", 2048),
    "q": ("states", 65_536),
    "f": ("carriers", 65_536),
    "R": ("user_antennas", 1024),  # users write it r
    "d": ("streams", 1024),
    "b": ("stations", 8192),
    "h": ("sides", 2),
    "o": ("groups", 250_000),
    "g": ("group", 250_000),
    "G": ("group", 250_000),
}
_NUMBERS = (int, float, np.integer, np.floating)
_WORTH_SHARING = 2**20  # bytes
_sealed: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


class ShapeError(InputError):
    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name  # of the array that does not fit


@dataclass(frozen=True)
class Field:
    axes: str
    kind: Literal["complex", "real", "text"] = "real"
    unit: str = ""
    low: float = 0.0
    high: float = LARGEST
    per_sample: bool = True
    hint: str = ""  # the remedy for negative or complex values
    whole: bool = False  # one whole number, held as an int
    default: float | str | None = None
    needs: str = ""  # the keyword without which this one means nothing
    listed: bool = False  # in a study, a list with a number for each user is one value, not an axis
    help: str = ""
    widest: str = ""  # its axes with all those that a problem may declare, if there are any

    @property
    def may_be_scalar(self) -> bool:
        """Whether one number may stand for all users."""
        return self.kind == "real" and self.axes in ("", "k", "t", "m", "b")

    def widened(self, declared: str) -> "Field":
        axes = "".join(axis for axis in self.widest if axis in self.axes + declared)
        return dataclasses.replace(self, axes=axes) if self.widest else self

    def layout(self) -> str:
        return "(" + ", ".join(AXES[axis][0] for axis in self.axes) + ")"


def check_size(name: str, shape: tuple[int, ...], axes: str = "") -> None:
    """Refuse a shape past the limits, before any memory is spent on it."""
    for axis, length in zip(axes, shape, strict=False):
        noun, limit = AXES[axis]
        if length > limit:
            raise InputError(
                f"{name} has {length:,} {noun}, past the limit of {limit:,}. "
                "Check the order of the axes, or use fewer."
            )
    if math.prod(shape) > MAX_ENTRIES:
        raise InputError(
            f"{name} has shape {shape}, past the limit of {MAX_ENTRIES:,} entries in an array. "
            "Split the samples into several batches."
        )


def as_numbers(name: str, value: Any, field: Field) -> Array:
    """A read-only array of finite numbers in the field's range."""
    array = _convert(name, value, field)
    check_size(name, array.shape)
    if field.kind == "real" and array.dtype.kind == "c":
        if array.imag.any():
            remedy = field.hint or "Give real numbers."
            raise InputError(f"{name} holds complex numbers. {remedy}")
        array = array.real
    single = field.kind == "complex" and array.dtype in (np.float32, np.complex64)
    dtype = np.float64 if field.kind == "real" else np.complex64 if single else np.complex128
    if array.dtype != dtype or id(_owner(array)) not in _sealed:
        array = seal(np.array(array, dtype))
    if array.size:
        _check_range(name, array, field)
    return array


def seal(array: Array) -> Array:
    """Freeze an array that nobody else refers to, so that problems may share it, uncopied.

    A read-only flag is no such promise: an earlier view of the array can still write to it.
    """
    array.flags.writeable = False
    if array.nbytes >= _WORTH_SHARING:
        owner = _owner(array)
        owner.flags.writeable = False
        _sealed[id(owner)] = owner
    return array.view()


def _owner(array: Array) -> Array:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _convert(name: str, value: Any, field: Field) -> Array:
    if isinstance(value, str) and field.kind == "real":
        value = units.parse_list(value, field.unit, name)
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        raise InputError(f"{name} has rows of unequal length. Give a regular array.") from None
    if array.dtype.kind == "U" and field.kind == "real":
        parsed = [units.parse(str(text), field.unit, name) for text in array.flat]
        return np.reshape(parsed, array.shape)
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} is not made of numbers. Give a numeric array.")
    return array


def _check_range(name: str, array: Array, field: Field) -> None:
    parts = (array.real, array.imag) if field.kind == "complex" else (array,)
    low = -LARGEST if field.kind == "complex" else field.low
    for part in parts:
        if part.min() >= low and part.max() <= field.high:
            continue
        at = np.unravel_index(np.argmin((part >= low) & (part <= field.high)), part.shape)
        place = f"{name}[{', '.join(map(str, at))}]" if at else name
        bad = float(part[at])
        if not math.isfinite(bad):
            raise InputError(f"{place} is {bad}. Remove or replace NaN and infinite entries.")
        if bad < 0 <= low:
            in_db = ' For decibels add the unit, as in "-90dBm".' if field.unit == "W" else ""
            raise InputError(
                f"{place} is {bad:g}, but cannot be negative.{in_db} {field.hint}".strip()
            )
        raise InputError(f"{place} is {bad:g}. Give a value from {low:g} to {field.high:g}.")


def match_axes(
    arrays: Mapping[str, Array], fields: Mapping[str, Field], known: Mapping[str, int] | None = None
) -> dict[str, int]:
    """The size of every axis, by its noun. Refuses arrays that disagree."""
    sizes = dict(known or {})
    witnesses = dict.fromkeys(sizes, "the problem")
    for name, array in arrays.items():
        field, shape = fields[name], array.shape
        if field.may_be_scalar and not shape:
            continue
        is_batched = field.per_sample and len(shape) > len(field.axes)
        axes = "s" + field.axes if is_batched else field.axes
        if len(shape) != len(axes):
            batch = ", with or without a leading sample axis" if field.per_sample else ""
            wanted = field.layout() if field.axes else "one number"
            raise ShapeError(f"{name} has shape {shape}. It should be {wanted}{batch}.", name)
        check_size(name, shape, axes)
        for axis, length in zip(axes, shape, strict=True):
            noun = AXES[axis][0]
            if length == 1 and field.may_be_scalar and noun in sizes and axes[0] == "s":
                continue  # (S, 1) and (1, K) broadcast
            if length == 0 and axis != "n":
                raise InputError(f"{name} has shape {shape}, so no {noun}. Give at least one.")
            witness = witnesses.setdefault(noun, f"{name} of shape {shape}")
            if sizes.setdefault(noun, length) != length:
                per_sample = " One value per sample has shape (S, 1)." if len(shape) == 1 else ""
                raise ShapeError(
                    f"{name} has shape {shape}, so {length} {noun}, but {witness} has "
                    f"{sizes[noun]}. It should be {field.layout()}, after any sample axis."
                    + per_sample,
                    name,
                )
    return sizes


def whole_number(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if not (_is_number(value) and low <= value <= high and value < 2**63 and value == int(value)):
        span = f"from {low:,} to {high:,}" if high < math.inf else f"of at least {low}"
        raise InputError(f"{name} is {value!r}. Give a whole number {span}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    value = units.parse(value, unit, name) if isinstance(value, str) else value
    if not (_is_number(value) and low <= value <= high):
        raise InputError(f"{name} is {value!r}. Give a number from {low:g} to {high:g}.")
    return float(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, _NUMBERS) and not isinstance(value, bool)
