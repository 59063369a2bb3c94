"""NumPy's .npy and .npz files."""

import functools
import math
import zipfile
from collections.abc import Callable
from typing import IO

import numpy as np

from bitjoule.fields import Array
from bitjoule.files.variable import Node, Unreadable, Variable, kind_of, text

_SMALL_BYTES = 2**12
_MAX_TEXT_BYTES = 2**24


def members(archive: zipfile.ZipFile) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for member in archive.namelist():
        if member.endswith(".npy"):
            name = member.removesuffix(".npy")
            try:
                found[name] = array(functools.partial(archive.open, member))
            except ValueError as error:
                found[name] = Unreadable(f"has a header that NumPy cannot read ({error})")
    return found


def array(open_file: Callable[[], IO[bytes]]) -> Node:
    with open_file() as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
        # The one value of a setting or a note is read at once, which spares opening it again.
        is_small = not shape and not dtype.hasobject and 0 < dtype.itemsize < _SMALL_BYTES
        value = bytearray(file.read(dtype.itemsize)) if is_small else None

    def fetch() -> Array:
        if value is not None:
            return np.frombuffer(value, dtype).reshape(())
        with open_file() as file:
            return np.asarray(np.lib.format.read_array(file, allow_pickle=False))

    if dtype.kind in "US" and math.prod(shape) == 1 and dtype.itemsize < _MAX_TEXT_BYTES:
        return text(lambda: str(fetch().astype(str).item()))
    if dtype.kind == "O":
        return Unreadable("holds Python objects, which are never unpickled")
    if dtype.kind not in "biufc":
        return Unreadable(f"holds {dtype.name} and not numbers")
    return Variable(shape, fetch, kind_of(dtype))
