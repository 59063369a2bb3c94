"""The ways to give names to a variable's stored axes, and the sizes that follow from each."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field
from bitjoule.files.description import PARTS, SAMPLES, STATIONS, Slot, letters, spell

_STRAY = 1e-6  # the share of a diagonal matrix that a solver may leave off its diagonal

Shape = tuple[int, ...]
Sizes = dict[str, int]  # by the noun of the axis


class Placement(NamedTuple):
    """A slot for each stored axis. An axis of length 1 that is passed over has the slot 0."""

    slots: tuple[Slot, ...]
    shape: Shape  # as stored, with any last axes that MATLAB dropped
    far_fetched: bool = False  # it has a sample axis that nothing in the shape calls for
    broadcasts: bool = False  # an axis of length 1 may stand for any length

    def after(self, cell_axes: str, cell_shape: Shape) -> "Placement":
        return self._replace(slots=(*cell_axes, *self.slots), shape=cell_shape + self.shape)


class Reading(NamedTuple):
    """A placement with the length of each of its axes, in their stored order."""

    placement: Placement
    lengths: dict[str, int]

    def meaning(self) -> tuple[object, ...]:
        """Equal for readings that differ only in axes of length 1."""
        slots, shape = self.placement[:2]
        return tuple(
            tuple((axis, self.lengths[axis]) for axis in slot if self.lengths[axis] != 1)
            if isinstance(slot, str)
            else slot
            for slot, length in zip(slots, shape, strict=True)
            if length != 1
        )

    def arrange(self, array: Array, field: Field) -> Array:
        """The array with the field's axes, samples first. An axis left out has length 1."""
        slots, shape = self.placement[:2]
        index = tuple(slice(None) if isinstance(slot, str) else slot for slot in slots)
        lengths = [self.lengths[axis] for axis in letters(slots)]
        array = np.asarray(array.reshape(shape)[index]).reshape(lengths)
        axes = "".join(self.lengths)
        if len(axes) < array.ndim:
            array = _diagonal(array, letters(slots), axes)
        if PARTS in axes:
            array = to_complex(*np.moveaxis(array, axes.index(PARTS), 0))
            axes = axes.replace(PARTS, "")
        if field.may_be_scalar and not axes:
            return array
        wanted = SAMPLES + field.axes if SAMPLES in axes else field.axes
        joins = STATIONS in axes and STATIONS not in wanted
        wanted = wanted.replace("m", STATIONS + "m") if joins else wanted
        missing = "".join(axis for axis in wanted if axis not in axes)
        array = array.reshape(array.shape + (1,) * len(missing))
        array = array.transpose([(axes + missing).index(axis) for axis in wanted])
        if not joins:
            return array
        place = wanted.index(STATIONS)
        return array.reshape(*array.shape[:place], -1, *array.shape[place + 2 :])


def _diagonal(array: Array, stored: str, axes: str) -> Array:
    diagonal: Array = np.einsum(f"{stored}->{axes}", array)
    if np.abs(diagonal).sum() < (1 - _STRAY) * np.abs(array).sum():
        raise InputError(
            f"The axes [{spell(stored)}] stand for a diagonal matrix, but this one has entries off "
            "its diagonal. Check the variable; a beyond-diagonal surface's blocks are [g,i,j]."
        )
    return diagonal


def to_complex(real: Array, imaginary: Array) -> Array:
    single = real.dtype == imaginary.dtype == np.float32
    joined = np.empty(real.shape, np.complex64 if single else np.complex128)
    joined.real = real
    joined.imag = imaginary
    return joined


def described_placements(slots: Sequence[Slot], shape: Shape, matlab: bool) -> list[Placement]:
    """Every way to put the slots on the shape in their order, passing over axes of length 1."""
    if matlab:
        shape += (1,) * (len(slots) - len(shape))
    ones = [place for place, length in enumerate(shape) if length == 1]
    if len(shape) < len(slots):
        return []
    distinct: dict[Shape, Placement] = {}
    for passed in itertools.combinations(reversed(ones), len(shape) - len(slots)):
        remaining = iter(slots)
        placed = tuple(0 if place in passed else next(remaining) for place in range(len(shape)))
        lengths = tuple(length for place, length in enumerate(shape) if place not in passed)
        distinct.setdefault(lengths, Placement(placed, shape))
    return list(distinct.values())


def named_placements(field: Field, shape: Shape, matlab: bool, side: str | None) -> list[Placement]:
    """The layouts of a variable that is named like its field, with any samples on that side."""
    own = field.axes
    longer = [length for length in shape if length != 1]
    is_vector = len(shape) == 2 and len(longer) <= 1
    if field.may_be_scalar and not longer:
        return [Placement((0,) * len(shape), shape)]
    found = []
    if len(own) == 1 and len(shape) == 2 and 0 in shape:
        found.append(Placement((own,), (0,)))
    elif len(own) == 1 and is_vector:  # MATLAB has no 1-D arrays, and others save rows too
        found.append(Placement((own, 0) if shape[1] == 1 else (0, own), shape))
    elif not own and is_vector and field.per_sample and side:
        found.append(Placement((SAMPLES, 0) if shape[1] == 1 else (0, SAMPLES), shape))
    for axes in _with_and_without_samples(field, side):
        if len(shape) == len(axes):
            found.append(Placement(tuple(axes), shape, far_fetched=is_vector and len(own) == 1))
        elif matlab and len(shape) < len(axes):
            padded = shape + (1,) * (len(axes) - len(shape))
            found.append(Placement(tuple(axes), padded, far_fetched=True))
    if field.may_be_scalar and own and is_vector and field.per_sample and side:
        one_for_each_sample = (SAMPLES, 0) if side == "first" else (0, SAMPLES)
        if shape[one_for_each_sample.index(0)] == 1:
            found.append(Placement(one_for_each_sample, shape, far_fetched=True))
    return found


