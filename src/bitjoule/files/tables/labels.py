"""What a table's labels say about its axes, where rows and columns count the same things."""

import dataclasses
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.files.tables.table import Table

_ROUNDING = 0.01  # of totals, relative to the numbers that they add up


class AxisWords(NamedTuple):
    """How a kind of problem speaks of one axis."""

    noun: str
    labels: str  # a regular expression for the words that mark a label as this axis's


Vocabulary = Mapping[str, AxisWords]  # by the letter of the axis


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", label.lower())


def _axes_in(label: str, vocabulary: Vocabulary) -> list[str]:
    """The axes that a label mentions, in its order."""
    return [
        axis
        for word in _words(label)
        for axis, known in vocabulary.items()
        if re.fullmatch(known.labels, word)
    ]


def _axis_of(labels: Sequence[str], vocabulary: Vocabulary) -> str | None:
    mentioned = {tuple(_axes_in(label, vocabulary)) for label in set(labels)}
    only = mentioned.pop() if len(mentioned) == 1 else ()
    return only[0] if len(only) == 1 else None


def labelled_orders(table: Table, axes: str, vocabulary: Vocabulary) -> set[str]:
    """The orders of the two `axes`, rows first, for which the row or column labels speak."""
    rows = _axis_of(table.row_labels, vocabulary)
    columns = _axis_of(table.column_labels, vocabulary)
    return {order for order in (axes, axes[::-1]) if order[0] == rows or order[1] == columns}


def corner_axis(table: Table, vocabulary: Vocabulary) -> str | None:
    """The axis that the corner names first, which by custom runs down the rows."""
    return next(iter(_axes_in(table.corner, vocabulary)), None)


def lists_entries(table: Table, vocabulary: Vocabulary) -> bool:
    """Whether each axis has a column of its own, as in a list with one entry in each row."""
    headings = [table.corner, *table.column_labels]
    alone = {axes[0] for each in headings if len(axes := _axes_in(each, vocabulary)) == 1}
    return len(alone) > 1 and _axis_of(table.column_labels, vocabulary) is None


def _pairs(table: Table) -> list[tuple[int, int]]:
    """Each column's two indices, if the labels are all the pairs, like g11, g12, g21 and g22."""
    side = math.isqrt(len(table.column_labels))
    pairs = []
    for label in table.column_labels:
        indices = re.findall(r"\d{1,9}", label)
        indices = list(indices[0]) if len(indices) == 1 else indices
        if len(indices) != 2:
            return []
        pairs.append((int(indices[0]), int(indices[1])))
    spans = (range(side), range(1, side + 1))
    complete = any(sorted(pairs) == list(itertools.product(span, span)) for span in spans)
    return pairs if side > 1 and complete else []


def looks_flattened(table: Table) -> bool:
    return bool(_pairs(table))


def unscrambled(table: Table, axes: str, vocabulary: Vocabulary) -> Table:
    """Columns that are labelled with pairs, in the order of the flattened `axes`.

    Labels like g12 do not say which index is which, so either regular order is left as it is.
    """
    pairs = _pairs(table)
    mentioned = {"".join(_axes_in(label, vocabulary)) for label in table.column_labels}
    swapped = [(second, first) for first, second in pairs]
    if pairs and mentioned in ({axes}, {axes[::-1]}):
        keys = pairs if mentioned == {axes} else swapped
        order = sorted(range(len(keys)), key=keys.__getitem__)
        return dataclasses.replace(table, numbers=table.numbers[:, order])
    if pairs != sorted(pairs) and swapped != sorted(swapped):
        raise InputError(
            f"{table.place}: the labels of the columns run neither row by row nor column by "
            f"column ({', '.join(table.column_labels[:4])}, ...). Sort the columns by their labels."
        )
    return table


def without_numbering(table: Table) -> Table:
    """Take a first row or column of 1, 2, 3… as labels, if that makes the table square.

    Among whole numbers, 1, 2, 3 could as well be data, so there they stay.
    """
    numbers = table.numbers
    rows, columns = numbers.shape
    if min(rows, columns) < 2 or (numbers[0, 0] != 0 and not _has_fractions(table)):
        return table
    if table.first_row_counts and rows == columns + 1:
        labels = [f"{each:g}" for each in numbers[0].real]
        return dataclasses.replace(
            table, numbers=numbers[1:], row_labels=table.row_labels[1:], column_labels=labels
        )
    if table.first_column_counts and columns == rows + 1:
        return dataclasses.replace(
            table, numbers=numbers[:, 1:], column_labels=table.column_labels[1:]
        )
    return table


def _has_fractions(table: Table) -> bool:
    return bool((table.numbers != table.numbers.round()).any())


def check_no_numbering(table: Table) -> None:
    """Where no shape is expected, nothing tells numbered labels from data."""
    rows, columns = table.numbers.shape
    for line, counts, length in (
        ("row", table.first_row_counts, columns),
        ("column", table.first_column_counts, rows),
    ):
        if counts and length > 2 and _has_fractions(table):
            raise InputError(
                f"{table.place}: the first {line} counts up, so it could be labels or data. "
                "Delete it if it is labels, or write its numbers with decimals, like 1.0."
            )


def _key(label: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    """What a row's label shares with that of its column: its numbers, or else its name."""
    words = _words(label)
    numbers = tuple(word.lstrip("0") or "0" for word in words if word.isdecimal())
    return numbers or tuple(word for word in words if not _axes_in(word, vocabulary))


def paired(table: Table, vocabulary: Vocabulary) -> Table:
    """If labels pair each row with a column, put the pairs on the diagonal of each square block."""
    columns = [_key(label, vocabulary) for label in table.column_labels]
    rows = [_key(label, vocabulary) for label in table.row_labels]
    block = rows[: len(columns)]
    if not columns or len(set(columns)) < len(columns) or sorted(block) != sorted(columns):
        return table
    if set(rows) == set(block) and rows != block * (len(rows) // len(block)):
        raise InputError(
            f"{table.place}: the blocks differ in the order of their row labels. "
            "Give every block the same rows in the same order."
        )
    places = {key: place for place, key in enumerate(columns)}
    order = [places[key] for key in block]
    labels = [table.column_labels[place] for place in order]
    return dataclasses.replace(table, numbers=table.numbers[:, order], column_labels=labels)


def are_out_of_step(table: Table, vocabulary: Vocabulary) -> bool:
    """Whether numbered labels put the rows in another order than the columns."""

    def order(labels: list[str]) -> list[int]:
        keys = [_key(label, vocabulary) for label in labels]
        places = list(range(len(table.numbers)))
        if keys and all(key and key[0].isdecimal() for key in keys):
            places.sort(key=lambda place: [(len(word), word) for word in keys[place]])
        return places

    return order(table.row_labels) != order(table.column_labels)


def ends_with_totals(table: Table) -> bool:
    """Whether the last row and the last column add up the others."""
    numbers = table.numbers
    if len(numbers) < 3 or numbers[-1, -1] == 0 or not np.isfinite(numbers[-1, -1]):
        return False
    return all(
        np.allclose(each[:-1].sum(0), each[-1], _ROUNDING, 0) for each in (numbers, numbers.T)
    )
