"""MATLAB files up to version 7.

SciPy reads the data. The variables are listed here, from the headers in MathWorks' "MAT-File
Format", because SciPy's own listing stops at a string or a table and misses a cut-off end.
"""

import functools
import io
import math
import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from scipy.io import loadmat, savemat
from scipy.io.matlab import MatlabFunction, MatlabObject, MatlabOpaque
from scipy.sparse import issparse

from bitjoule.files.variable import (
    Kind,
    Node,
    Struct,
    Unreadable,
    Variable,
    cell,
    cut_off,
    held,
    kind_of,
    matlab_object,
    text,
)

_FILE_HEADER_BYTES = 128
_TITLE_BYTES = 116
_TITLE = "MATLAB 5.0 MAT-file, written by bitjoule with {} variables"
_OPENING_BYTES = 2048  # of a variable; enough for its flags, shape and name, also if compressed
_SMALL_BYTES = 2**16
_COMPRESSED = 15
_COMPLEX_FLAG = 0x800
_CELL, _STRUCT, _OBJECT, _CHAR, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 16, 17


class _Header(NamedTuple):
    name: str
    shape: tuple[int, ...]
    array_class: int
    is_complex: bool = False
    class_name: str = ""


def write(file: IO[bytes], arrays: Mapping[str, Any]) -> None:
    """The title counts the variables, since a file that is cut between two of them looks whole."""
    savemat(file, arrays, oned_as="column")
    file.seek(0)
    file.write(_TITLE.format(len(arrays)).ljust(_TITLE_BYTES).encode())


def version4_members(path: Path) -> dict[str, Node]:
    return {name: _loaded(value) for name, value in loadmat(path).items()}


def members(path: Path) -> dict[str, Node]:
    with path.open("rb") as file:
        title = file.read(_FILE_HEADER_BYTES)
        headers = list(_headers(path, file, "<" if title.endswith(b"IM") else ">"))
    promised = re.match(_TITLE.format(r"(\d+)").encode(), title)
    if promised and len(headers) < int(promised[1]):
        raise cut_off(path, f"it holds {len(headers)} of its {int(promised[1])} variables")
    # The data of MATLAB's objects lies in a variable without a name.
    return {
        header.name: _unloaded(header, functools.partial(_load, path, title, header.name, span))
        for header, span in headers
        if header.name
    }


def _load(path: Path, title: bytes, name: str, span: range) -> Any:
    """SciPy opens every variable before the one asked for, so a small one is handed over alone."""
    with path.open("rb") as file:
        if len(span) > _SMALL_BYTES:
            return loadmat(file, variable_names=[name])[name]
        file.seek(span.start)
        return loadmat(io.BytesIO(title + file.read(len(span))), variable_names=[name])[name]


def _headers(path: Path, file: IO[bytes], order: str) -> Iterator[tuple[_Header, range]]:
    """Each variable's header, and the bytes that the variable takes up."""
    size = path.stat().st_size
    while tag := file.read(8):
        if len(tag) < 8:
            raise cut_off(path, "it ends in the middle of a variable")
        data_type, length = struct.unpack(f"{order}II", tag)
        end = file.tell() + length
        if end > size:
            raise cut_off(path, f"its last variable lacks {end - size:,} bytes")
        opening = file.read(min(length, _OPENING_BYTES))
        if data_type == _COMPRESSED:
            opening = zlib.decompressobj().decompress(opening, _OPENING_BYTES)[8:]
        yield _header(io.BytesIO(opening), order), range(end - length - len(tag), end)
        file.seek(end)


def _header(opening: IO[bytes], order: str) -> _Header:
    def element() -> bytes:
        (data_type,) = struct.unpack(f"{order}I", opening.read(4))
        if short_length := data_type >> 16:  # up to four bytes share the tag
            return opening.read(4)[:short_length]
        (length,) = struct.unpack(f"{order}I", opening.read(4))
        return opening.read(length + -length % 8)[:length]

    (flags,) = struct.unpack_from(f"{order}I", element())
    array_class = flags & 0xFF
    if array_class == _OPAQUE:  # has no shape, but its name, its type system and its class
        name, _, class_name = (element().decode("latin-1") for _ in range(3))
        return _Header(name, (), array_class, class_name=class_name)
    shape = tuple(np.frombuffer(element(), f"{order}i4").tolist())
    name = element().decode("latin-1")
    class_name = element().decode("latin-1") if array_class == _OBJECT else ""
    return _Header(name, shape, array_class, bool(flags & _COMPLEX_FLAG), class_name)


def _unloaded(header: _Header, load: Callable[[], Any]) -> Node:
    if header.array_class in (_OBJECT, _OPAQUE):
        return matlab_object(header.class_name)
    if header.array_class == _FUNCTION:
        return matlab_object("function_handle")
    if header.array_class == _CHAR:
        return text(lambda: "".join(load().flat))
    if header.array_class in (_CELL, _STRUCT):
        return _nested(header.shape, header.array_class == _STRUCT, functools.cache(load))
    kind: Kind = "complex" if header.is_complex else "real"
    return Variable(header.shape, lambda: _full(load()), kind, matlab=True)


def _nested(shape: tuple[int, ...], is_struct: bool, load: Callable[[], Any]) -> Node:
    def struct_at(place: int) -> Struct:
        def fields() -> dict[str, Node]:
            value = load()
            return {name: _loaded(value[name].flat[place]) for name in value.dtype.names or ()}

        return Struct(fields)

    if not is_struct:
        return cell(shape, lambda place: _loaded(load().flat[place]))
    return struct_at(0) if math.prod(shape) == 1 else cell(shape, struct_at)


def _loaded(value: Any) -> Node:
    if type(value) is np.ndarray:
        if value.dtype.names or value.dtype.kind == "O":
            return _nested(value.shape, bool(value.dtype.names), lambda: value)
        return held(value, matlab=True)
    if issparse(value):
        return Variable(value.shape, value.toarray, kind_of(value.dtype), matlab=True)
    if isinstance(value, MatlabFunction):
        return matlab_object("function_handle")
    if isinstance(value, MatlabObject | MatlabOpaque):
        return Unreadable("is a MATLAB object")
    return Unreadable("is empty")


def _full(value: Any) -> Any:
    if isinstance(value, str):  # how SciPy reports a variable that it cannot read
        raise ValueError(value)
    return value.toarray() if issparse(value) else value
