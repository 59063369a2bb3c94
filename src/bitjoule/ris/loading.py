"""RIS problems, answers and element tables from users' files."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.answers import read_answer
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.containers import reading
from bitjoule.files.read import read_contents
from bitjoule.files.tables.cells import read_sheets
from bitjoule.files.tables.labels import Vocabulary
from bitjoule.files.tables.numbers import Row, is_missing, is_number, not_a_number, to_numbers
from bitjoule.ris.problem import Problem

CHANNELS = ("bs_ris", "ris_user", "direct", "cascade")
VOCABULARY: Vocabulary = {}

_AMPLITUDE = re.compile("(amplitude|magnitude)(db)?")
_PHASE = re.compile("phase(deg|degrees|rad|radians)")


def load(path: str | os.PathLike[str], *, sample_axis: str | None = None, **fields: Any) -> Problem:
    """Read a problem from .mat, .npz, .npy, HDF5, CSV or .xlsx.

    Variables named like the fields of `Problem` are found in any letter case, with the sample
    axis first or last; `sample_axis` settles it if both fit. A keyword either overrides a field,
    as in `power="30dBm"`, or describes a variable, as in `ris_user="conj(h_rk)[n,k,s]"`.
    `states` may be the path of a table, as for `load_states`.
    """
    states = fields.get("states")
    if isinstance(states, os.PathLike) or (isinstance(states, str) and "[" not in states):
        fields["states"] = load_states(states)
    contents = read_contents(
        path,
        Problem.FIELDS,
        fields,
        needed=CHANNELS,
        sample_axis=sample_axis,
        vocabulary=VOCABULARY,
    )
    source = Path(path).expanduser().absolute()
    return Problem(**contents.values)._with(source=source, from_file=contents.from_file)


def load_answer(
    path: Path, problem: Problem, described: Mapping[str, str], sample_axis: str | None
) -> tuple[Problem, list[Any]]:
    """The problem that an answer is scored on, and the answer's variables."""
    variables, method = read_answer(path, problem, described, sample_axis, VOCABULARY)
    return problem.without_surface() if method == "no-ris" else problem, variables


def load_states(path: str | os.PathLike[str]) -> Array:
    """An element's measured states, as complex coefficients, from a table with a row for each.

    The table is a CSV file or a sheet of an .xlsx file. Its header names the columns `amplitude`
    or `amplitude_db`, and `phase_deg` or `phase_rad`.
    """
    path = Path(path).expanduser()
    with reading(path):
        tables = {name: _states(path, rows) for name, rows in read_sheets(path).items()}
    found = {name: states for name, states in tables.items() if states is not None}
    if not found:
        raise InputError(
            f"{path} is no table of states. Head its columns amplitude or amplitude_db, and "
            "phase_deg or phase_rad."
        )
    if len(found) > 1:
        raise InputError(f"{path} has states in the sheets {' and '.join(found)}. Keep one.")
    return found.popitem()[1]


def _states(path: Path, rows: list[Row]) -> Array | None:
    for place, row in enumerate(rows):
        titles = [_title(cell) for cell in row.cells]
        amplitude = next(filter(_AMPLITUDE.fullmatch, titles), None)
        phase = next(filter(_PHASE.fullmatch, titles), None)
        if amplitude is None or phase is None:
            continue
        body = _columns(rows[place + 1 :], [titles.index(amplitude), titles.index(phase)])
        if not body:
            return None
        numbers = to_numbers(body)
        amplitudes, phases = numbers.real.T
        if amplitude.endswith("db"):
            amplitudes = 10 ** (amplitudes / 20)
        if numbers.imag.any() or not ((amplitudes > 0) & np.isfinite(amplitudes + phases)).all():
            raise InputError(
                f"{path} needs finite real numbers, and positive amplitudes. "
                "For decibels, name the column amplitude_db."
            )
        radians = np.radians(phases) if "deg" in phase else phases
        return np.asarray(amplitudes * np.exp(1j * radians))
    return None


def _title(cell: str) -> str:
    return re.sub("[^a-z]", "", cell.lower().replace("\N{DEGREE SIGN}", "deg"))


def _columns(rows: list[Row], columns: list[int]) -> list[Row]:
    """Those cells of the rows that are no mere notes. Each must be a number."""
    body = []
    for row in rows:
        if not any(is_number(cell) or is_missing(cell) for cell in row.cells):
            continue
        cells = [row.cells[each] if each < len(row.cells) else "" for each in columns]
        for cell in cells:
            if not is_number(cell):
                raise not_a_number(row.place, cell)
        body.append(row._replace(cells=cells))
    return body
