"""HDF5 files: plain ones, MATLAB's version 7.3 and Octave's. The last two reverse the axes."""

import functools
import math
from pathlib import Path
from typing import TypeAlias

import h5py
import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.variable import (
    NOT_NUMERIC,
    Node,
    Struct,
    Unreadable,
    Variable,
    column_major_cell,
    held,
    kind_of,
    matlab_object,
    struct_array,
    text,
)

_COMPLEX_PARTS = (("real", "imag"), ("r", "i"), ("re", "im"))
_MATLAB_CLASSES = {"", "double", "single", "logical", "char", "cell", "struct", "canonical empty"}
_MATLAB_CLASSES |= {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_MAX_TEXT = 10**6

Item: TypeAlias = h5py.Group | h5py.Dataset
Parents = tuple[Item, ...]  # links and references can lead in a circle


def members(group: h5py.Group, matlab: bool, parents: Parents = ()) -> dict[str, Node]:
    # MATLAB keeps the contents of cells and objects in #refs# and #subsystem#.
    names = [name for name in group if not name.startswith("#")]
    return {name: _member(group, name, matlab, (*parents, group)) for name in names}


def _member(group: h5py.Group, name: str, matlab: bool, parents: Parents) -> Node:
    try:
        return _node(group[name], matlab, parents)
    except Exception as error:  # one bad variable must not hide the others
        link = group.get(name, getlink=True)
        if isinstance(link, h5py.HardLink):
            return Unreadable(f"cannot be read: {error}")
        home = f" in {link.filename}" if isinstance(link, h5py.ExternalLink) else ""
        return Unreadable(f"is a link to {link.path}{home}, which cannot be opened")


def _node(item: Item, matlab: bool, parents: Parents) -> Node:
    if isinstance(item, h5py.Dataset):
        return _matlab_node(item, parents) if matlab else _array(item, matlab)
    if not isinstance(item, h5py.Group):
        return Unreadable(NOT_NUMERIC)
    if item in parents:
        return Unreadable("is a link to a group that holds it")
    if "OCTAVE_NEW_FORMAT" in item.attrs:
        return _octave_node(item, parents)
    if matlab:
        return _matlab_node(item, parents)
    return Struct(functools.cache(lambda: members(item, matlab, parents)))


def _array(dataset: h5py.Dataset, matlab: bool) -> Node:
    dtype = dataset.dtype
    if dataset.shape is None:
        return Unreadable("is empty")
    if h5py.check_string_dtype(dtype) and dataset.size == 1:
        return text(lambda: str(np.ravel(dataset.asstr()[()])[0]))
    if dtype.kind not in "biufc" and dtype.names not in _COMPLEX_PARTS:
        return Unreadable(NOT_NUMERIC)
    kind = "complex" if dtype.names else kind_of(dtype)
    if matlab:
        return Variable(dataset.shape[::-1], lambda: _numbers(dataset).T, kind, matlab)
    return Variable(dataset.shape, lambda: _numbers(dataset), kind)


def _numbers(dataset: h5py.Dataset) -> Array:
    if dataset.is_virtual:
        _check_sources(dataset)
    if dataset.dtype.names is None:
        return np.asarray(dataset[()])
    single = dataset.dtype[0] == np.float32
    pairs = np.dtype([(part, "f4" if single else "f8") for part in dataset.dtype.names])
    return np.asarray(dataset[...], pairs).view("c8" if single else "c16")


def _check_sources(dataset: h5py.Dataset) -> None:
    """HDF5 fills in whatever part of a virtual data set it cannot find, and says nothing."""
    home = Path(dataset.file.filename)
    sources = dataset.virtual_sources()

    def refusal(lack: str) -> InputError:
        return InputError(
            f"{dataset.name} in {home} is a virtual data set, and {lack}. "
            "Put its source files beside it, or save it as a plain data set."
        )

    for source in sources:
        named = home if source.file_name == "." else Path(source.file_name)
        places = [home] if named is home else [home.parent / named, home.parent / named.name, named]
        path = next((place for place in places if place.is_file()), None)
        if path is None:
            raise refusal(f"its source {named} is missing")
        with h5py.File(path, "r") as file:
            origin = file.get(source.dset_name)
            needed = source.vspace.get_select_npoints()
            if not isinstance(origin, h5py.Dataset) or origin.size < needed:
                raise refusal(f"its source {source.dset_name} in {named} is missing or too small")
            if origin.is_virtual:
                _check_sources(origin)
    if sum(source.vspace.get_select_npoints() for source in sources) < dataset.size:
        raise refusal("part of it has no source")


def _matlab_class(item: Item) -> str:
    name = item.attrs.get("MATLAB_class", "")
    return name.decode() if isinstance(name, bytes) else str(name)


def _matlab_node(item: Item, parents: Parents) -> Node:
    class_name = _matlab_class(item)
    if class_name not in _MATLAB_CLASSES:
        return matlab_object(class_name)
    if isinstance(item, h5py.Group):
        return _matlab_sparse(item) if "MATLAB_sparse" in item.attrs else _struct(item, parents)
    if item.attrs.get("MATLAB_empty"):  # then the data is the shape
        shape = tuple(int(length) for length in np.ravel(item[()]))
        empty = np.zeros(shape if 0 in shape else (0, 0))
        return text(lambda: "") if class_name == "char" else held(empty, matlab=True)
    if class_name == "char" and item.size < _MAX_TEXT:
        return text(lambda: "".join(map(chr, item[()].T.flat)))
    if h5py.check_ref_dtype(item.dtype):
        return _matlab_cell(item, parents)
    return _array(item, matlab=True)


def _matlab_cell(dataset: h5py.Dataset, parents: Parents) -> Node:
    if dataset in parents:
        return Unreadable("is a cell that holds itself")
    file = dataset.file
    references = functools.cache(lambda: dataset[()].ravel())
    return column_major_cell(
        dataset.shape[::-1],
        lambda place: _node(file[references()[place]], True, (*parents, dataset)),
    )


def _struct(group: h5py.Group, parents: Parents) -> Node:
    """An array of structs keeps each member as references that, unlike a cell, have no class."""
    first = group.get(next(iter(group), "."))
    has_references = isinstance(first, h5py.Dataset) and h5py.check_ref_dtype(first.dtype)
    if has_references and not _matlab_class(first):
        return struct_array(members(group, True, parents))
    return Struct(functools.cache(lambda: members(group, True, parents)))


def _matlab_sparse(group: h5py.Group) -> Node:
    shape = (int(group.attrs["MATLAB_sparse"]), group["jc"].size - 1)
    if "data" not in group:
        return Variable(shape, lambda: np.zeros(shape), matlab=True)

    def fetch() -> Array:
        column_starts = np.ravel(group["jc"]).astype(np.int64)
        columns = np.repeat(np.arange(shape[1]), np.diff(column_starts))
        values = _numbers(group["data"]).ravel()[: len(columns)]
        full = np.zeros(shape, values.dtype)
        full[np.ravel(group["ir"])[: len(columns)], columns] = values
        return full

    return Variable(shape, fetch, "complex" if group["data"].dtype.names else "real", matlab=True)


def _octave_node(group: h5py.Group, parents: Parents) -> Node:
    """Octave wraps each variable in a group of its type and its value."""
    type_name = group["type"][()].decode()
    value = group.get("value")
    parents = (*parents, group)
    if value is None or "OCTAVE_EMPTY_MATRIX" in value.attrs:
        return Unreadable("is empty")
    if type_name == "scalar struct":
        return Struct(functools.cache(lambda: members(value, True, parents)))
    if type_name == "struct":
        return struct_array(members(value, True, parents))
    if type_name == "cell" and isinstance(value, h5py.Group):
        shape = tuple(value["dims"][()].tolist()[::-1])
        digits = len(str(math.prod(shape)))
        return column_major_cell(
            shape, lambda place: _member(value, f"_{place:0{digits}}", True, parents)
        )
    if type_name.endswith("string"):
        return text(lambda: value[()].T.tobytes().decode(errors="replace"))
    if isinstance(value, h5py.Dataset) and type_name.endswith(("matrix", "scalar", "bool")):
        return _array(value, matlab=True)
    return Unreadable(f"is an Octave {type_name}")
