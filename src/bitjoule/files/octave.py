"""Octave's own text format, which `save channels.mat` writes unless told otherwise."""

import math
import re
from collections.abc import Iterator

import numpy as np

from bitjoule.fields import check_size
from bitjoule.files.variable import Variable, cell, held, unusable

_PUNCTUATION = str.maketrans("(,)", "   ")


def variables(text: str) -> Iterator[Variable]:
    blocks = iter(re.split(r"^# name: ", text, flags=re.MULTILINE)[1:])
    for block in blocks:
        yield from _read(block, blocks, "")


def _read(block: str, rest: Iterator[str], prefix: str) -> Iterator[Variable]:
    """One variable. The members of a struct or cell are the blocks that follow it."""
    title, _, body = block.partition("\n")
    name = prefix + title.strip()
    header = dict(re.findall(r"^# (\w+): *(.*?)\s*$", body, flags=re.MULTILINE))
    data = re.sub(r"^#.*$", "", body, flags=re.MULTILINE)
    kind, words = header["type"], data.translate(_PUNCTUATION).split()
    if "ndims" in header:
        rank = int(header["ndims"])
        shape, words, order = tuple(map(int, words[:rank])), words[rank:], "F"
    else:
        shape, order = (int(header.get("rows", 1)), int(header.get("columns", 1))), "C"
    check_size(f"The variable {name}", shape)
    if kind.endswith("struct"):
        for _ in range(int(header["length"])):
            yield from _read(next(rest), rest, f"{name}.")
    elif kind == "cell":
        yield cell(
            name,
            shape,
            [item for _ in range(math.prod(shape)) for item in _read(next(rest), rest, "")],
        )
    elif kind.endswith("string"):
        yield held(name, np.asarray(data.strip()))
    elif kind.endswith("range"):
        first, last, step = map(float, words[:3])
        length = math.floor((last - first) / step + 1e-9) + 1
        yield Variable(name, (1, length), lambda: first + step * np.arange(length)[None])
    elif re.search("matrix|scalar|bool", kind) and not re.search("sparse|permutation", kind):
        numbers = np.array(["nan" if word == "NA" else word for word in words], float)
        numbers = numbers.view(complex) if "complex" in kind else numbers
        if "diagonal" in kind:
            yield Variable(
                name, shape, lambda: np.eye(shape[0], shape[1]) * np.resize(numbers, shape[1])
            )
        else:
            yield held(name, numbers.reshape(shape, order="F" if order == "F" else "C"))
    else:
        yield unusable(name, shape, f"is a {kind}. Save it as a full numeric array.")
