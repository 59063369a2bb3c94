"""Opening the files that bitjoule itself wrote."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.containers import Container, open_container, reading
from bitjoule.files.selection import select
from bitjoule.files.stamp import check_version
from bitjoule.files.table import read_samples
from bitjoule.files.variable import Variable

_STAMP = ("format_version", "version")
_NOTES = ("batched", "method", "seed", "settings", "ranks")
_RECORD = ("format", *_STAMP, *_NOTES)


def read_record(container: Container, names: Sequence[str] = _NOTES) -> dict[str, Any]:
    """What bitjoule noted in a file, as far as edits have left it; empty for anyone else's."""
    marker = container.members.get("format")
    if not (isinstance(marker, Variable) and marker.kind == "text"):
        return {}
    kind = str(marker.fetch())
    if not kind.startswith("bitjoule-"):
        return {}
    record = {"format": kind} | {
        name: variable.fetch().item()
        for name in (*_STAMP, *names)
        if isinstance(variable := container.members.get(name), Variable)
        and set(variable.shape) <= {1}
    }
    if "format_version" in record:
        check_version(container.path, record)
    return record


def load_arrays(
    path: str | os.PathLike[str], kind: str, ranks: Mapping[str, int] | None = None
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays in `ranks` (or all) and the record, from a file of this kind."""
    path = Path(path).expanduser()
    if path.suffix.lower() == ".csv" and ranks:
        with reading(path):
            record = read_samples(path)
            _check_kind(path, record, kind)
            check_version(path, record)
        return {name: record.pop(name) for name in ranks if name in record}, record
    with open_container(path) as container:
        record = read_record(container)
        _check_kind(path, record, kind)
        if "batched" not in record:
            raise InputError(f"{path} is incomplete: it lacks its record. Save it again.")
        names = [name for name in container.members if name not in _RECORD]
        batched = record["batched"].split()
        stated = {**(ranks or {}), **json.loads(record.get("ranks", "{}"))}
        arrays = {
            name: restore(container, name, stated.get(name, 0), name in batched)
            for name in names
            if ranks is None or name in ranks
        }
    return arrays, record


def _check_kind(path: Path, record: Mapping[str, Any], kind: str) -> None:
    if record.get("format") != f"bitjoule-{kind}":
        found = f"a {record['format']} file" if record else "a file from elsewhere"
        raise InputError(
            f"{path} is {found}, not a bitjoule-{kind} file. Give one that bitjoule saved as such."
        )


def restore(container: Container, name: str, rank: int, batched: bool) -> Array:
    """Undo what .mat does to an array of `rank` axes for each sample."""
    selection = select(container, (name,))
    array = selection.read()
    if not selection.first.matlab:
        return array
    axes = rank + batched
    if axes == 1 and (array.size == 0 or array.size in array.shape):
        return array.ravel()
    if any(length != 1 for length in array.shape[axes:]):
        raise InputError(
            f"In {container.path}, {name} has shape {array.shape}, so more axes than bitjoule "
            "saved it with. Restore its shape, or save the file again."
        )
    array = array.reshape((array.shape + (1,) * axes)[:axes])
    return np.moveaxis(array, -1, 0) if batched else array
