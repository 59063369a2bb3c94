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
from bitjoule.files.tables import labels
from bitjoule.files.tables.labels import Vocabulary, is_square
from bitjoule.files.tables.table import Index, Table
from bitjoule.files.tables.wording import IMAGINARY, REAL, Wording, words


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
        parts = [self._as_labelled(part, reading) for part in self.parts]
        return dataclasses.replace(self, parts=parts).arranged(reading)

    def _as_labelled(self, part: Selection, reading: Reading) -> Selection:
        if not isinstance(part.first, Sheet):
            return part
        table = part.first.table
        down, across = (letters([slot]) for slot in reading.placement.slots)
        if across:
            _check_columns(self, table, reading.placement.slots)
        if down and across:
            table = labels.fitted(table, down, across, self.vocabulary)
        if down:
            lengths = {axis: reading.lengths[axis] for axis in down}
            labels.check_indices(table, lengths, self.vocabulary)
        _check_labelled_parts(self, table, reading)
        return dataclasses.replace(part, variables=[Sheet.of(table)])

    def wording(self, reading: Reading) -> Wording:
        if (table := self.table) is None:
            return Wording([self.selection.name.rpartition(".")[2]], [])
        row, column = reading.placement.slots
        if isinstance(row, int):
            indices = [Index(heading, [cells[row]]) for heading, cells in table.indices]
            table = dataclasses.replace(table, indices=indices)
        table = table.with_columns([column]) if isinstance(column, int) else table
        return Wording([self.selection.name, *table.labels()], table.notes, True)

    def arranged(self, reading: Reading) -> Array:
        arrays = [reading.arrange(part.read(), self.field) for part in self.parts]
        array = arrays[0] if len(arrays) == 1 else layout.to_complex(*arrays)
        array = np.asarray(np.conj(array)) if self.conjugate else array
        # Sealing spares the problem a copy. A slice needs one, or it would keep all the rest alive.
        is_whole = math.prod(reading.lengths.values()) == math.prod(reading.placement.shape)
        return seal(array) if is_whole else array


def by_name(name: str, field: Field, selection: Selection, vocabulary: Vocabulary) -> Request:
    _check_batch(name, field, selection)
    request = Request(name, field, [selection], selection.name, vocabulary=vocabulary)
    if request.table is None or not is_square(field.axes):
        return request
    placement = Placement(tuple(_matrix_order(request, request.table)), selection.first.shape)
    return dataclasses.replace(request, placements=[placement])


def as_described(
    name: str,
    field: Field,
    description: Description,
    parts: Sequence[Selection],
    vocabulary: Vocabulary,
) -> Request:
    check_parts(description, parts)
    selection = parts[0]
    request = Request(
        name, field, parts, description.value, None, description.conjugate, vocabulary
    )
    if request.table and all(isinstance(slot, str) for slot in description.slots):
        _check_columns(request, request.table, description.slots)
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
    return dataclasses.replace(request, placements=placements)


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


def stacked_slots(axes: str, shape: tuple[int, ...]) -> list[tuple[str, tuple[str, str]]]:
    """The ways in which a table holds several square matrices, each in words and as slots."""
    rows, columns = shape
    found = []
    for length, line in ((columns, "row"), (rows, "column")):
        if math.isqrt(length) ** 2 == length:
            orders = {axes: "row by row", axes[::-1]: "column by column"}
            for order, how in orders.items() if length > 1 else [(axes, "of one number")]:
                slots = (SAMPLES, order) if line == "row" else (order, SAMPLES)
                found.append((f"a matrix in each {line}, {how}", slots))
    for (down, across), how in ((tuple(axes), ""), (tuple(axes[::-1]), ", each transposed")):
        if rows > columns > 1 and rows % columns == 0:
            found.append((f"square blocks one below the other{how}", (SAMPLES + down, across)))
        if columns > rows > 1 and columns % rows == 0:
            found.append((f"square blocks side by side{how}", (down, SAMPLES + across)))
    return found


def stacking_advice(request: Request) -> str:
    """Sentences that offer each way to read an array as several square matrices."""
    shape = request.selection.first.shape
    if len(shape) != 2 or not (is_square(request.field.axes) and request.field.per_sample):
        return ""
    return _offers(request, stacked_slots(request.field.axes, shape))


