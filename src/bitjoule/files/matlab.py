"""MATLAB files up to version 7."""

import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.sparse import issparse

from bitjoule.files.variable import MAX_CELLS, Variable, cell, held, unusable


def variables(path: Path, wanted: Collection[str] | None) -> Iterator[Variable]:
    """Cells and structs have to be read to be listed, so only the `wanted` ones are opened."""

    def read(name: str) -> Any:
        value = loadmat(path, variable_names=[name])[name]
        return value.toarray() if issparse(value) else value

    for name, shape, kind in whosmat(path):
        if kind not in ("cell", "struct", "char"):
            yield Variable(name, shape, lambda name=name: read(name))  # type: ignore[misc]
        elif kind == "char" or wanted is None or name.lower() in wanted:
            if math.prod(shape) > MAX_CELLS:
                yield unusable(
                    name, shape, f"is past the limit of {MAX_CELLS:,} cells. Save a numeric array."
                )
            else:
                yield from _unpack(name, read(name))
        else:
            yield unusable(name, shape, f"is a {kind}.")


def _unpack(name: str, value: Any) -> Iterator[Variable]:
    if issparse(value):
        yield Variable(name, value.shape, value.toarray)
    elif value.dtype.names:
        for field in value.dtype.names:
            inside = value[field].item() if value.size == 1 else value[field]
            yield from _unpack(f"{name}.{field}", inside)
    elif value.dtype == object:
        yield cell(name, value.shape, [held(name, np.asarray(item)) for item in value.flat])
    else:
        yield held(name, np.asarray(value))
