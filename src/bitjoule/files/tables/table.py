"""Finding the table among titles, notes, labels and totals.

`find_table` lists the steps. Each sets aside only what is marked as something else than data.
Whatever remains must be a number, so a doubtful cell ends in a message that names it.
"""

import re
from dataclasses import dataclass

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.tables.numbers import (
    Row,
    are_plain,
    is_missing,
    is_number,
    not_a_number,
    to_numbers,
)

_NUMBER, _MISSING, _TEXT, _EMPTY = "n", "m", "t", " "
_COMMENT = re.compile(r"[#%]+ *|//+ *")
_OPENS_LIKE_A_NUMBER = re.compile(r"[-+<>~]?\.?\d")
_RULE = re.compile(r"[-=_:+]{3,}")
_SUMMARY = re.compile(
    r"(?:(?:grand|row|column|col)[ _])?"
    r"(?:(?:sub)?totals?|sums?|Σ|∑|mean|average|avg|median|min|max|std)(?: *\(.*\))?[:.]?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Table:
    place: str  # of its first row
    numbers: Array
    row_labels: list[str]  # empty if there are none
    column_labels: list[str]
    corner: str  # the text above the row labels
    first_row_counts: bool  # it reads 0, 1, 2… or 1, 2, 3…, so it may be labels
    first_column_counts: bool


@dataclass(frozen=True)
class _Line:
    """A row, with a letter for the kind of each cell."""

    row: Row
    kinds: str

    @property
    def values(self) -> int:
        return self.kinds.count(_NUMBER) + self.kinds.count(_MISSING)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.row.cells if cell]

    @property
    def label(self) -> str:
        """The text that opens the row, if any."""
        return self.filled[0] if self.kinds.lstrip().startswith(_TEXT) else ""

    def cells(self, columns: list[int]) -> list[str]:
        return [self.row.cells[column] for column in columns]


def find_table(rows: list[Row]) -> Table | None:
    """The table in these rows, or None if they hold no numbers."""
    lines = _classify(_without_comments(rows))
    if not any(_NUMBER in line.kinds for line in lines):
        return None
    above, body, between = _split_at_body(lines)
    header = _take_header(above, body)
    body = [line for line in body if not _is_summary(line)] or body
    columns = _value_columns(body)
    titles = _titles(header, body, columns)
    _check_lines_between(between, titles, columns)
    columns = [each for each in columns if not _SUMMARY.fullmatch(titles.get(each, ""))] or columns
    columns = _with_empty_columns(columns, titles)
    label_column = _label_column(body, columns, titles)
    columns = [each for each in columns if each != label_column]
    labelled = all(titles.get(each) for each in columns)
    return Table(
        place=body[0].row.place,
        numbers=_numbers(body, columns),
        row_labels=[] if label_column is None else _column(body, label_column),
        column_labels=[titles[each] for each in columns] if labelled else [],
        corner="" if label_column is None else titles.get(label_column, ""),
        first_row_counts=not labelled and _counts_up(body[0].cells(columns)),
        first_column_counts=label_column is None and _counts_up(_column(body, columns[0])),
    )


def _without_comments(rows: list[Row]) -> list[Row]:
    """Drop comments and ruled lines. A comment above all numbers may be the header, so it stays."""
    kept = []
    seen_number = False
    for row in rows:
        comment = _comment_mark(row)
        if comment is None:
            if not all(_RULE.fullmatch(cell) for cell in row.cells if cell):
                kept.append(row)
                seen_number = seen_number or any(map(is_number, row.cells))
        elif not seen_number:
            cells = [row.cells[0][comment.end() :], *row.cells[1:]]
            if any(cells) and not any(is_number(cell) or is_missing(cell) for cell in cells):
                kept.append(row._replace(cells=cells))
    return kept


def _comment_mark(row: Row) -> re.Match[str] | None:
    """A spreadsheet's #N/A is no comment, nor is the ##### of a column that is too narrow."""
    first = row.cells[0]
    mark = _COMMENT.match(first)
    is_overflow = len(first) > 2 and not first.strip("#") and any(map(is_number, row.cells[1:2]))
    return None if mark is None or is_overflow or is_missing(first) else mark


def _kinds(cells: list[str]) -> str:
    return _NUMBER * len(cells) if are_plain(cells) else "".join(map(_kind, cells))


def _kind(cell: str) -> str:
    if is_number(cell):
        return _NUMBER
    if not cell:
        return _EMPTY
    return _MISSING if is_missing(cell) else _TEXT


def _classify(rows: list[Row]) -> list[_Line]:
    width = max((len(row.cells) for row in rows), default=0)
    if width * len(rows) > 16 * sum(len(row.cells) for row in rows) + 10**6:
        longest = max(rows, key=lambda row: len(row.cells))
        raise InputError(
            f"{longest.place} is far longer than the other rows. Shorten or remove it."
        )
    lines = []
    for row in rows:
        kinds = _kinds(row.cells).ljust(width)
        padding = [""] * (width - len(row.cells))
        lines.append(_Line(row._replace(cells=row.cells + padding) if padding else row, kinds))
    return lines


def stem(label: str) -> str:
    """What "Row 1" and "Row 2" share, or "Row A" and "Row B"."""
    return re.sub(r"\d+|\b[a-z]\b", "0", label.lower())


