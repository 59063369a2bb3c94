"""Requests whose variable is a table, which must be read as its labels say."""

import dataclasses
import math
import re
from collections.abc import Sequence

import numpy as np

from bitjoule.errors import InputError
from bitjoule.files.description import BEYOND_DESCRIPTIONS, SAMPLES, Slot, letters
from bitjoule.files.formats.sheets import Sheet
from bitjoule.files.layout import Placement, Reading
from bitjoule.files.requests import Request
from bitjoule.files.selection import Selection
from bitjoule.files.tables import labels
from bitjoule.files.tables.labels import is_square
from bitjoule.files.tables.table import Index, Table
from bitjoule.files.tables.wording import IMAGINARY, REAL, Wording, words


def undescribed(request: Request) -> Request:
    """A table for a square field is one matrix, whose order its labels may give."""
    if request.table is None or not is_square(request.field.axes):
        return request
    placement = Placement(tuple(_matrix_order(request, request.table)), request.table.numbers.shape)
    return dataclasses.replace(request, placements=[placement])


def fitted(request: Request, reading: Reading) -> Request:
    """The request with any table in the order of its labels, which must allow this reading."""

    def fit(part: Selection) -> Selection:
        if not isinstance(part.first, Sheet):
            return part
        table = part.first.table
        down, across = (letters([slot]) for slot in reading.placement.slots)
        check_columns(request, reading.placement.slots)
        if down and across:
            table = labels.fitted(table, down, across, request.vocabulary)
        if down:
            lengths = {axis: reading.lengths[axis] for axis in down}
            labels.check_indices(table, lengths, request.vocabulary)
        _check_parts(request, table, reading)
        return _with_table(part, table)

    return dataclasses.replace(request, parts=list(map(fit, request.parts)))


def _with_table(selection: Selection, table: Table) -> Selection:
    return dataclasses.replace(selection, variables=[Sheet.of(table)])


def wording(request: Request, reading: Reading) -> Wording:
    """Of a slice, only its own label counts."""
    if (table := request.table) is None:
        return Wording([request.selection.name.rpartition(".")[2]], [])
    row, column = reading.placement.slots
    if isinstance(row, int):
        indices = [Index(heading, [cells[row]]) for heading, cells in table.indices]
        table = dataclasses.replace(table, indices=indices)
    table = table.with_columns([column]) if isinstance(column, int) else table
    return Wording([request.selection.name, *table.labels()], table.notes, is_table=True)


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
    check_columns(request, ())
    if rows != columns:
        remedy = "Check for a missing or an extra row or column."
        if table.numbering:
            remedy = f"If {table.numbering} only numbers the others, delete it."
        raise InputError(
            f"{path} has {rows} rows and {columns} columns of numbers, but one matrix of "
            f"{request.name} is square. {remedy}{stacking_advice(request)} {BEYOND_DESCRIPTIONS}"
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


def check_columns(request: Request, slots: Sequence[Slot]) -> None:
    """Columns that hold different things are no axis, though a slice may take one of them."""
    table = request.table
    if not table or any(isinstance(slot, int) for slot in slots[-1:]):
        return
    kinds = labels.further_columns(table)
    if not kinds:
        return
    listed = ", ".join(
        repr(table.column_labels[first]) + (f" and {len(others)} like it" if others else "")
        for first, *others in kinds.values()
    )
    widest = max(kinds, key=lambda kind: len(kinds[kind]))
    alone = table.with_columns(kinds[widest])
    parts = [_with_table(request.selection, alone)]
    narrowed = dataclasses.replace(request, parts=parts, value=f"{request.value}.{widest}")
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


def _check_parts(request: Request, table: Table, reading: Reading) -> None:
    """Where labels mark real and imaginary parts, the reading must take them as such."""
    for side, names in enumerate((table.row_labels, table.column_labels)):
        if not re.search("(?i)im", " ".join(names)) or not letters([reading.placement.slots[side]]):
            continue
        is_real = [not REAL.isdisjoint(words(name)) for name in names]
        is_imaginary = [not IMAGINARY.isdisjoint(words(name)) for name in names]
        marks = np.expand_dims(np.array(is_imaginary, float), 1 - side)
        paired = reading.arrange(np.broadcast_to(marks, table.numbers.shape), request.field)
        if any(is_real) and any(is_imaginary) and (paired != 1j).any():
            raise InputError(
                f"{table.place}: the labels {', '.join(map(repr, names[:3]))}, ... mark real and "
                "imaginary parts, which the description does not pair that way. Its axis c has "
                "the real part first: (m c) if the parts take turns, and (c m) if they are two "
                f"blocks. {BEYOND_DESCRIPTIONS}"
            )
