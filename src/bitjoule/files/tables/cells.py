"""A text file or a workbook as rows of cells."""

import contextlib
import csv
import itertools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bitjoule.errors import InputError
from bitjoule.files.tables.numbers import Row, is_number

_MAX_BYTES = 2**28
_SEPARATORS = "\t;|, "
_DIGIT = re.compile(r"\d")
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 20_000


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """The rows that hold anything, by sheet. A text file is one sheet, named `table`."""
    if path.suffix.lower() == ".xlsx":
        return _workbook(path)
    return {"table": _text(path)}


def _check_bytes(path: Path, count: int) -> None:
    if count > _MAX_BYTES:
        raise InputError(
            f"{path} is past the limit of 256 MB for a table. Save it as .npz, .mat or .h5."
        )


def _plain(text: str) -> str:
    return text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ")


def _text(path: Path) -> list[Row]:
    _check_bytes(path, path.stat().st_size)
    lines = _plain(path.read_text(encoding="utf-8-sig", errors="replace")).split("\n")
    if any("\0" in line for line in lines):
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
    separator = _separator(lines)
    rows = []
    try:
        for number, cells in _split(lines, separator):
            if any(cells):
                rows.append(Row(f"{path}, line {number}", cells, separator == ";"))
    except csv.Error:
        raise InputError(
            f"{path} has a quotation mark that is never closed, or a cell of enormous length. "
            "Close the quotation, or remove the cell."
        ) from None
    if separator == ",":
        _check_lone_number(rows)
    return rows


def _check_lone_number(rows: list[Row]) -> None:
    """In `Row 1,5` and nothing else, the comma may end the label or be a decimal mark."""
    split = [row for row in rows if len(row.cells) > 1]
    if len(split) == 1 and re.fullmatch(r"\D.* \d+,\d+", ",".join(split[0].cells)):
        raise InputError(
            f"{split[0].place}: cannot tell whether the comma ends the label or is a decimal "
            "mark. Write the number with a decimal point."
        )


def _split(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    tidy = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    # Only a quotation that is still open can take in the empty line that is added here.
    ended = (f"{line}\n" for line in itertools.chain(tidy, [""]))
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if row and reader.line_num > len(lines):
            raise csv.Error
        yield reader.line_num, list(map(str.strip, row))


def _separator(lines: list[str]) -> str:
    """The separator that puts the most digits of the last lines into cells that are numbers."""
    with_digits = filter(_DIGIT.search, reversed(lines))
    sample = [line[:_SAMPLE_CHARACTERS] for line in itertools.islice(with_digits, _SAMPLE_LINES)]
    used = [each for each in _SEPARATORS if any(each in line for line in sample)]
    if len(sample) == 1 and not all(map(is_number, sample[0].split()[:2])):
        used = [each for each in used if each != " "]  # a lone title or header, like "Tx 1,Tx 2"
    if len(used) < 2:
        return used[0] if used else "\t"

    def merit(separator: str) -> tuple[int, bool]:
        in_rows = 0
        beside_text = False
        for line in sample:
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
            numbers = [cell for cell in cells if is_number(cell.strip())]
            if len(numbers) > 1:
                in_rows += sum(map(str.isdigit, "".join(numbers)))
            beside_text |= bool(numbers) and len(cells) > 1
        return in_rows, beside_text

    return max(used, key=merit)


def _workbook(path: Path) -> dict[str, list[Row]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        parts = [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
    has_formulas = any(re.search(rb"<(\w+:)?f[ >]", part) for part in parts)
    # A library that cannot compute asks for that on opening, and may store 0 until then.
    is_pending = any(re.search(rb'fullCalcOnLoad="(1|true)"', part) for part in parts)

    def cells(data_only: bool) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
        with (
            path.open("rb") as file,
            contextlib.closing(openpyxl.load_workbook(file, True, data_only=data_only)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs declare a wrong size
                yield from ((sheet.title, *row) for row in enumerate(sheet.iter_rows(), 1))

    def text(saved: Any, typed: Any) -> str:
        is_blank = saved.value is None and saved.data_type == "n"
        if typed.data_type == "f" and (is_blank or (is_pending and saved.value == 0)):
            return str(getattr(typed.value, "text", typed.value))  # an array formula is an object
        return "" if saved.value is None else _plain(str(saved.value)).strip()

    sheets: dict[str, list[Row]] = {}
    both = (cells(True), cells(False)) if has_formulas else itertools.tee(cells(True))
    for (name, number, saved), (_, _, typed) in zip(*both, strict=True):
        if any(texts := list(map(text, saved, typed))):
            sheets.setdefault(name, []).append(Row(f"{path}, sheet {name}, row {number}", texts))
    return sheets
