"""Writing named arrays, with a record of what made them."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.errors import InputError
from bitjoule.files.atomic import check_output, replacing
from bitjoule.files.stamp import stamp
from bitjoule.files.table import write_samples

ARRAY_SUFFIXES = (".mat", ".npz", ".h5", ".hdf5")
RESULT_SUFFIXES = (*ARRAY_SUFFIXES, ".csv")
FIGURE_SUFFIXES = (".png", ".pdf", ".svg", ".eps")
_MAT_LIMIT = 2**31  # bytes in one variable of a version 5 file


def check_fits(path: Path, largest_bytes: int) -> None:
    if path.suffix.lower() == ".mat" and largest_bytes >= _MAT_LIMIT:
        raise InputError(
            f"{path} would hold an array over 2 GB, the most that .mat takes. Use .h5 or .npz."
        )


def save_arrays(
    path: str | os.PathLike[str],
    arrays: Mapping[str, Any],
    batched: Collection[str],
    kind: str,
    record: Mapping[str, Any],
    *,
    protect: Collection[Path] = (),
    tabular: bool = False,
    format_version: int = 1,
) -> None:
    """Save arrays, of which those in `batched` lead with samples. In .mat, samples go last."""
    path = check_output(path, RESULT_SUFFIXES if tabular else ARRAY_SUFFIXES, *protect)
    check_fits(path, max(np.asarray(array).nbytes for array in arrays.values()))
    notes = stamp(kind, format_version) | {
        name: json.dumps(each) if isinstance(each, dict) else each for name, each in record.items()
    }
    notes["batched"] = " ".join(batched) or "none"
    suffix = path.suffix.lower()
    if suffix == ".csv":
        return write_samples(path, arrays, bool(batched), notes)
    with replacing(path) as temporary, temporary.open("w+b") as file:
        if suffix == ".npz":
            np.savez(file, **arrays, **notes)  # type: ignore[arg-type]
        elif suffix == ".mat":
            from bitjoule.files.formats import matlab

            moved = {name: np.moveaxis(arrays[name], 0, -1) for name in batched}
            matlab.write(file, {**arrays, **moved, **notes})
        else:
            import h5py

            with h5py.File(file, "w") as container:
                for name, array in {**arrays, **notes}.items():
                    container[name] = array
