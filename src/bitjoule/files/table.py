"""The CSV files that bitjoule writes, and reading its results back."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.fields import Array
from bitjoule.files.atomic import replacing
from bitjoule.files.variable import cut_off

_OPENING = "sample,"
_COLUMN = re.compile(r"(.*?)((?:_\d+)*)(?:_(re|im))?")


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a user's text as a formula."""
    risky = isinstance(cell, str) and (cell.lstrip()[:1] in set("=+-@") or cell[:1] in set("\t\r"))
    return f"'{cell}" if risky else cell


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows(
            [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def write_samples(
    path: Path, arrays: Mapping[str, Any], batched: bool, record: Mapping[str, Any]
) -> None:
    """A row per sample and a column per entry, like `name_0_1_re`. Row 1 has the record."""
    header = ["sample"]
    blocks = []
    for name, given in arrays.items():
        array = np.asarray(given) if batched else np.asarray(given)[None]
        names = ["_".join([name, *map(str, index)]) for index in np.ndindex(array.shape[1:])]
        block = array.reshape(len(array), len(names))
        if array.dtype.kind == "c":
            names = [f"{each}_{part}" for each in names for part in ("re", "im")]
            block = np.ascontiguousarray(block, complex).view(float)
        header += names
        blocks.append(block.astype(int) if block.dtype == bool else block)
    blank = [None] * len(record)
    rows = (
        [
            i,
            *(cell for block in blocks for cell in block[i].tolist()),
            *(blank if i else record.values()),
        ]
        for i in range(len(blocks[0]))
    )
    write_rows(path, [*header, *record], rows)


def read_samples(path: Path) -> dict[str, Any]:
    """The arrays and the record in a file that `write_samples` wrote; empty for any other."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if not text.startswith(_OPENING):
        if _OPENING.startswith(text):
            raise cut_off(path, "it ends within its header")
        return {}
    header, *rows = (row for row in csv.reader(io.StringIO(text)) if row)
    if not rows:
        raise cut_off(path, "it has no rows")
    if "format_version" not in header:
        return {}
    if len(rows[-1]) < len(header) or (len(rows) == 1 and not text.endswith("\n")):
        raise cut_off(path, "its last row is incomplete")
    split = header.index("format")
    contents: dict[str, Any] = dict(zip(header[split:], rows[0][split:], strict=True))
    samples = json.loads(contents.get("settings", "{}")).get("problem", {}).get("samples", 1)
    if len(rows) < samples:
        raise cut_off(path, f"it holds {len(rows):,} of its {samples:,} samples")
    numbers = np.array([row[:split] for row in rows], float)
    columns: dict[str, list[tuple[int, re.Match[str]]]] = {}
    for place, title in enumerate(header[:split]):
        if match := _COLUMN.fullmatch(title):
            columns.setdefault(match[1], []).append((place, match))
    for name, found in columns.items():
        block: Array = np.ascontiguousarray(numbers[:, [place for place, _ in found]])
        last = found[-1][1]
        shape = [int(index) + 1 for index in last[2].split("_")[1:]]
        block = (block.view(complex) if last[3] else block).reshape(len(rows), *shape)
        contents[name] = block[0] if contents["batched"] == "none" else block
    return contents