def paired_placements(field: Field, shape: Shape, side: str | None, end: str) -> list[Placement]:
    """The layouts in which the first or last axis holds real and imaginary parts."""
    if field.kind != "complex" or len(shape) < 3 or shape[0 if end == "first" else -1] != 2:
        return []
    return [
        Placement(tuple(PARTS + axes if end == "first" else axes + PARTS), shape)
        for axes in _with_and_without_samples(field, side)
        if len(axes) + 1 == len(shape)
    ]


def recorded_placements(field: Field, shape: Shape, matlab: bool, batched: bool) -> list[Placement]:
    """The layout in which bitjoule stores the field, if the shape is still of that form."""
    axes = field.axes
    if batched and field.per_sample:
        axes = axes + SAMPLES if matlab else SAMPLES + axes
    if matlab and len(axes) == 1 and 0 in shape:
        return [Placement(tuple(axes), (0,))]
    rank = max(2, len(axes)) if matlab else len(axes)
    if len(shape) != rank or any(length != 1 for length in shape[len(axes) :]):
        return []
    return [Placement((*axes, *[0] * (rank - len(axes))), shape)]


def _with_and_without_samples(field: Field, side: str | None) -> list[str]:
    if not (side and field.per_sample):
        return [field.axes]
    return [field.axes, SAMPLES + field.axes if side == "first" else field.axes + SAMPLES]


def readings(placement: Placement, field: Field, sizes: Sizes) -> Iterator[tuple[Reading, Sizes]]:
    """Each reading of the placement that agrees with `sizes`, and the sizes that it leads to."""
    pairs = list(zip(placement.slots, placement.shape, strict=True))
    if any(isinstance(slot, int) and slot >= length for slot, length in pairs):
        return
    groups = [(slot, length) for slot, length in pairs if isinstance(slot, str)]
    named = letters(placement.slots)
    left_out = (
        [] if field.may_be_scalar else [(each, 1) for each in field.axes if each not in named]
    )
    joins = STATIONS in named and STATIONS not in field.axes
    known = {noun: size for noun, size in sizes.items() if not (joins and noun == "antennas")}
    for lengths, found in _lengths([*groups, *left_out], known, placement.broadcasts):
        if joins:
            found = found | {"antennas": lengths[STATIONS] * lengths.get("m", 1)}
        if sizes.items() <= found.items():
            yield Reading(placement, {axis: lengths[axis] for axis in named}), found


def _lengths(
    groups: Sequence[tuple[str, int]], sizes: Sizes, broadcasts: bool
) -> Iterator[tuple[dict[str, int], Sizes]]:
    """Every way to split each stored length among the axes that are flattened into it."""
    if not groups:
        yield {}, sizes
        return
    (axes, total), *others = groups
    axis = axes[0]
    known = 2 if axis == PARTS else sizes.get(AXES[axis][0])
    for length in [total] if len(axes) == 1 else _divisors(total):
        stands_for_any = broadcasts and length == 1 and axis != PARTS
        if known not in (None, length) and not stands_for_any:
            continue
        found = sizes if axis == PARTS or stands_for_any else sizes | {AXES[axis][0]: length}
        rest = others if len(axes) == 1 else [(axes[1:], total // length), *others]
        for lengths, final in _lengths(rest, found, broadcasts):
            yield {axis: length} | lengths, final


def _divisors(number: int) -> list[int]:
    small = [each for each in range(1, math.isqrt(number) + 1) if number % each == 0]
    return sorted({*small, *(number // each for each in small)})


def joint_readings(
    placements: Mapping[str, Sequence[Placement]], fields: Mapping[str, Field], sizes: Sizes
) -> Iterator[tuple[dict[str, Reading], Sizes]]:
    """Every choice of one reading for each field under which all sizes agree."""

    def is_flattened(name: str) -> bool:
        return any(len(str(slot)) > 1 for each in placements[name] for slot in each.slots)

    def extend(names: list[str], sizes: Sizes) -> Iterator[tuple[dict[str, Reading], Sizes]]:
        if not names:
            yield {}, sizes
            return
        for placement in placements[names[0]]:
            for reading, found in readings(placement, fields[names[0]], sizes):
                for others, final in extend(names[1:], found):
                    yield {names[0]: reading} | others, final

    # Flattened axes come last, when the other variables have settled most sizes.
    return extend(sorted(placements, key=is_flattened), sizes)
