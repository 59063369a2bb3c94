"""A matrix in a CSV file, as people and spreadsheets save one."""

import csv
import re
from pathlib import Path

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array

_MAX_BYTES = 2**28
_NUMBER = re.compile(
    r"[-+]?(?:[.,]?\d[\d.,]*(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE | re.ASCII
)
_COMPLEX = re.compile(r"\(?[-+\d.,e ]*\d[ij]\)?", re.IGNORECASE)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:[.,]\d*)?") for mark in ".,"
}
_COMMENT = re.compile(r"[#%](?![A-Z]+[/!?])")  # but not a spreadsheet's #N/A or #DIV/0!

Rows = list[tuple[int, list[str]]]  # line number and cells


def read_rows(path: Path) -> Rows:
    """The rows that hold anything, split at the separator that yields the most numbers."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(
            f"{path} is past the limit of 256 MB for CSV. Save it as .npz, .mat or .h5."
        )
    text = path.read_text(encoding="utf-8-sig", errors="replace").replace("\N{MINUS SIGN}", "-")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
    lines = [line.replace("\xa0", " ") for line in text.split("\n")]
    sample = [line for line in lines if line.strip()][-40:]
    separator = max("\t;|, ", key=lambda each: _numeric_share(_split(sample, each)))
    return [(line, cells) for line, cells in enumerate(_split(lines, separator), 1) if any(cells)]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _numeric_share(rows: list[list[str]]) -> int:
    """How many digits end up in cells that are numbers, in rows that the separator splits."""
    cells = (cell for row in rows if len(row) > 1 for cell in row)
    return sum(sum(map(str.isdigit, cell)) for cell in cells if is_number(cell) and cell[-1] != ",")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def to_numbers(path: Path, rows: Rows) -> Array:
    """The cells as numbers, with the one decimal mark that fits all of them."""
    for line, cells in rows:
        for cell in cells:
            if _COMPLEX.fullmatch(cell):
                raise InputError(
                    f"{path}, line {line}: {cell} is complex. "
                    "Give power gains, the squared magnitudes of channels."
                )
            if not is_number(cell):
                found = f"{cell!r} is not a number" if cell else "a cell is empty"
                raise InputError(
                    f"{path}, line {line}: {found}. Fill every cell of the table with a plain "
                    "number."
                )
    marked = [(line, cell) for line, cells in rows for cell in cells if "," in cell]
    if not marked and all(cell.count(".") < 2 for _, cells in rows for cell in cells):
        return np.array([cells for _, cells in rows], float)
    readings = [table for mark in ".," if (table := _with_decimal_mark(rows, mark)) is not None]
    if len(readings) == 2 and ";" in path.read_text(encoding="utf-8", errors="replace"):
        return readings[1]  # semicolons separate cells where the comma is the decimal mark
    if len(readings) != 1:
        line, cell = (marked or [(rows[0][0], rows[0][1][0])])[0]
        raise InputError(
            f"{path}, line {line}: cannot tell the decimal mark from the thousands mark in {cell}. "
            "Save the numbers with one decimal mark and no thousands marks."
        )
    return readings[0]


def _with_decimal_mark(rows: Rows, mark: str) -> Array | None:
    other = "," if mark == "." else "."
    if any(
        other in cell and not _GROUPED[other].fullmatch(cell) for _, cells in rows for cell in cells
    ):
        return None
    try:
        return np.array(
            [[cell.replace(other, "").replace(mark, ".") for cell in cells] for _, cells in rows],
            float,
        )
    except ValueError:
        return None


def read_matrix(path: Path) -> Array:
    """The table's numbers, without titles, notes, labels and empty rows or columns."""
    rows = [row for row in read_rows(path) if not _COMMENT.match(row[1][0])]
    counts = [
        sum(is_number(cell) or bool(_COMPLEX.fullmatch(cell)) for cell in cells)
        for _, cells in rows
    ]
    if not any(counts):
        raise InputError(f"{path} holds no numbers. Give a table with a row for each receiver.")
    # A title may hold a number too, but it fills fewer cells than a row of the table does.
    filled = [sum(map(bool, cells)) for _, cells in rows]
    widest = max(counts)
    inside = [
        i
        for i, count in enumerate(counts)
        if count == widest or count > max(1, widest / 2) or (count and filled[i] >= widest > 2)
    ]
    header = rows[inside[0] - 1][1] if inside[0] else []
    rows = rows[inside[0] : inside[-1] + 1]
    rows = [row for row, count in zip(rows, counts[inside[0] :], strict=False) if count]
    width = max(len(cells) for _, cells in rows)
    rows = [(line, cells + [""] * (width - len(cells))) for line, cells in rows]
    used = [j for j in range(width) if any(cells[j] for _, cells in rows)]
    if (
        len(rows) > 1
        and not is_number(rows[0][1][used[0]])
        and _counts_up([rows[0][1][j] for j in used[1:]])
    ):
        labelled_rows = not any(is_number(cells[used[0]]) for _, cells in rows)
        if not labelled_rows or len(rows) == len(used):
            rows, used = rows[1:], used[1:]
    numeric = [
        j
        for j in used
        if any(is_number(cells[j]) or _COMPLEX.fullmatch(cells[j]) for _, cells in rows)
    ]
    if numeric and used[0] < numeric[0] and len(header) > numeric[-1]:
        numeric = _in_row_order(numeric, header, [cells[used[0]] for _, cells in rows])
    rows = [(line, [cells[j] for j in numeric]) for line, cells in rows]
    if len(rows) == len(numeric) + 1 and _counts_up(rows[0][1]):
        rows = rows[1:]
    elif len(rows) == len(numeric) - 1 and _counts_up([cells[0] for _, cells in rows]):
        rows = [(line, cells[1:]) for line, cells in rows]
    return to_numbers(path, rows)


def _in_row_order(columns: list[int], header: list[str], row_labels: list[str]) -> list[int]:
    """If labels pair each row with a column, as "Rx 2" and "Tx 2" do, put those on the diagonal."""

    def link(label: str) -> str:
        return re.sub(r"^\D+(?=\d)", "", label.lower())

    places, wanted = {link(header[j]): j for j in columns}, [link(each) for each in row_labels]
    paired = len(places) == len(columns) and sorted(places) == sorted(wanted)
    return [places[each] for each in wanted] if paired else columns


def _counts_up(cells: list[str]) -> bool:
    """Whether cells read 0, 1, 2… or 1, 2, 3…, as numbered labels do."""
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))
