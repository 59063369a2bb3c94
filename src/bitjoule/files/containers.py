"""Opening any supported file as a tree of variables."""

import contextlib
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bitjoule.errors import InputError
from bitjoule.files.formats import npy, sheets
from bitjoule.files.variable import Node, cut_off

_HDF5 = (".h5", ".hdf5", ".hdf", ".he5")
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")
SUFFIXES = (".mat", ".npz", ".npy", *_HDF5, *_TABLES)

_HDF5_SIGNATURE = b"\x89HDF"
_MAT_HEADER_BYTES = 128
_MAT_HDF5_OFFSET = 512


@dataclass(frozen=True)
class Container:
    path: Path
    members: Mapping[str, Node]
    lone: str | None = None  # the one array of a format that gives it no meaningful name
    sheets: Mapping[str, list[str]] = field(default_factory=dict)  # the text in each


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Surround the reading of a file: a missing or bad one gets a message, and nothing warns."""
    if not path.is_file():
        raise InputError(
            f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path."
        )
    with explaining_failures(path), warnings.catch_warnings(action="ignore"):
        yield


@contextlib.contextmanager
def explaining_failures(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on a bad file into one message."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{path} holds more than fits in memory. Split its samples over several files."
        ) from None
    except PermissionError:
        raise InputError(
            f"You have no permission to read {path}, or another program has locked it. "
            "Close it there, or change its permissions."
        ) from None
    except Exception as error:
        how = " (in MATLAB or Octave, with -v7)" if path.suffix.lower() == ".mat" else ""
        raise InputError(
            f"Cannot read {path} ({str(error) or type(error).__name__}). It may be cut off, "
            f"damaged or not a {path.suffix} file. Save or copy it again{how}."
        ) from error


@contextlib.contextmanager
def open_container(path: Path) -> Iterator[Container]:
    with reading(path), contextlib.ExitStack() as stack:
        suffix = path.suffix.lower()
        if suffix == ".npz":
            yield Container(path, npy.members(stack.enter_context(zipfile.ZipFile(path))))
        elif suffix == ".npy":
            yield Container(path, {"array": npy.array(lambda: path.open("rb"))}, lone="array")
        elif suffix in _TABLES:
            yield _open_tables(path)
        elif suffix in _HDF5:
            yield _open_hdf5(path, stack, matlab=False)
        elif suffix == ".mat":
            yield _open_mat(path, stack)
        else:
            raise InputError(
                f"Cannot tell the format of {path}. "
                "Give a .mat, .npz, .npy, .h5, .csv or .xlsx file."
            )


def _open_tables(path: Path) -> Container:
    members, texts = sheets.members(path)
    return Container(path, members, next(iter(texts)) if len(texts) == 1 else None, texts)


def _open_hdf5(path: Path, stack: contextlib.ExitStack, matlab: bool) -> Container:
    import h5py

    from bitjoule.files.formats import hdf5

    try:
        file = stack.enter_context(h5py.File(path, "r"))
    except OSError as error:
        if "truncated file" in str(error):
            raise cut_off(path, "it is shorter than its header says") from None
        raise
    return Container(path, hdf5.members(file, matlab))


def _open_mat(path: Path, stack: contextlib.ExitStack) -> Container:
    """Five formats share the suffix, and their first bytes tell them apart."""
    with path.open("rb") as file:
        opening = file.read(_MAT_HDF5_OFFSET + len(_HDF5_SIGNATURE))
    version = opening[_MAT_HEADER_BYTES - 4 : _MAT_HEADER_BYTES]
    if _HDF5_SIGNATURE in (opening[:4], opening[_MAT_HDF5_OFFSET:]):
        return _open_hdf5(path, stack, matlab=True)
    if version in (b"\0\1IM", b"\1\0MI") or 0 in opening[:4]:
        from bitjoule.files.formats import matlab

        read = matlab.version4_members if 0 in opening[:4] else matlab.members
        return Container(path, read(path))
    if b"MATLAB".startswith(opening[:6]):
        raise cut_off(path, "it ends within its header")
    if opening.startswith(b"# Created by Octave") or b"# name: " in opening:
        from bitjoule.files.formats import octave

        return Container(path, octave.members(path))
    if 0 in opening:
        raise ValueError("it starts like no format of MATLAB's")
    return _open_tables(path)
