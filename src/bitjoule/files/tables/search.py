"""Finding the table among titles, notes, labels and totals.

No text is thrown away: the table keeps all that stood around its numbers, so that `labels` and
`wording` can honour it or refuse. A doubtful cell among the numbers ends in a message.
"""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.tables.numbers import (
    Row,
    are_plain,
    is_formula,
    is_missing,
    is_number,
    not_a_number,
    to_numbers,
)
from bitjoule.files.tables.table import Index, Table, are_names
from bitjoule.files.tables.wording import is_unit, stem

_NUMBER, _MISSING, _TEXT, _EMPTY = "n", "m", "t", " "
_COMMENT = re.compile(r"[#%]+ *|//+ *")
_OPENS_LIKE_A_NUMBER = re.compile(r"[-+<>~]?\.?\d")
_RULE = re.compile(r"[-=_:+]{3,}")
_EXTREME = re.compile(r"(?i)m(in|ax)(imum)?\W*")
_TOTAL = re.compile(
    r"(?i)((grand|row|column|col|overall)[ _])?"
    r"((sub)?totals?|sums?|Σ|∑|mean|average|avg|median|std|stdev|standard)"
    r"([ _.]+(values?|gains?|loss|interference|dev|deviation|(of|over|per|across) \D*))?"
    r"( *\(.*\))?[:.]?"
)
_INDEX = re.compile(
    r"\b(id|index|idx|no|nr|sample|seed|run|trial|drop|point|element|antenna|user|ue|link|rx|tx"
    r"|receiver|transmitter|(sub)?carrier)$"
)


class _Line(NamedTuple):
    row: Row
    kinds: str  # a letter for each cell

    @property
    def values(self) -> int:
        return self.kinds.count(_NUMBER) + self.kinds.count(_MISSING)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.row.cells if cell]

    @property
    def indent(self) -> int:
        return len(self.kinds) - len(self.kinds.lstrip())

    @property
    def first_text(self) -> str:
        return self.row.cells[self.kinds.index(_TEXT)]

    @property
    def label(self) -> str:
        """The text that opens the row, if any."""
        return self.filled[0] if self.kinds.lstrip().startswith(_TEXT) else ""

    def cells(self, columns: list[int]) -> list[str]:
        return [self.row.cells[column] for column in columns]


def find_table(rows: list[Row]) -> Table | None:
    """The table in these rows, or None if they hold no numbers."""
    rows, comments = _without_comments(rows)
    if not any(is_number(cell) or is_formula(cell) for row in rows for cell in row.cells):
        return None
    above, body, between, below = _split_at_body(_classify(rows))
    header = _take_header(above, body)
    body, totals = _without_totals(body)
    columns = _value_columns(body)
    titles = _titles(header, body, columns)
    dividers = _dividers(between, titles, columns)
    sums = [each for each in columns if _is_total(titles.get(each, ""))]
    sums = sums if sums != columns else []
    columns = _data_columns(body, [each for each in columns if each not in sums], titles)
    beside = _but(range(len(body[0].kinds)), columns + sums)
    beside.sort(key=lambda place: abs(place - columns[0]))
    others = [Index(titles.get(each, ""), _column(body, each)) for each in beside]
    indices = [each for each in others if all(each.cells)]
    sparse = [each.cells for each in others if not all(each.cells)]
    remarks = list(dict.fromkeys(filter(None, itertools.chain(*sparse))))
    labels = [titles.get(each, "") for each in columns] if titles else []
    if header and (not titles or (are_names(labels) and not indices)):
        above.append(header)
    over_columns = ({*line.row.cells[columns[0] :]} - {""} for line in above)
    return Table(
        place=body[0].row.place,
        numbers=_numbers(body, columns),
        column_labels=labels,
        indices=sorted(indices, key=lambda each: -len(set(each.cells[: len(columns)]))),
        notes=[line.row.text for line in above + below] + comments + dividers + remarks,
        headings=[cells.pop() for cells in over_columns if len(cells) == 1],
        remarks=remarks,
        dividers=dividers,
        totals=totals + [titles[each] for each in sums],
        numbering="" if titles else _numbering(body, columns),
    )


