"""HDF5 files, and MATLAB's version 7.3, which is HDF5 with its axes reversed."""

from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np

from bitjoule.fields import Array
from bitjoule.files.variable import MAX_CELLS, Variable, cell, unusable

_COMPLEX_PARTS = (("real", "imag"), ("r", "i"), ("re", "im"))


def variables(file: h5py.File, matlab: bool) -> Iterator[Variable]:
    datasets: list[tuple[str, Any]] = []

    def visit(path: str, link: Any) -> None:
        if isinstance(link, h5py.HardLink | h5py.SoftLink) and not path.startswith("#"):
            datasets.append((path, file.get(path)))

    file.visititems_links(visit)
    for path, node in datasets:
        if not isinstance(node, h5py.Dataset) or node.shape is None:
            continue
        octave = "OCTAVE_NEW_FORMAT" in node.parent.attrs  # wraps each variable in a group
        if octave and path.endswith("/value"):
            yield _variable(path.removesuffix("/value").replace("/value/", "."), node, True)
        elif not octave:
            yield _variable(path.replace("/", ".") if matlab else path, node, matlab)


def _variable(name: str, dataset: Any, matlab: bool) -> Variable:
    shape = dataset.shape[::-1] if matlab else dataset.shape
    if matlab and dataset.attrs.get("MATLAB_empty"):
        return Variable(name, (0, 0), lambda: np.zeros((0, 0)))
    if h5py.check_string_dtype(dataset.dtype) and dataset.size == 1:
        return Variable(
            name, (), lambda: np.ravel(dataset.asstr()[()]).astype(str)[0], is_text=True
        )
    if dataset.attrs.get("MATLAB_class") == b"char" and dataset.size < 10**6:
        return Variable(
            name, (), lambda: np.asarray("".join(map(chr, dataset[()].flat))), is_text=True
        )
    if h5py.check_ref_dtype(dataset.dtype) and dataset.size <= MAX_CELLS:
        items = [dataset.file[reference] for reference in dataset[()].flat]
        plain = all(
            isinstance(item, h5py.Dataset) and not h5py.check_ref_dtype(item.dtype)
            for item in items
        )
        return cell(name, shape, [_variable(name, item, matlab) for item in items] if plain else [])
    if dataset.dtype.kind not in "biufc" and dataset.dtype.names not in _COMPLEX_PARTS:
        return unusable(name, shape, "is not a plain numeric array. Save it as one.")
    return Variable(name, shape, lambda: _numbers(dataset).T if matlab else _numbers(dataset))


def _numbers(dataset: Any) -> Array:
    if dataset.dtype.names is None:
        return np.asarray(dataset[()])
    single = dataset.dtype[0] == np.float32
    pairs = np.dtype([(part, "f4" if single else "f8") for part in dataset.dtype.names])
    return np.asarray(dataset[...], pairs).view("c8" if single else "c16")
