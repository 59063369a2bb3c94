"""Opening the files that bitjoule itself wrote."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.containers import Container, open_container, reading
from bitjoule.files.stamp import check_version
from bitjoule.files.table import read_samples

_RECORD = ("format", "format_version", "version", "batched", "method", "seed", "settings")


def read_record(container: Container) -> dict[str, Any]:
    """What bitjoule noted in a file; empty for anyone else's file."""
    marker = container.variables.get("format")
    if not (marker and marker.is_text and str(marker.read()).startswith("bitjoule-")):
        return {}
    record = {
        name: container.variables[name].read().item()
        for name in _RECORD
        if name in container.variables
    }
    check_version(container.path, record)
    return record


def restore(array: Array, rank: int, batched: bool, matlab: bool) -> Array:
    """Undo what .mat does to an array of `rank` axes per sample."""
    if not matlab:
        return array
    if array.size == 0 and not batched:
        return array.reshape(0)
    array = array.reshape((*array.shape, 1, 1, 1, 1)[: rank + batched])
    return np.moveaxis(array, -1, 0) if batched else array


def load_arrays(
    path: str | os.PathLike[str], kind: str, ranks: Mapping[str, int] | None = None
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays in `ranks` (or all) and the record, from a file of this kind."""
    path, arrays = Path(path).expanduser(), {}
    if path.suffix.lower() == ".csv" and ranks:
        with reading(path):
            record = read_samples(path)
            check_version(path, record)
        arrays = {name: record.pop(name) for name in ranks if name in record}
        if "precoder" in arrays:  # without a surface, the phases have no columns
            arrays.setdefault("phases", np.zeros((*arrays["value"].shape, 0)))
    else:
        with open_container(path) as container:
            record = read_record(container)
            for name, variable in container.variables.items():
                if record and name not in _RECORD and (ranks is None or name in ranks):
                    batched = name in record["batched"].split()
                    arrays[name] = restore(
                        variable.read(), (ranks or {}).get(name, 0), batched, container.matlab
                    )
    if record.get("format") != f"bitjoule-{kind}":
        found = f"a {record['format']} file" if record else "a file from elsewhere"
        raise InputError(
            f"{path} is {found}, not a bitjoule-{kind} file. Give one that bitjoule saved as such."
        )
    return arrays, record
