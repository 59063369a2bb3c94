"""Which cells are numbers, and their values."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array

_GROUPED = r"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+(?:[{decimal}]\d*)?"
_DIGITS = "|".join(
    [
        r"\d+(?:[.,]\d+|\.)?",
        r"[.,]\d+",
        _GROUPED.format(thousands=",", decimal="."),
        _GROUPED.format(thousands=".", decimal=","),
        _GROUPED.format(thousands=" '\N{NARROW NO-BREAK SPACE}\u2019", decimal=".,"),
    ]
)
_UNSIGNED = rf"(?:(?:{_DIGITS})(?:e[-+]?\d+)?|nan|inf(?:inity)?)"
_REAL = rf"[-+]?{_UNSIGNED}"
_COMPLEX = rf"(?:{_REAL} *(?:[-+]|\+-) *|[-+]?){_UNSIGNED}[ij]|{_REAL} *[-+] *[ij]"
_PLAIN_NUMBER = re.compile(r"[-+]?\d++(?:\.\d++)?+(?:[eE][-+]?\d++)?+", re.ASCII)
_PLAIN_ROW = re.compile(rf"(?:{_PLAIN_NUMBER.pattern};)++", re.ASCII)
_MISSING = re.compile(r"n[/.]?a\.?|null|none|missing|--?|\?+|–|—|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_WITH_THOUSANDS = {
    mark: re.compile(rf"[-+]?{_GROUPED.format(thousands=mark, decimal='.,')}") for mark in ".,"
}
_TWO_POINTS = re.compile(r"\.\d+\.")
_DECORATION = str.maketrans("", "", " '\N{NARROW NO-BREAK SPACE}\u2019()")
_IMAGINARY_UNIT = re.compile(r"i$", re.MULTILINE)


class Row(NamedTuple):
    place: str  # for messages, like "data.csv, line 3"
    cells: list[str]
    decimal_comma: bool = False  # semicolons separate cells where the comma is the decimal mark

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))


@functools.cache
def _any_number() -> re.Pattern[str]:
    """Compiled on use, since every command imports this module and few meet such a number."""
    return re.compile(rf"{_REAL}|{_COMPLEX}|\((?:{_COMPLEX})\)", re.IGNORECASE | re.ASCII)


def is_number(cell: str) -> bool:
    return _PLAIN_NUMBER.fullmatch(cell) is not None or _any_number().fullmatch(cell) is not None


def are_plain(cells: list[str]) -> bool:
    """Whether all are numbers as programs write them. One match for a row is the quick way."""
    return _PLAIN_ROW.fullmatch(";".join(cells) + ";") is not None and ";" not in "".join(cells)


def is_missing(cell: str) -> bool:
    """Whether a cell stands for a number that is not there, as N/A and #DIV/0! do."""
    return _MISSING.fullmatch(cell) is not None or is_formula(cell)


def is_formula(cell: str) -> bool:
    return cell.startswith("=") and cell[1:2] not in "= >"


def not_a_number(place: str, cell: str) -> InputError:
    if is_formula(cell):
        return InputError(
            f"{place}: the formula {cell} was never computed. Open the file in a spreadsheet "
            "program, let it calculate, and save it."
        )
    found = f"{cell!r} is not a number" if cell else "a cell is empty"
    return InputError(f"{place}: {found}. Fill every cell of the table with a plain number.")


def to_numbers(rows: Sequence[Row]) -> Array:
    """Cells that all pass `is_number`, read with the one decimal mark that fits all of them."""
    if all(are_plain(row.cells) for row in rows):
        return np.array([row.cells for row in rows], float)
    decimal = _decimal_mark(rows)
    return np.array([_values(row.cells, decimal) for row in rows])


def _values(cells: list[str], decimal: str) -> Array:
    joined = "\n".join(cells).lower().translate(_DECORATION)
    joined = joined.replace("," if decimal == "." else ".", "").replace(decimal, ".")
    joined = _IMAGINARY_UNIT.sub("j", joined).replace("+-", "-")
    if "j" in joined:
        return np.array(list(map(complex, joined.split("\n"))))
    return np.array(joined.split("\n"), float)


def _decimal_mark(rows: Sequence[Row]) -> str:
    texts = ("\n".join(row.cells) for row in rows)
    if not any("," in text or _TWO_POINTS.search(text) for text in texts):
        return "."
    marked = [(row.place, cell) for row in rows for cell in row.cells if not cell.isdecimal()]
    fitting = [mark for mark in ".," if all(_allows(cell, mark) for _, cell in marked)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting and rows[0].decimal_comma:
        return ","
    place, cell = next((each for each in marked if "," in each[1]), marked[0])
    raise InputError(
        f"{place}: cannot tell the decimal mark from the thousands mark in {cell}. "
        "Save the numbers with one decimal mark and no thousands marks."
    )


def _allows(cell: str, decimal: str) -> bool:
    thousands = "," if decimal == "." else "."
    if thousands in cell:
        grouped = _WITH_THOUSANDS[thousands].fullmatch(cell)
        return grouped is not None and thousands not in cell.partition(decimal)[2]
    return cell.count(decimal) < 2 or cell[-1] in "ijIJ)"