def _but(places: Iterable[int], unwanted: Iterable[int]) -> list[int]:
    return sorted(set(places).difference(unwanted))


def _without_comments(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """Ruled lines go too. A comment above all numbers may be the header, so it stays."""
    kept = []
    comments = []
    seen_number = False
    for row in rows:
        first, *others = row.cells
        mark = _COMMENT.match(first)
        # A spreadsheet's #N/A is no comment, nor is the ##### of a column that is too narrow.
        is_overflow = len(first) > 2 and not first.strip("#") and any(map(is_number, others[:1]))
        if mark and not is_overflow and not is_missing(first):
            row = row._replace(cells=[first[mark.end() :], *others])
            if seen_number or any(is_number(cell) or is_missing(cell) for cell in row.cells):
                comments.append(row.text)
                continue
        if not all(_RULE.fullmatch(cell) for cell in row.cells if cell):
            kept.append(row)
            seen_number = seen_number or any(map(is_number, row.cells))
    return kept, comments


def _kind(cell: str) -> str:
    if is_number(cell):
        return _NUMBER
    if not cell:
        return _EMPTY
    return _MISSING if is_missing(cell) else _TEXT


def _classify(rows: list[Row]) -> list[_Line]:
    longest = max(rows, key=lambda row: len(row.cells))
    width = len(longest.cells)
    if width * len(rows) > 16 * sum(len(row.cells) for row in rows) + 10**6:
        raise InputError(
            f"{longest.place} is far longer than the other rows. Shorten or remove it."
        )
    lines = []
    for row in rows:
        kinds = _NUMBER * len(row.cells) if are_plain(row.cells) else "".join(map(_kind, row.cells))
        padding = [""] * (width - len(row.cells))
        padded = row._replace(cells=row.cells + padding) if padding else row
        lines.append(_Line(padded, kinds.ljust(width)))
    return lines


def _split_at_body(lines: list[_Line]) -> tuple[list[_Line], ...]:
    """The lines above the table, its rows, the lines of text between those, and those below."""
    widest = max(line.values for line in lines)
    full = [line for line in lines if line.values == widest]
    usual_fill = len(full[-1].filled)
    labels = {re.sub(r"\d+", "0", line.label) for line in full if _TEXT in line.kinds}
    stems = {stem(label) for label in labels if label}

    def is_row(line: _Line) -> bool:
        """A title or note may hold a number too, but it has text and is not shaped like a row."""
        if _TEXT not in line.kinds or line.values == widest or line.values > max(1, widest / 2):
            return True
        is_as_wide = _NUMBER in line.kinds and len(line.filled) == usual_fill
        if is_as_wide and (usual_fill > 2 or _OPENS_LIKE_A_NUMBER.match(line.filled[0])):
            return True
        if line.kinds.count(_TEXT) > 1 or line.kinds.find(_TEXT) != full[-1].kinds.find(_TEXT):
            return False
        return stem(line.label) in stems or (line is not header and line.label in headings)

    # Where labels are names, a row with holes is known by its name among those of the columns.
    header = lines[max(0, lines.index(full[0]) - 1)]
    headings = set(header.filled) if stems and not header.values else set()
    marks = [is_row(line) for line in lines]
    first = marks.index(True)
    last = len(marks) - marks[::-1].index(True)
    between = [lines[place] for place in range(first, last) if not marks[place]]
    return lines[:first], list(itertools.compress(lines, marks)), between, lines[last:]


def _column(body: list[_Line], column: int) -> list[str]:
    return [line.row.cells[column] for line in body]


def _counts_up(cells: list[str]) -> bool:
    """Whether cells read 0, 1, 2… or 1, 2, 3…, as numbered labels do."""
    if not cells or cells[0] not in ("0", "1"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def _has_fractions(body: list[_Line]) -> bool:
    return any(not cell.isdecimal() and is_number(cell) for line in body for cell in line.filled)


def _are_labels(cells: list[str], body: list[_Line], leave_a_square: bool) -> bool:
    """Numbers that count up are labels by two signs of three. Pandas starts its labels at 0."""
    if len(cells) < (2 if leave_a_square else 3) or not _counts_up(cells):
        return False
    return leave_a_square + (cells[0] == "0") + _has_fractions(body) >= 2


def _numbering(body: list[_Line], columns: list[int]) -> str:
    lines = {"the first row": body[0].cells(columns)}
    for words, column in zip(("the first column", "the second column"), columns, strict=False):
        lines[words] = _column(body, column)
    for words, cells in lines.items():
        distinct = cells if words == "the first row" else list(dict.fromkeys(cells))
        if len(cells) > 2 and len(distinct) > 1 and _counts_up(distinct) and _has_fractions(body):
            return words
    return ""


def _take_header(above: list[_Line], body: list[_Line]) -> _Line | None:
    """A first row that numbers the columns, or else the text just above the table."""
    if len(body) > 1 and _is_numbered_header(body[0], body[1:], above):
        return body.pop(0)
    if not above or _NUMBER in above[-1].kinds:
        return None
    header = above.pop()
    cells = header.filled
    is_second_line = len(set(cells)) < len(cells) or all(map(is_unit, cells))
    if not (is_second_line and above and len(above[-1].filled) > 1):
        return header
    # A merged cell has its text in the first of its columns.
    upper_line = above.pop().row.cells
    merged: Iterable[str] = itertools.accumulate(upper_line, lambda left, cell: cell or left)
    joined = [
        f"{upper} {lower}".strip() if lower or kind != _EMPTY else ""
        for upper, lower, kind in zip(merged, header.row.cells, body[0].kinds, strict=True)
    ]
    return header._replace(row=header.row._replace(cells=joined))


def _is_numbered_header(first: _Line, rest: list[_Line], above: list[_Line]) -> bool:
    """Whether the first row numbers the columns, after a corner that is no label of a row."""
    corner = min(line.indent for line in rest)
    heading = first.row.cells[corner]
    if is_number(heading):
        has_header = any(len(line.filled) >= len(first.filled) for line in above[-1:])
        return _are_labels(first.filled, rest, len(first.filled) == len(rest) and not has_header)
    numbering = [cell for cell in first.row.cells[corner + 1 :] if cell and not _is_total(cell)]
    labels = [cell for cell in _column(rest, corner) if not _is_total(cell)]
    if not (labels and numbering and all(cell.isdecimal() for cell in numbering)):
        return False
    if any(map(is_number, labels)):
        same_numbers = sorted(labels) == sorted(numbering) and len(set(labels)) == len(labels)
        counted = _counts_up(numbering) and _counts_up(labels)
        return not is_missing(heading) and (same_numbers or counted)
    named_apart = len(labels) == len(numbering) and stem(heading) != stem(labels[0])
    return _counts_up(sorted(numbering, key=int)) and (not heading or named_apart)


def _is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(label) or _EXTREME.fullmatch(label))


def _without_totals(body: list[_Line]) -> tuple[list[_Line], list[str]]:
    """The rows of data, and the labels of those that sum them up."""
    counts = functools.cache(lambda column: Counter(_column(body, column)))

    def is_total(line: _Line) -> bool:
        if not _EXTREME.fullmatch(line.first_text):
            return _TOTAL.fullmatch(line.first_text) is not None
        # A row named Max may also be a state or a user, but then it has numbers of its own.
        cells = enumerate(line.row.cells)
        return all(counts(place)[cell] > 1 for place, cell in cells if is_number(cell))

    marks = [_TEXT in line.kinds and is_total(line) for line in body]
    data = [line for line, marked in zip(body, marks, strict=True) if not marked]
    totals = [line.first_text for line in itertools.compress(body, marks)]
    return (data, totals) if data else (body, [])


def _value_columns(body: list[_Line]) -> list[int]:
    """From the first column with a value to the last, without those that are wholly empty."""
    kinds = [set(column) for column in zip(*{line.kinds for line in body}, strict=True)]
    with_values = [
        place
        for place, found in enumerate(kinds)
        if _NUMBER in found or (_MISSING in found and _TEXT not in found)
    ]
    if not with_values:
        raise not_a_number(body[0].row.place, body[0].filled[-1])
    span = range(with_values[0], with_values[-1] + 1)
    return [place for place in span if kinds[place] != {_EMPTY}]


def _titles(header: _Line | None, body: list[_Line], columns: list[int]) -> dict[int, str]:
    """The header's text by column. There is none if the line above the table is a mere title."""
    if header is None:
        return {}
    if len(header.filled) == len(columns) and not all(header.cells(columns)):
        # The labels are shifted: R leaves out the corner, and a comment's mark adds a cell.
        return dict(zip(columns, header.filled, strict=True))
    if len(header.filled) == len(columns) - 1 > 1 and _counts_up(_column(body, columns[0])):
        return dict(zip(columns[1:], header.filled, strict=True))
    if all(header.cells(columns[1:] or columns)):
        return dict(enumerate(header.row.cells))
    return {}


def _dividers(between: list[_Line], titles: dict[int, str], columns: list[int]) -> list[str]:
    """Between rows there may be notes and the header again, but no row of text."""
    found = []
    for line in between:
        cells = line.cells(columns)
        if len(cells) < 2 or not all(cells):
            found.append(line.row.text)
        elif cells[1:] != [titles.get(each) for each in columns[1:]]:
            raise not_a_number(line.row.place, next(each for each in cells if not is_number(each)))
    return found


def _data_columns(body: list[_Line], columns: list[int], titles: dict[int, str]) -> list[int]:
    """Without those that label the rows, and with any empty one that is labelled like the rest."""
    stems = [stem(titles.get(each, "")) for each in columns]
    alike = Counter(stems)
    holes = [place for place, title in titles.items() if title and stem(title) in alike]
    first = _column(body, columns[0])
    if not titles or titles.get(columns[0], "").isdecimal():
        is_index = len(columns) > 1 and _are_labels(first, body, len(columns) == len(body) + 1)
        return sorted({*columns, *holes})[is_index:]
    names = []
    numbers = []
    for column, heading in zip(columns, stems, strict=True):
        if alike[heading] > 1:
            continue
        cells = _column(body, column)
        named = [_kind(cell) == _TEXT and not _OPENS_LIKE_A_NUMBER.match(cell) for cell in cells]
        if all(named) or (any(named) and column == columns[0]):
            names.append(column)
        elif all(cell.isdecimal() for cell in cells):
            counts = column == columns[0] and _counts_up(sorted(set(cells), key=int))
            if not heading or _INDEX.search(heading) or (counts and len(set(cells)) > 1):
                numbers.append(column)
    rest = [stem(titles.get(each, "")) for each in _but(columns, names + numbers)]
    is_matrix = len(set(rest)) < len(rest) or len(rest) == len(set(first))
    if rest and (is_matrix or len(rest) == len(numbers) == 1 or not stems[0]):
        names += numbers
    return _but(columns + holes, names) or columns


def _numbers(body: list[_Line], columns: list[int]) -> Array:
    patterns = {line.kinds for line in body}
    sound = {kinds for kinds in patterns if all(kinds[each] == _NUMBER for each in columns)}
    for line in body:
        if line.kinds not in sound:
            bad = next(each for each in columns if line.kinds[each] != _NUMBER)
            raise not_a_number(line.row.place, line.row.cells[bad])
    if len(columns) == len(body[0].kinds):
        return to_numbers([line.row for line in body])
    return to_numbers([line.row._replace(cells=line.cells(columns)) for line in body])
