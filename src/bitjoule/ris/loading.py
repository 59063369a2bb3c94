"""RIS problems, answers and element tables from users' files."""

import dataclasses
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.answers import check_complete, saved_result, variables_of
from bitjoule.core.loading import Extras, load_problem
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.files.containers import reading
from bitjoule.files.description import is_none
from bitjoule.files.read import read_fields
from bitjoule.files.tables.cells import read_sheets
from bitjoule.files.tables.labels import Vocabulary
from bitjoule.files.tables.numbers import Row, is_missing, is_number, not_a_number, to_numbers
from bitjoule.ris.problem import Problem
from bitjoule.ris.surfaces import SURFACES
from bitjoule.ris.surfaces.by_coefficients import ByCoefficients

VOCABULARY: Vocabulary = {}
FLAGS: dict[str, str] = {}
_COEFFICIENTS = dict([ByCoefficients.variable])
_ANY_SURFACE = "".join(dict.fromkeys("".join(each.variable[1].axes for each in SURFACES)))
ANSWER_FIELDS = Problem.VARIABLES | {  # all that `load_answer` may be told of
    "coefficients": dataclasses.replace(_COEFFICIENTS["coefficients"], widest=_ANY_SURFACE)
}

_AMPLITUDE = re.compile("(amplitude|magnitude)(db)?")
_PHASE = re.compile("phase(deg|degrees|rad|radians)")


def load(
    path: str | os.PathLike[str],
    *,
    sample_axis: str | None = None,
    extras: Extras = None,
    **fields: Any,
) -> Problem:
    """Read a problem from .mat, .npz, .npy, HDF5, CSV or .xlsx.

    Variables named like the fields of `Problem` are found in any letter case, with the sample
    axis first or last; `sample_axis` settles it if both fit. A keyword overrides a field, as in
    `power="30dBm"`, describes a variable, as in `ris_user="conj(h_rk)[n,k,s]"`, or leaves the
    file's out, as in `direct="none"`. The letters f and r declare `carriers` and `user_antennas`.
    `states` may be the path of a table, as for `load_states`. Each of `extras` is a value, or the
    name or description of a variable.
    """
    tables = []
    if names_table(states := fields.get("states")):
        tables.append(Path(str(states)).expanduser().absolute())
    fields = read_tables(fields)
    chooses_kind = fields.get("surface") is not None
    problem = load_problem(
        Problem, path, fields, extras, sample_axis, VOCABULARY, chooses_kind=chooses_kind
    )
    return problem._with(inputs=(*problem.inputs, *tables))


def read_tables(keywords: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The keywords, with the states themselves where `states` is the path of their table."""
    if not names_table(keywords.get("states")):
        return dict(keywords)
    return {**keywords, "states": load_states(folder / Path(keywords["states"]).expanduser())}


def names_table(states: object) -> bool:
    if isinstance(states, str):
        return "[" not in states and not is_none(states)
    return isinstance(states, os.PathLike)


def load_answer(
    path: Path, problem: Problem, described: Mapping[str, str], sample_axis: str | None
) -> tuple[Problem, dict[str, Any]]:
    """The problem that an answer is scored on, and the answer's variables.

    Unless the problem states its streams, a result or a described precoder does.
    """
    result = None if described else saved_result(path, problem)
    if result is None:
        variables = _read_answer(path, problem, described, sample_axis)
    else:
        problem = problem.without_surface() if result.method == "no-ris" else problem
        fields = (
            problem.VARIABLES
            if result.arrays().get("phases") is not None
            else _by_coefficients(problem)
        )
        variables = variables_of(result, fields, path)
    if _streams_are_open(problem):
        problem = problem.replace(streams=variables["precoder"].shape[-1])._with(
            from_file=problem.from_file
        )
    return problem, variables


def _streams_are_open(problem: Problem) -> bool:
    return problem.user_antennas is not None and "streams" not in problem.given


def _by_coefficients(problem: Problem) -> dict[str, Field]:
    fields = {name: field for name, field in problem.VARIABLES.items() if name != "phases"}
    return fields if "coefficients" in fields else fields | _COEFFICIENTS


def _read_answer(
    path: Path, problem: Problem, described: Mapping[str, str], sample_axis: str | None
) -> dict[str, Any]:
    fields = _by_coefficients(problem) if "coefficients" in described else problem.VARIABLES
    if "phases" in described.keys() - fields.keys():
        raise InputError(
            "Phases stand for the coefficients of a passive surface. Give --coefficients alone."
        )
    sizes = problem.answer_sizes()
    if "precoder" in described and _streams_are_open(problem):
        del sizes["streams"]

    def read(fields: Mapping[str, Field]) -> dict[str, Any]:
        return read_fields(
            path, fields, described, needed=["precoder"], sample_axis=sample_axis, known=sizes
        )

    values = read(fields)
    if "phases" in fields.keys() - values.keys() and problem.elements:
        values = read(_by_coefficients(problem))
    if "coefficients" not in values:
        check_complete(values, fields, sizes, path)
    return values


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
