"""Which variable fills a field, and what is known about its axes before sizes are compared."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, check_size, seal
from bitjoule.files import declared, layout
from bitjoule.files.description import (
    BEYOND_DESCRIPTIONS,
    PARTS,
    SAMPLES,
    Description,
    Slot,
    as_option,
    legend,
    letters,
    spell,
)
from bitjoule.files.formats.sheets import Sheet
from bitjoule.files.layout import Placement, Reading
from bitjoule.files.selection import Selection
from bitjoule.files.tables.labels import Vocabulary
from bitjoule.files.tables.table import Table


@dataclass(frozen=True, eq=False)
class Request:
    name: str
    field: Field
    parts: Sequence[Selection]  # one, or the real and the imaginary part
    value: str  # as a description spells it before the brackets
    placements: Sequence[Placement] | None = None  # None where only the name is known
    conjugate: bool = False
    vocabulary: Vocabulary = dataclasses.field(default_factory=dict)

    @property
    def table(self) -> Table | None:
        return self.selection.first.table if isinstance(self.selection.first, Sheet) else None

    @property
    def selection(self) -> Selection:
        return self.parts[0]

    def option(self, slots: Sequence[Slot]) -> str:
        return as_option(self.name, f"{self.value}[{spell(slots)}]")

    def summary(self) -> str:
        return f"{self.value} {self.selection.shape_text()}"

    def candidates(self, side: str | None, parts_end: str | None = None) -> Sequence[Placement]:
        """The placements, if any samples lie on that side, and any parts at that end."""
        if self.placements is not None:
            return self.placements
        selection = self.selection
        shape = selection.first.shape
        side = None if selection.is_batch else side
        found = []
        if parts_end and selection.is_real:
            found = layout.paired_placements(self.field, shape, side, parts_end)
        found = found or layout.named_placements(self.field, shape, selection.first.matlab, side)
        return [each.after(selection.cell_axes, selection.cell_shape) for each in found]

    def recorded(self, batched: Sequence[str]) -> Sequence[Placement]:
        if self.placements is not None or self.selection.is_batch:
            return self.candidates(None)
        variable = self.selection.first
        is_batched = self.selection.name in batched
        return layout.recorded_placements(self.field, variable.shape, variable.matlab, is_batched)

    def spell(self, reading: Reading) -> str:
        """The description that has this reading alone."""
        inside = len(self.selection.cell_shape)
        pairs = list(zip(*reading.placement[:2], strict=True))[inside:]
        slots = [slot for slot, _ in pairs]
        if all(length != 1 for slot, length in pairs if slot != 0):
            slots = [slot for slot, length in pairs if length != 1]
        return f"{self.value}[{spell(slots)}]"

    def read(self, reading: Reading) -> Array:
        lengths = {axis: length for axis, length in reading.lengths.items() if axis != PARTS}
        check_size(f"The variable {self.value}", tuple(lengths.values()), "".join(lengths))
        return self.arranged(reading)

    def arranged(self, reading: Reading) -> Array:
        arrays = [reading.arrange(part.read(), self.field) for part in self.parts]
        array = arrays[0] if len(arrays) == 1 else layout.to_complex(*arrays)
        array = np.asarray(np.conj(array)) if self.conjugate else array
        # Sealing spares the problem a copy. A slice needs one, or it would keep all the rest alive.
        is_whole = math.prod(reading.lengths.values()) == math.prod(reading.placement.shape)
        return seal(array) if is_whole else array


def by_name(name: str, field: Field, selection: Selection, vocabulary: Vocabulary) -> Request:
    _check_batch(name, field, selection)
    return Request(name, field, [selection], selection.name, vocabulary=vocabulary)


def as_described(
    name: str,
    field: Field,
    description: Description,
    parts: Sequence[Selection],
    vocabulary: Vocabulary,
) -> Request:
    check_parts(description, parts)
    selection = parts[0]
    _check_batch(name, field, selection)
    slots = _slots_within_cells(name, field, description, selection)
    matlab = selection.first.matlab
    placements = [
        each.after(selection.cell_axes, selection.cell_shape)._replace(
            broadcasts=field.may_be_scalar and SAMPLES in selection.cell_axes + letters(slots)
        )
        for each in layout.described_placements(slots, selection.first.shape, matlab)
    ]
    if not placements and len(slots) < len(description.slots):
        raise _needs_braces(name, field, description, selection)
    if not placements:
        what = f"each cell of {selection.name}" if selection.cell_shape else selection.name
        raise InputError(
            f'"{description}" names {len(slots)} axes, but {what} has shape '
            f"{selection.first.shape}. Name every axis ({legend(field, vocabulary)}, c for real "
            "and imaginary parts), or give the number of the slice to take."
            f"{declared.advice([field])} {BEYOND_DESCRIPTIONS}"
        )
    if not any(next(layout.readings(each, field, {}), None) for each in placements):
        raise _misfit(description, placements[0], field)
    return Request(
        name, field, parts, description.value, placements, description.conjugate, vocabulary
    )


def _check_batch(name: str, field: Field, selection: Selection) -> None:
    if selection.is_batch and (not field.per_sample or selection.cell_axes.count(SAMPLES) > 1):
        raise InputError(
            f"{selection.name} has a cell with no index named, which makes a batch, but {name} "
            'cannot have that sample axis. Name the index in braces, like "NAME{0}".'
        )


def check_parts(description: Description, parts: Sequence[Selection]) -> None:
    for part in parts:
        if part.first.kind == "text":
            raise InputError(f"{part.name} is text. Name a variable that holds numbers.")
        if not part.is_real and (len(parts) > 1 or PARTS in description.axes):
            raise InputError(
                f"{part.name} is complex already, so it holds no real or imaginary parts. "
                "Describe it without them."
            )
    if len({(part.cell_axes, part.cell_shape, part.first.shape) for part in parts}) > 1:
        shapes = " and ".join(f"{part.name} {part.shape_text()}" for part in parts)
        raise InputError(
            f"The real and imaginary parts differ: {shapes}. Give two of the same shape, with "
            "the same indices."
        )


def _slots_within_cells(
    name: str, field: Field, description: Description, selection: Selection
) -> tuple[Slot, ...]:
    """A cell with no index named runs over samples, so an s at either end speaks of the cell."""
    slots = description.slots
    if not selection.is_batch or SAMPLES not in letters(slots):
        return slots
    if slots[-1] == SAMPLES:
        return slots[:-1]
    if slots[0] == SAMPLES:
        return slots[1:]
    raise _needs_braces(name, field, description, selection)


def _needs_braces(
    name: str, field: Field, description: Description, selection: Selection
) -> InputError:
    slots = description.slots
    unused = [axis for axis in field.axes if axis not in description.axes]
    fits_whole = layout.described_placements(slots, selection.first.shape, matlab=True)
    index, inside = (unused[0], slots) if unused and fits_whole else (slots[-1], slots[:-1])
    example = as_option(name, f"{selection.name}{{{spell([index])}}}[{spell(inside)}]")
    return InputError(
        f"{selection.name} is a cell array, {selection.shape_text()}. With no index named, its "
        f'cells are the samples, which "{description}" contradicts. Name the index in braces '
        f"and the axes of one cell in brackets, like {example}."
    )


def _misfit(description: Description, placement: Placement, field: Field) -> InputError:
    """Why a placement has no reading, even with no other variable to agree with."""
    cause = f"its lengths do not split into {field.layout()}"
    for slot, length in zip(*placement[:2], strict=True):
        if isinstance(slot, int) and slot >= length:
            cause = f"an axis of length {length} has no slice {slot}, since slices count from 0"
        elif slot == PARTS and length != 2:
            cause = f"c stands for the real and the imaginary part, but its axis has {length}"
    return InputError(
        f'"{description}" does not fit the shape {placement.shape}: {cause}. '
        "Check the order of the axes."
    )
