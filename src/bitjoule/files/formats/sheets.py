"""CSV files, workbooks and MATLAB's `save -ascii`, with a variable for each table."""

import dataclasses
import re
from pathlib import Path

from bitjoule.errors import InputError
from bitjoule.files.tables.cells import read_sheets
from bitjoule.files.tables.numbers import Row
from bitjoule.files.tables.search import find_table
from bitjoule.files.tables.table import Table
from bitjoule.files.variable import Node, Unreadable, Variable, cut_off, kind_of

_REMEDY = "Give rows of plain numbers, with any unit in the header."
_EXPONENT = re.compile(r"e[-+]\d\d+$")


@dataclasses.dataclass(frozen=True, slots=True)
class Sheet(Variable):
    table: Table = dataclasses.field(kw_only=True)

    @classmethod
    def of(cls, table: Table) -> "Sheet":
        numbers = table.numbers
        return cls(numbers.shape, lambda: numbers, kind_of(numbers.dtype), table=table)


def members(path: Path) -> tuple[dict[str, Node], dict[str, list[str]]]:
    """The variables, and the text of each sheet that holds numbers.

    Beside a table, each kind of column in it is a variable, like `table.noise`.
    """
    sheets = read_sheets(path)
    if path.suffix.lower() == ".mat":
        _check_whole(path, sheets["table"])
    found: dict[str, Node] = {}
    tables = {}
    texts = {}
    loose = []  # the lines of sheets without numbers, which may speak of any other
    refusals = []
    for name, rows in sheets.items():
        try:
            if table := find_table(rows):
                tables[name] = table
            else:
                loose += [f"{name}: {row.text}" for row in rows]
        except InputError as error:
            refusals.append(error)
            found[name] = Unreadable(f"is no table of numbers ({error})")
            texts[name] = [row.text for row in rows]
    if not tables:
        raise refusals[0] if refusals else InputError(f"{path} holds no numbers. {_REMEDY}")
    for name, table in tables.items():
        table = dataclasses.replace(table, notes=table.notes + loose)
        found[name] = Sheet.of(table)
        texts[name] = [*table.labels(), *table.column_labels, *table.notes]
        for kind, places in table.kinds().items():
            found[f"{name}.{kind}"] = Sheet.of(table.with_columns(places))
    return {name: found[name] for name in sheets if name in found} | found, texts


def _check_whole(path: Path, rows: list[Row]) -> None:
    """`save -ascii` gives every number an exponent, and every row of a matrix the same length."""
    if not rows:
        raise cut_off(path, "it is empty")
    first = [cell for cell in rows[0].cells if cell]
    last = [cell for cell in rows[-1].cells if cell]
    ends_in_a_number = last[-1][-1] in "0123456789.e+-" and not _EXPONENT.search(last[-1])
    if _EXPONENT.search(first[0]) and (ends_in_a_number or len(last) < len(first)):
        raise cut_off(path, "its last row is incomplete")
