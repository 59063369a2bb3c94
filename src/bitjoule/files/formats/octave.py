"""Octave's own text format, which `save channels.mat` writes unless told otherwise.

Each variable is a block that opens with `# name:`. The blocks after it hold the members of a
struct, the items of a cell, or the values that a function handle captured.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.files.variable import (
    Kind,
    Node,
    Struct,
    Unreadable,
    Variable,
    column_major_cell,
    cut_off,
    struct_array,
    text,
)

_OPENING = re.compile(rb"# name: ([^\n]*)\n# type: (?:global )?([^\n]*)\n")
_KEYWORD = re.compile(rb"^# (\w+): *([^\n]*)\n", re.MULTILINE)
_COMMENT = re.compile(rb"#[^\n]*")
_STRING_ROW = re.compile(rb"\s*(?:# elements: \d+\n)?# length: (\d+)\n")
_PUNCTUATION = bytes.maketrans(b"(,)", b"   ")
_CELL_ITEM = "<cell-element>"
_HEAD_BYTES = 512  # the keywords of an array come before its numbers


class _Block(NamedTuple):
    name: str
    type: str
    body: bytes

    def keywords(self) -> dict[str, str]:
        head = self.body[:_HEAD_BYTES] if self.is_numeric() else self.body
        return {key.decode(): value.decode("latin-1") for key, value in _KEYWORD.findall(head)}

    def is_numeric(self) -> bool:
        return self.type.endswith(("matrix", "scalar", "bool")) and "permutation" not in self.type

    def shape(self) -> tuple[int, ...]:
        keywords = self.keywords()
        if "ndims" in keywords:
            lengths = _COMMENT.sub(b"", self.body[:_HEAD_BYTES]).split()
            return tuple(map(int, lengths[: int(keywords["ndims"])]))
        return int(keywords.get("rows", 1)), int(keywords.get("columns", 1))

    def words(self) -> list[bytes]:
        """The numbers after the shape."""
        words = _COMMENT.sub(b"", self.body).replace(b"NA", b"nan").translate(_PUNCTUATION).split()
        return words[int(self.keywords().get("ndims", 0)) :]


def members(path: Path) -> dict[str, Node]:
    content = path.read_bytes().replace(b"\r\n", b"\n")
    if not content.endswith(b"\n\n"):
        raise cut_off(path, "it lacks the empty lines with which Octave ends a variable")
    blocks = _blocks(content)
    try:
        found = {block.name: _node(block, blocks) for block in blocks}
    except EOFError:
        raise cut_off(path, "it ends in the middle of a cell or struct") from None
    found.pop(_CELL_ITEM, None)  # a handle to a subfunction lists its parents so
    return found


def _blocks(content: bytes) -> Iterator[_Block]:
    opening = _OPENING.search(content)
    while opening:
        name, type_name = (part.decode(errors="replace").strip() for part in opening.groups())
        start = end = opening.end()
        rows = []
        # Text is skipped by its length, since it may itself read like a block.
        while type_name.endswith("string") and (row := _STRING_ROW.match(content, end)):
            end = row.end() + int(row[1])
            rows.append(content[row.end() : end])
        opening = _OPENING.search(content, end)
        body = content[start : opening.start() if opening else None]
        yield _Block(name, type_name, b"".join(rows) if type_name.endswith("string") else body)


def _following(blocks: Iterator[_Block], count: int) -> list[tuple[str, Node]]:
    found = []
    for _ in range(count):
        block = next(blocks, None)
        if block is None:
            raise EOFError
        found.append((block.name, _node(block, blocks)))
    return found


def _node(block: _Block, rest: Iterator[_Block]) -> Node:
    if block.type.endswith("string"):
        return text(lambda: block.body.decode(errors="replace"))
    if block.is_numeric():
        kind: Kind = "complex" if "complex" in block.type else "real"
        return Variable(block.shape(), lambda: _numbers(block), kind, matlab=True)
    if block.type.endswith("range"):
        return _range(block)
    if block.type == "cell":
        items = _following(rest, math.prod(block.shape()))
        return column_major_cell(block.shape(), lambda place: items[place][1])
    if block.type == "lazy_index":  # what `find` returns
        return _following(rest, 1)[0][1]
    inside = dict(_following(rest, int(block.keywords().get("length", 0))))
    if block.type == "scalar struct":
        return Struct(lambda: inside)
    if block.type == "struct":
        return struct_array(inside)
    return Unreadable(f"is an Octave {block.type}")


def _numbers(block: _Block) -> Array:
    shape = block.shape()
    numbers = np.array(block.words(), float)
    dtype = complex if "complex" in block.type else float
    if "sparse" in block.type:  # a row, a column and a value on each line
        entries = numbers.reshape(-1, 4 if dtype is complex else 3)
        rows, columns = entries[:, :2].astype(int).T - 1
        full = np.zeros(shape, dtype)
        full[rows, columns] = entries[:, 2:].copy().view(dtype).ravel()
        return full
    numbers = numbers.view(dtype)
    if "diagonal" in block.type:
        full = np.zeros(shape, dtype)
        np.fill_diagonal(full, numbers)
        return full
    if "ndims" in block.keywords():
        return numbers.reshape(shape, order="F")
    return numbers.reshape(shape)


def _range(block: _Block) -> Node:
    first, last, step = map(float, block.words()[:3])
    if step == 0:  # a row of equal numbers, with its length in place of the limit
        length = int(last)
    elif math.isfinite(last - first):
        length = max(0, math.floor((last - first) / step + 1e-9) + 1)
    else:
        return Unreadable("is a range without an end")
    return Variable((1, length), lambda: first + step * np.arange(length)[None], matlab=True)
