"""Any supported file as a catalogue of variables."""

import contextlib
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.spreadsheet import read_matrix
from bitjoule.files.variable import Variable, held, unusable

_HDF5 = (".h5", ".hdf5", ".hdf", ".he5")
_TEXT = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Container:
    path: Path
    variables: dict[str, Variable]
    matlab: bool  # then arrays have at least two axes, and none of length 1 after those

    def find(self, name: str, anywhere: bool = False) -> Variable | None:
        """A variable by name, in any letter case; with `anywhere`, also in a struct or group."""

        def plain(text: str) -> str:
            return text.strip("/").replace("/", ".").lower()

        if name in self.variables:
            return self.variables[name]
        found = [each for key, each in self.variables.items() if plain(key) == plain(name)]
        if not found and anywhere:
            found = [
                each for key, each in self.variables.items() if plain(key).endswith(f".{name}")
            ]
        if len(found) > 1:
            names = " and ".join(each.name for each in found[:4])
            raise InputError(
                f"In {self.path}, {name} could be {names}. Name one exactly, with its axes."
            )
        return found[0] if found else None

    def listing(self) -> str:
        shown = [f"{name} {variable.shape}" for name, variable in self.variables.items()]
        more = f" and {len(shown) - 40} more" if len(shown) > 40 else ""
        return ", ".join(shown[:40]) + more if shown else "no variables"


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on a bad file into one message."""
    if not path.is_file():
        raise InputError(
            f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path."
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{path} holds more than fits in memory. Split its samples over several files."
        ) from None
    except PermissionError:
        raise InputError(
            f"You have no permission to read {path}. Change its permissions."
        ) from None
    except Exception as error:
        raise InputError(
            f"Cannot read {path} ({error or type(error).__name__}). It may be cut off, damaged or "
            f"not a {path.suffix} file. Save or copy it again"
            + (" (in MATLAB or Octave, with -v7)." if path.suffix.lower() == ".mat" else ".")
        ) from error


@contextlib.contextmanager
def open_container(path: Path, wanted: Collection[str] | None = None) -> Iterator[Container]:
    """Open a file. `wanted`, in lower case, lets a reader skip other top-level structs."""
    suffix, matlab = path.suffix.lower(), False
    with reading(path), contextlib.ExitStack() as stack:
        if suffix == ".npz":
            found = list(_npz(stack.enter_context(zipfile.ZipFile(path))))
        elif suffix == ".npy":
            with path.open("rb") as file:
                found = [_npy("array", file, lambda: path.open("rb"))]
        elif suffix in _TEXT:
            found = list(_tables(path))
        elif suffix == ".mat" or suffix in _HDF5:
            with path.open("rb") as file:
                opening = file.read(16)
            matlab = suffix == ".mat"
            if matlab and opening.startswith(b"# "):
                from bitjoule.files import octave

                found = list(octave.variables(path.read_text(encoding="utf-8", errors="replace")))
            elif not matlab or opening.startswith((b"MATLAB 7.3", b"\x89HDF")):
                import h5py

                from bitjoule.files import hdf5

                found = list(hdf5.variables(stack.enter_context(h5py.File(path, "r")), matlab))
            else:
                from bitjoule.files import matlab as version5

                found = list(version5.variables(path, wanted))
        else:
            raise InputError(
                f"Cannot tell the format of {path}. Give a .mat, .npz, .npy, .h5 or .csv file."
            )
        yield Container(path, {variable.name: variable for variable in found}, matlab)


def _npz(archive: zipfile.ZipFile) -> Iterator[Variable]:
    for member in archive.namelist():
        if member.endswith(".npy"):
            with archive.open(member) as file:
                yield _npy(member[:-4], file, lambda member=member: archive.open(member))


def _npy(name: str, file: IO[bytes], reopen: Callable[..., IO[bytes]]) -> Variable:
    layout = np.lib.format
    read_header = (
        layout.read_array_header_1_0
        if layout.read_magic(file) == (1, 0)
        else layout.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)

    def fetch() -> Array:
        with reopen() as data:
            return np.asarray(layout.read_array(data, allow_pickle=False))

    if dtype.kind == "U" and not shape and dtype.itemsize < 2**24:
        return Variable(name, (), fetch, is_text=True)
    if dtype.kind not in "biufc":
        return unusable(
            name,
            shape,
            "holds Python objects or text, which are never unpickled. Save a numeric array.",
        )
    return Variable(name, shape, fetch)


def _tables(path: Path) -> Iterator[Variable]:
    table = read_matrix(path)
    rows, columns = table.shape
    if rows == columns:
        yield held("gains", table)
        return
    stacked = rows % columns == 0
    yield unusable(
        "gains",
        table.shape,
        f"is a table of {rows} rows and {columns} columns of numbers, so it is no matrix of gains. "
        "Give a square one, with a row for each receiver and a column for each transmitter."
        + " If it is several of those, one below the other, say --gains 'blocks[s,r,t]'."
        * stacked,
    )
    if stacked:
        yield held("blocks", table.reshape(-1, columns, columns))
