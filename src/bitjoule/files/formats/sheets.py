"""CSV files, workbooks and MATLAB's `save -ascii`, with a variable for each table."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from bitjoule.errors import InputError
from bitjoule.files.tables.cells import read_sheets
from bitjoule.files.tables.numbers import Row
from bitjoule.files.tables.table import Table, find_table
from bitjoule.files.variable import Node, Unreadable, Variable, cut_off, kind_of

_EXPONENT = re.compile(r"e[-+]\d\d+$")


@dataclass(frozen=True, slots=True)
class Sheet(Variable):
    table: Table = field(kw_only=True)

    @classmethod
    def of(cls, table: Table) -> "Sheet":
        numbers = table.numbers
        return cls(numbers.shape, lambda: numbers, kind_of(numbers.dtype), table=table)


def members(path: Path) -> dict[str, Node]:
    """The sheets that hold numbers, by name."""
    sheets = read_sheets(path)
    if path.suffix.lower() == ".mat":
        _check_whole(path, sheets["table"])
    found: dict[str, Node] = {}
    refusals = []
    for name, rows in sheets.items():
        try:
            if table := find_table(rows):
                found[name] = Sheet.of(table)
        except InputError as error:
            refusals.append(error)
            found[name] = Unreadable(f"is no table of numbers ({error})")
    if not found:
        formulas = " If it has formulas, open and save it in a spreadsheet program first."
        remedy = formulas if path.suffix.lower() == ".xlsx" else ""
        raise InputError(f"{path} holds no numbers. Give a table of plain numbers.{remedy}")
    if len(refusals) == len(found):
        raise refusals[0]
    return found


def _check_whole(path: Path, rows: list[Row]) -> None:
    """`save -ascii` gives every number an exponent, and every row of a matrix the same length."""
    if not rows:
        raise cut_off(path, "it is empty")
    first = [cell for cell in rows[0].cells if cell]
    last = [cell for cell in rows[-1].cells if cell]
    ends_in_a_number = last[-1][-1] in "0123456789.e+-" and not _EXPONENT.search(last[-1])
    if _EXPONENT.search(first[0]) and (ends_in_a_number or len(last) < len(first)):
        raise cut_off(path, "its last row is incomplete")
