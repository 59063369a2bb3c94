"""Power problems from users' files."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.files.read import read_fields
from bitjoule.power.problem import Problem


def load(
    path: str | os.PathLike[str],
    *,
    db: bool = False,
    amplitudes: bool = False,
    sample_axis: str | None = None,
    **fields: Any,
) -> Problem:
    """Read a problem from .mat, .npz, HDF5 or CSV.

    Variables named like the fields of `Problem` are found in any letter case. A keyword either
    overrides a field, as in `p_max="20dBm"`, or describes a variable, as in `gains="H[t,r,s]"`.
    A CSV file holds one table of gains, with a row for each receiver. The gains are powers,
    unless they are in `db` or are `amplitudes`, which may be complex.
    """
    if db and amplitudes:
        raise InputError(
            "A gain in dB is the same for power and amplitude. Give db or amplitudes, not both."
        )
    values = read_fields(path, Problem.FIELDS, fields, needed=("gains",), sample_axis=sample_axis)
    gains = np.asarray(values["gains"])
    if gains.dtype.kind in "biufc" and (db or amplitudes):
        gains = gains.astype(np.result_type(gains, float))
        with np.errstate(over="ignore"):
            values["gains"] = 10 ** (gains / 10) if db else np.abs(gains) ** 2
    return Problem(**values)._with(source=Path(path).expanduser().absolute())


def load_labels(path: str | os.PathLike[str], problem: Problem) -> Array | None:
    """The `best_power` in the data set that `problem` came from, if it has any."""
    known = problem.sizes | {"samples": len(problem)}
    return read_fields(path, {"best_power": Field("t")}, {}, needed=(), known=known).get(
        "best_power"
    )
