"""What a table's labels say about its axes. A description may add to that, but not overrule it."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import AXES
from bitjoule.files.tables.table import Table, are_unlike
from bitjoule.files.tables.wording import stem, words

_ROUNDING = 0.01  # of totals, relative to the numbers that they add up
_SIDES = {"row": "rows", "rows": "rows", "col": "columns", "cols": "columns"}
_SIDES |= {"column": "columns", "columns": "columns"}
_FILLERS = {"index", "id", "no", "number", "link", "side", "node", "of", "i", "j"}
_HEADING = r"[^\d ]+( [^\d ]+){0,2}"  # up to three words
_SHAPE = r"(?i)[\\×]| x | by |\]\[|[(\[]\w+[ ,]+\w+[)\]]"  # like "Tx x Rx" and "G(tx, rx)"
_DIGITS = re.compile(r"\d+")
_PREPOSITIONS = {"from", "to"}


class AxisWords(NamedTuple):
    """How a kind of problem speaks of one axis."""

    noun: str
    labels: str  # a regular expression for the words that mark a label as this axis's


Vocabulary = Mapping[str, AxisWords]  # by the letter of the axis


def is_square(axes: str) -> bool:
    """Whether two different axes count the same things, as receivers and transmitters do."""
    return len({*axes} & AXES.keys()) == len(axes) == 2 and AXES[axes[0]][0] == AXES[axes[1]][0]


def _axes_in(label: str, vocabulary: Vocabulary) -> list[str]:
    """The axes that a label mentions, in its order."""
    return [
        axis
        for word in words(label)
        for axis, known in vocabulary.items()
        if re.fullmatch(known.labels, word)
    ]


def _axis_of(labels: Sequence[str], vocabulary: Vocabulary) -> str:
    """The one axis that all labels mention, if there is one."""
    mentioned = {
        frozenset(_axes_in(each, vocabulary))
        for each in {_DIGITS.sub("0", each) for each in labels}
    }
    only = mentioned.pop() if len(mentioned) == 1 else ()
    return "".join(only) if len(only) == 1 else ""


def _heading_axis(note: str, vocabulary: Vocabulary) -> str:
    """The axis of a note that does no more than name it, like "Receiver index"."""
    is_bare = all(word in _FILLERS or _axes_in(word, vocabulary) for word in words(note))
    return _axis_of([note], vocabulary) if is_bare else ""


def _roles_in(note: str, vocabulary: Vocabulary) -> list[tuple[str, str]] | None:
    """The sides and their axes in a note like "rows: Tx, columns: Rx". None if it is unclear."""
    found = words(note)
    if _SIDES.keys().isdisjoint(found):
        return []
    if not set(found) >= _PREPOSITIONS:  # "from" or "to" alone is a word like any other
        found = [word for word in found if word not in _PREPOSITIONS]
    meanings = (_SIDES.get(word) or _axis_of([word], vocabulary) for word in found)
    named = [each for each, _ in itertools.groupby(filter(None, meanings))]
    if vocabulary.keys().isdisjoint(named):
        return []
    pairs = itertools.zip_longest(named[::2], named[1::2], fillvalue="")
    roles = [(a, b) if a in _SIDES else (b, a) for a, b in pairs]
    return roles if all(side in _SIDES and axis in vocabulary for side, axis in roles) else None


def _roles(table: Table, vocabulary: Vocabulary, with_notes: bool = True) -> set[tuple[str, str]]:
    """Each side, rows or columns, with an axis that the table's text gives it."""
    found = {("rows", _axis_of(each.cells, vocabulary)) for each in table.indices}
    found |= {("rows", _heading_axis(each, vocabulary)) for each in table.remarks}
    found |= {("columns", _heading_axis(each, vocabulary)) for each in table.headings}
    found.add(("columns", _axis_of(table.column_labels, vocabulary)))
    if with_notes:
        found.update(role for note in table.notes for role in _roles_in(note, vocabulary) or [])
    return {(side, axis) for side, axis in found if axis}


