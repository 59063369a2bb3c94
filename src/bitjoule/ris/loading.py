"""RIS problems, answers and element tables from users' files."""

import dataclasses
import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core import physics
from bitjoule.core.answers import check_complete, saved_result, variables_of
from bitjoule.core.loading import Extras, load_problem
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.files.description import is_none
from bitjoule.files.read import read_fields
from bitjoule.files.tables.labels import AxisWords
from bitjoule.ris.problem import Problem
from bitjoule.ris.state_tables import load_states, read_states
from bitjoule.ris.surfaces import SURFACES
from bitjoule.ris.surfaces.by_coefficients import ByCoefficients

VOCABULARY = {
    "k": AxisWords("users", "users?|ues?"),
    "m": AxisWords("antennas", "ant|antennas?|tx"),
    "n": AxisWords("elements", "elements?"),
    "R": AxisWords("user_antennas", "rx"),
}
FLAGS: dict[str, str] = {}
_COEFFICIENTS = dict([ByCoefficients.variable])
_ANY_SURFACE = "".join(dict.fromkeys("".join(each.variable[1].axes for each in SURFACES)))
ANSWER_FIELDS = Problem.VARIABLES | {  # all that `load_answer` may be told of
    "coefficients": dataclasses.replace(_COEFFICIENTS["coefficients"], widest=_ANY_SURFACE)
}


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
    set_aside: list[str] = []
    if names_table(fields.get("states")):
        tables.append(Path(fields["states"]).expanduser())
        fields["states"], set_aside = read_states(tables[0])
    chooses_kind = fields.get("surface") is not None
    problem = load_problem(
        Problem, path, fields, extras, sample_axis, VOCABULARY, _check, chooses_kind=chooses_kind
    )
    return problem._with(
        inputs=(*problem.inputs, *map(Path.absolute, tables)),
        set_aside=(*problem.set_aside, *set_aside),
    )


def _check(problem: Problem) -> None:
    if "states" in problem.from_file:
        physics.check_states(problem.states, "Give complex reflection coefficients.")
    if problem.antenna_budgets():
        remedy = "Channels are linear amplitudes: check that they are neither dB nor path losses."
        physics.check_snr(_highest_snr(problem), remedy)


def _highest_snr(problem: Problem) -> float:
    """Of the strongest single path. Sums of paths may be higher still."""

    def strongest(name: str) -> Array:
        """(1 or S,), without a copy of the link."""
        if getattr(problem, name) is None:
            return np.zeros(1)
        link = problem.stacked(name)
        axes = tuple(range(1, link.ndim))
        parts = (link.real, link.imag)
        ends = [end(part, axes, initial=0) for part in parts for end in (np.min, np.max)]
        return np.asarray(np.abs(ends).max(0), float)

    paths = (strongest("direct"), strongest("cascade"), strongest("bs_ris") * strongest("ris_user"))
    gains = functools.reduce(np.maximum, paths) ** 2
    return float((gains * problem.unit_power() / problem.stacked("noise").max(-1)).max())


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
            from_file=problem.from_file, read_as=problem.read_as, set_aside=problem.set_aside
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