def _split_at_body(lines: list[_Line]) -> tuple[list[_Line], list[_Line], list[_Line]]:
    """The lines above the table, its rows, and the lines of text between those."""
    widest = max(line.values for line in lines)
    full = [line for line in lines if line.values == widest]
    usual_fill = len(full[-1].filled)
    stems = {stem(line.label) for line in full if line.label}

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
    first_full = lines.index(full[0])
    header = lines[max(0, first_full - 1)]
    headings = set(header.filled) if stems and not header.values else set()
    marks = [is_row(line) for line in lines]
    first = marks.index(True)
    last = len(marks) - marks[::-1].index(True)
    inside = list(zip(lines[first:last], marks[first:last], strict=True))
    body = [line for line, marked in inside if marked]
    return lines[:first], body, [line for line, marked in inside if not marked]


def _column(body: list[_Line], column: int) -> list[str]:
    return [line.row.cells[column] for line in body]


def _counts_up(cells: list[str]) -> bool:
    """Whether cells read 0, 1, 2… or 1, 2, 3…, as numbered labels do."""
    if not cells or cells[0] not in ("0", "1"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def _is_index(cells: list[str], body: list[_Line]) -> bool:
    """0, 1, 2… beside fractions is what pandas writes for labels."""
    if len(cells) < 3 or cells[0] != "0" or not _counts_up(cells):
        return False
    return any(not cell.isdecimal() for line in body for cell in line.filled)


def _take_header(above: list[_Line], body: list[_Line]) -> _Line | None:
    """A first row that numbers the columns, or else a line of text just above the table."""
    if _opens_with_numbered_header(body):
        return body.pop(0)
    if len(above) > 1 and _repeats_a_unit(above[-1]):
        above = above[:-1]
    return above[-1] if above and _NUMBER not in above[-1].kinds else None


def _repeats_a_unit(line: _Line) -> bool:
    cells = line.filled
    return len(cells) > 1 and cells[-1] == cells[-2]


def _opens_with_numbered_header(body: list[_Line]) -> bool:
    """Whether the first row numbers the columns, after a corner that is no label of a row."""
    if len(body) < 2:
        return False
    first, *rest = body
    corner = min(len(line.kinds) - len(line.kinds.lstrip()) for line in rest)
    heading = first.row.cells[corner]
    if is_number(heading):
        return _is_index(first.filled, rest)
    numbering = [cell for cell in first.row.cells[corner + 1 :] if cell]
    numbering = [cell for cell in numbering if not _SUMMARY.fullmatch(cell)]
    labels = [cell for cell in _column(rest, corner) if not _SUMMARY.fullmatch(cell)]
    if not (labels and numbering and all(cell.isdecimal() for cell in numbering)):
        return False
    if any(map(is_number, labels)):
        same_numbers = sorted(labels) == sorted(numbering) and len(set(labels)) == len(labels)
        counted = _counts_up(numbering) and _counts_up(labels)
        return not is_missing(heading) and (same_numbers or counted)
    is_square = len(labels) == len(numbering)
    named_apart = is_square and stem(heading) != stem(labels[0])
    return _counts_up(sorted(numbering, key=int)) and (not heading or named_apart)


def _is_summary(line: _Line) -> bool:
    if _TEXT not in line.kinds:
        return False
    return any(_SUMMARY.fullmatch(cell) for cell in (line.filled[0], line.filled[-1]))


def _value_columns(body: list[_Line]) -> list[int]:
    """From the first column with a value to the last, without those that are wholly empty."""
    patterns = {line.kinds for line in body}
    kinds = [set(column) for column in zip(*patterns, strict=True)]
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


def _check_lines_between(between: list[_Line], titles: dict[int, str], columns: list[int]) -> None:
    """Between rows there may be notes and the header again, but no row of text."""
    for line in between:
        cells = line.cells(columns)
        repeats_header = cells[1:] == [titles.get(each) for each in columns[1:]]
        if len(cells) > 1 and all(cells) and not repeats_header:
            raise not_a_number(line.row.place, next(each for each in cells if not is_number(each)))


def _with_empty_columns(columns: list[int], titles: dict[int, str]) -> list[int]:
    """An empty column that is labelled like the others is a column of holes."""
    stems = {stem(titles[each]) for each in columns if titles.get(each)}
    return sorted({*columns, *(place for place, title in titles.items() if stem(title) in stems)})


def _label_column(body: list[_Line], columns: list[int], titles: dict[int, str]) -> int | None:
    """The column that labels the rows: numbers that are marked as labels, or else text."""
    if len(columns) > 1 and _numbers_rows(body, columns, titles):
        return columns[0]
    width = len(body[0].kinds)
    for place in [*range(columns[0] - 1, -1, -1), *range(columns[-1] + 1, width)]:
        if all(line.kinds[place] == _TEXT for line in body):
            return place
    return None


def _numbers_rows(body: list[_Line], columns: list[int], titles: dict[int, str]) -> bool:
    first, *others = columns
    cells = _column(body, first)
    if not all(cell.isdecimal() for cell in cells):
        return False
    if not titles:
        return _is_index(cells, body)
    heading = titles.get(first, "")
    stems = {stem(titles.get(each, "")) for each in others}
    if not heading:
        return True
    if stem(heading) in stems:
        return False
    distinct = sorted(set(cells), key=int)
    return _counts_up(distinct) and (len(distinct) == len(others) or len(stems) == 1)


def _numbers(body: list[_Line], columns: list[int]) -> Array:
    sound = {
        kinds
        for kinds in {line.kinds for line in body}
        if all(kinds[each] == _NUMBER for each in columns)
    }
    for line in body:
        if line.kinds not in sound:
            bad = next(each for each in columns if line.kinds[each] != _NUMBER)
            raise not_a_number(line.row.place, line.row.cells[bad])
    if len(columns) == len(body[0].kinds):
        return to_numbers([line.row for line in body])
    return to_numbers([line.row._replace(cells=line.cells(columns)) for line in body])