def _offers(request: Request, ways: list[tuple[str, tuple[str, str]]]) -> str:
    """Only those that the labels allow."""
    return "".join(
        f" For {words}, say {request.option(slots)}."
        for words, slots in ways
        if not request.table or labels.allows(request.table, slots, request.vocabulary)
    )


def _matrix_order(request: Request, table: Table) -> str:
    """The axes of a table that has no description, and so must be one square matrix."""
    rows, columns = table.numbers.shape
    path = request.selection.path
    vocabulary = request.vocabulary
    if labels.lists_entries(table, vocabulary):
        raise InputError(
            f"{path} has a column for each axis, so it lists one entry in each row. Arrange "
            f"{request.name} as a square table, as a pivot table does. {BEYOND_DESCRIPTIONS}"
        )
    _check_columns(request, table, ())
    if rows != columns:
        suspect = f"whether {table.numbering} is only labels" if table.numbering else "for"
        raise InputError(
            f"{path} has {rows} rows and {columns} columns of numbers, but one matrix of "
            f"{request.name} is square. Check {suspect} a missing or an extra row or column."
            f"{stacking_advice(request)} {BEYOND_DESCRIPTIONS}"
        )
    labels.check_indices(table, {request.field.axes[0]: rows}, vocabulary)
    order, doubt = labels.matrix_order(table, request.field.axes, vocabulary)
    if doubt:
        orders = [(order[0], order[1]), (order[1], order[0])]
        ways = [(f"{vocabulary[each[0]].noun} in the rows", each) for each in orders]
        offers = _offers(request, ways) or stacking_advice(request)
        raise InputError(
            f"{path} is ambiguous: {doubt}. Correct the labels, or describe it.{offers}"
        )
    return order


def _check_columns(request: Request, table: Table, slots: Sequence[Slot]) -> None:
    """Columns that hold different things are no axis."""
    kinds = labels.further_columns(table)
    if not kinds:
        return
    listed = ", ".join(
        repr(table.column_labels[first]) + (f" and {len(others)} like it" if others else "")
        for first, *others in kinds.values()
    )
    widest = max(kinds, key=lambda kind: len(kinds[kind]))
    alone = table.with_columns(kinds[widest])
    narrowed = dataclasses.replace(
        request,
        parts=[dataclasses.replace(request.selection, variables=[Sheet.of(alone)])],
        value=f"{request.value}.{'_'.join(words(widest))}",
    )
    rows, columns = alone.numbers.shape
    offers = stacking_advice(narrowed)
    if slots or rows == columns:
        offers = f" For the {widest} columns, say {narrowed.option(slots or request.field.axes)}."
    if sum(len(places) == columns for places in kinds.values()) > 1 or columns == 1:
        offers = ""  # no kind stands out, and equal ones may belong together, like I and Q
    raise InputError(
        f"{table.place}: the columns hold different things: {listed}. Each kind is a variable of "
        f"its own, which bitjoule inspect lists.{offers} {BEYOND_DESCRIPTIONS}"
    )


def _check_labelled_parts(request: Request, table: Table, reading: Reading) -> None:
    """Where labels mark real and imaginary parts, the reading must take them as such."""
    for names, place in ((table.column_labels, 1), (table.row_labels, 0)):
        marks = [set(words(name)) for name in names] if reading.placement.slots[place] else []
        is_imaginary = np.array([not IMAGINARY.isdisjoint(each) for each in marks])
        if isinstance(reading.placement.slots[place], int) or not is_imaginary.any():
            continue
        marked = np.broadcast_to(np.expand_dims(is_imaginary, 1 - place), table.numbers.shape)
        has_both = any(REAL & each for each in marks)
        if has_both and (reading.arrange(marked * 1.0, request.field) != 1j).any():
            raise InputError(
                f"{table.place}: the labels {', '.join(map(repr, names[:3]))}, ... mark real and "
                "imaginary parts, which the description does not pair that way. Its axis c has "
                "the real part first: (m c) if the parts take turns, and (c m) if they are two "
                f"blocks. {BEYOND_DESCRIPTIONS}"
            )