def matrix_order(table: Table, axes: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """The order of a square table's `axes`, rows first, and any reason to doubt it."""
    roles = _roles(table, vocabulary)
    orders = {axes if (side == "rows") == (axis == axes[0]) else axes[::-1] for side, axis in roles}
    corner = table.indices[0].heading if table.indices else ""
    unclear = _unclear_notes(table, axes, vocabulary)
    doubt = ""
    if _pairs(table.column_labels):
        doubt = "it is square, but its columns are labelled with pairs"
    elif _ends_with_totals(table):
        doubt = "the last row and column are the totals of the others, but not labelled Total"
    elif _are_out_of_step(_paired(table, vocabulary), vocabulary):
        doubt = "the labels put rows and columns in different orders, and do not pair them"
    elif len(orders) > 1:
        doubt = "the labels of the rows and of the columns name the same side"
    elif not orders and _axes_in(corner, vocabulary)[:1] == [axes[1]]:
        doubt = f"the label {corner!r} suggests that rows are {vocabulary[axes[1]].noun}"
    elif not orders and unclear:
        doubt = f"{unclear[0]!r} leaves open whether rows are {vocabulary[axes[1]].noun}"
    return min(orders, default=axes), doubt


def _unclear_notes(table: Table, axes: str, vocabulary: Vocabulary) -> list[str]:
    """Those that may put the `axes` in the other order, like "G[tx][rx]"."""

    def names(note: str, order: str) -> bool:
        return "".join(dict.fromkeys(_axes_in(note, vocabulary))) == order

    def heads(notes: list[str], axis: str) -> list[str]:
        return [note for note in notes if names(note, axis) and re.fullmatch(_HEADING, note)]

    return [
        *heads(table.headings if table.indices else [], axes[0]),  # else they may be titles
        *heads(table.remarks, axes[1]),
        *(
            note
            for note in table.notes
            if _heading_axis(note, vocabulary)
            or _roles_in(note, vocabulary) is None
            or (names(note, axes[::-1]) and re.search(_SHAPE, note))
            or "transposed" in words(note)
        ),
    ]


def lists_entries(table: Table, vocabulary: Vocabulary) -> bool:
    """Whether each axis has a column of its own, as in a list with one entry in each row."""
    headings = [*(each.heading for each in table.indices), *table.column_labels]
    alone = {_axis_of([each], vocabulary) for each in headings} - {""}
    return len(alone) > 1 and not _axis_of(table.column_labels, vocabulary)


def further_columns(table: Table) -> dict[str, list[int]]:
    """The table's `kinds`, unless the rows are of the same kinds, as macro and small cells are."""

    def pattern(labels: list[str]) -> list[int]:
        stems = list(map(stem, labels[: len(table.column_labels)]))
        return [stems.index(each) for each in stems]

    kinds = table.kinds()
    return {} if kinds and pattern(table.row_labels) == pattern(table.column_labels) else kinds


def fitted(table: Table, down: str, across: str, vocabulary: Vocabulary) -> Table:
    """The table as it is to be read with these axes, which its labels must allow."""
    sides = {"rows": down, "columns": across}
    roles = _roles(table, vocabulary, with_notes="s" not in sides.values())
    agree = any(axis in sides[side] for side, axis in roles)
    for side, axis in sorted(roles, reverse=True):
        labels = table.row_labels if side == "rows" else table.column_labels
        lacks_an_index = is_square(sides[side]) and _have_one_index(labels, vocabulary)
        if lacks_an_index or (axis in down + across and not agree):
            raise InputError(
                f"{table.place}: the labels say that {side} are {vocabulary[axis].noun}, but the "
                "description does not. Correct one of them."
            )
    is_matrix = is_square(down[-1:] + across[-1:])
    if (is_matrix or is_square(down)) and are_unlike(table.row_labels) and not table.kinds():
        kinds = {stem(label): label for label in reversed(table.row_labels)}
        raise InputError(
            f"{table.place}: the rows {' and '.join(map(repr, list(kinds.values())[:4]))} hold "
            "different things. Delete those that do not belong, or label all rows alike."
        )
    for divider in table.dividers if len(down) > 1 else []:
        if not re.search(r"\d|\b[A-Z]$", divider):
            raise InputError(
                f"{table.place}: cannot tell what {divider!r} between the rows means. If it only "
                "parts the blocks, put # before it. Else build the problem from read_variables."
            )
    if is_matrix:
        return _paired(table, vocabulary)
    if table.numbering:
        raise InputError(
            f"{table.place}: {table.numbering} counts up, so it could be labels or data. "
            "Delete it if it is labels, or write its numbers with decimals, like 1.0."
        )
    return _unscrambled(table, across, vocabulary) if is_square(across) else table


def allows(table: Table, slots: Sequence[object], vocabulary: Vocabulary) -> bool:
    """Whether the reading with these two slots is worth an offer."""
    down, across = map(str, slots)
    try:
        fitted(table, down, across, vocabulary)
    except InputError:
        return False
    return not further_columns(table) and (is_square(across) or not _pairs(table.column_labels))


def check_indices(table: Table, lengths: Mapping[str, int], vocabulary: Vocabulary) -> None:
    """An index that repeats groups the rows, so it must be one of the axes that run down them."""
    is_flat = len(lengths) == 1
    if is_flat and ("s" in lengths or any(len({*c}) == len(c) for _, c in table.indices)):
        return
    for index in table.indices:
        if not (index.groups_rows and "0" in stem(index.cells[0])):
            continue
        cells = np.reshape(index.cells, list(lengths.values()))
        along = [
            axis for place, axis in enumerate(lengths) if (cells != cells.take([0], place)).any()
        ]
        named = _axis_of([index.heading], vocabulary) or _axis_of(index.cells, vocabulary)
        if is_flat or len(along) > 1 or (named in lengths and along != [named]):
            raise InputError(
                f"{table.place}: the column {index.heading or index.cells[0]!r} puts the rows in "
                "groups that the description does not have. Give each index of the rows a letter, "
                "the slowest first, like (s k), or build the problem from read_variables."
            )


def _pairs(labels: list[str]) -> list[tuple[int, int]]:
    """Each column's two indices, if the labels are all the pairs, like g11, g12, g21 and g22."""
    side = math.isqrt(len(labels))
    pairs = []
    for label in labels:
        indices = re.findall(r"\d{1,9}", label)
        indices = list(indices[0]) if len(indices) == 1 else indices
        if len(indices) != 2:
            return []
        pairs.append((int(indices[0]), int(indices[1])))
    spans = (range(side), range(1, side + 1))
    complete = any(sorted(pairs) == list(itertools.product(span, span)) for span in spans)
    return pairs if side > 1 and complete else []


def _unscrambled(table: Table, axes: str, vocabulary: Vocabulary) -> Table:
    """Columns that are labelled with pairs, in the order of the flattened `axes`.

    Labels like g12 do not say which index is which, so either regular order is left as it is.
    """
    pairs = _pairs(table.column_labels)
    mentioned = {"".join(_axes_in(label, vocabulary)) for label in table.column_labels}
    swapped = [(second, first) for first, second in pairs]
    if pairs and mentioned in ({axes}, {axes[::-1]}):
        keys = pairs if mentioned == {axes} else swapped
        return table.with_columns(sorted(range(len(keys)), key=keys.__getitem__))
    if pairs != sorted(pairs) and swapped != sorted(swapped):
        raise InputError(
            f"{table.place}: the labels of the columns run neither row by row nor column by "
            f"column ({', '.join(table.column_labels[:4])}, ...). Sort the columns by their labels."
        )
    return table


def _key(label: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    """What a row's label shares with that of its column: its numbers, or else its name."""
    found = words(label)
    numbers = tuple(word.lstrip("0") or "0" for word in found if word.isdecimal())
    return numbers or tuple(word for word in found if not _axes_in(word, vocabulary))


def order_of(labels: list[str], vocabulary: Vocabulary) -> list[tuple[str, ...]]:
    """What the labels name, in their order, for a comparison with those of another table."""
    return list(dict.fromkeys(_key(label, vocabulary) for label in labels))


def _have_one_index(labels: list[str], vocabulary: Vocabulary) -> bool:
    keys = {_key(label, vocabulary)[:1] for label in labels}
    return len(keys) == len(labels) > 1 and not _pairs(labels)


def _paired(table: Table, vocabulary: Vocabulary) -> Table:
    """If labels pair each row with a column, put the pairs on the diagonal of each square block."""
    places = {_key(label, vocabulary): place for place, label in enumerate(table.column_labels)}
    rows = [_key(label, vocabulary) for label in table.row_labels]
    block = rows[: len(places)]
    if len(places) < table.numbers.shape[1] or sorted(block) != sorted(places):
        return table
    if set(rows) == set(block) and rows != block * (len(rows) // len(block)):
        raise InputError(
            f"{table.place}: the blocks differ in the order of their row labels. "
            "Give every block the same rows in the same order."
        )
    return table.with_columns([places[key] for key in block])


def _are_out_of_step(table: Table, vocabulary: Vocabulary) -> bool:
    """Whether numbered labels put the rows in another order than the columns."""

    def order(labels: list[str]) -> list[int]:
        keys = [_key(label, vocabulary) for label in labels]
        places = list(range(len(table.numbers)))
        if keys and all(key and key[0].isdecimal() for key in keys):
            places.sort(key=lambda place: [(len(word), word) for word in keys[place]])
        return places

    return order(table.row_labels) != order(table.column_labels)


def _ends_with_totals(table: Table) -> bool:
    """Whether the last row and the last column add up the others."""
    numbers = table.numbers
    if len(numbers) < 3 or numbers[-1, -1] == 0 or not np.isfinite(numbers[-1, -1]):
        return False
    return all(
        np.allclose(each[:-1].sum(0), each[-1], _ROUNDING, 0) for each in (numbers, numbers.T)
    )
