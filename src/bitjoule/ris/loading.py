"""RIS problems and element tables from users' files."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.containers import reading
from bitjoule.files.read import read_fields
from bitjoule.files.spreadsheet import is_number, read_rows, to_numbers
from bitjoule.ris.problem import Problem


def load(path: str | os.PathLike[str], *, sample_axis: str | None = None, **fields: Any) -> Problem:
    """Read a problem from .mat, .npz or HDF5.

    Variables named like the fields of `Problem` are found in any letter case, with the sample
    axis first or last; `sample_axis` settles it if both fit. A keyword either overrides a field,
    as in `power="30dBm"`, or describes a variable, as in `ris_user="conj(h_rk)[n,k,s]"`.
    `states` may be the path of a table, as for `load_states`.
    """
    states = fields.get("states")
    if isinstance(states, os.PathLike) or (isinstance(states, str) and "[" not in states):
        fields["states"] = load_states(states)
    needed = ("bs_ris", "ris_user", "direct", "cascade")
    values = read_fields(path, Problem.FIELDS, fields, needed=needed, sample_axis=sample_axis)
    return Problem(**values)._with(source=Path(path).expanduser().absolute())


def load_states(path: str | os.PathLike[str]) -> Array:
    """An element's measured states, as complex coefficients, from a CSV file with a row for each.

    Its header names the columns `amplitude` or `amplitude_db`, and `phase_deg` or `phase_rad`.
    """
    path = Path(path).expanduser()
    with reading(path):
        rows = read_rows(path)
        for place, (_, cells) in enumerate(rows):
            titles = [
                re.sub("[^a-z]", "", cell.lower().replace("\N{DEGREE SIGN}", "deg"))
                for cell in cells
            ]
            size = next(
                (
                    i
                    for i, title in enumerate(titles)
                    if re.fullmatch("(amplitude|magnitude)(db)?", title)
                ),
                None,
            )
            angle = next(
                (
                    i
                    for i, title in enumerate(titles)
                    if re.fullmatch("phase(deg|degrees|rad|radians)", title)
                ),
                None,
            )
            body = [
                (line, row + [""] * len(cells))
                for line, row in rows[place + 1 :]
                if any(map(is_number, row))
            ]
            if size is not None and angle is not None and body:
                sizes, angles = to_numbers(
                    path, [(line, [row[size], row[angle]]) for line, row in body]
                ).T
                sizes = 10 ** (sizes / 20) if titles[size].endswith("db") else sizes
                if not ((sizes > 0) & np.isfinite(sizes + angles)).all():
                    raise InputError(
                        f"{path} needs finite numbers, and positive amplitudes. "
                        "For decibels, name the column amplitude_db."
                    )
                return np.asarray(
                    sizes * np.exp(1j * (np.radians(angles) if "deg" in titles[angle] else angles))
                )
    raise InputError(
        f"{path} is no table of states. Head its columns amplitude or amplitude_db, and phase_deg "
        "or phase_rad."
    )
