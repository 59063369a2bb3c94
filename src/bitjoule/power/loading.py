"""Power problems and answers from users' files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.answers import saved_result, variables_of
from bitjoule.core.loading import Extras, load_problem
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, seal
from bitjoule.files.description import is_description
from bitjoule.files.read import read_fields
from bitjoule.files.tables.labels import AxisWords
from bitjoule.power.problem import Problem

VOCABULARY = {
    "r": AxisWords("receivers", "rx|rcv|recv|receivers?|to|destinations?|victims?"),
    "t": AxisWords("transmitters", "tx|xmit|transmitters?|senders?|from|sources?|interferers?"),
}
FLAGS = {  # of `load`, with their help
    "db": "The gains are in dB.",
    "amplitudes": "The gains are amplitudes.",
    "losses": "The file holds path losses, not gains.",
}
ANSWER_FIELDS = Problem.VARIABLES

_IMPLAUSIBLE_SNR_DB = 200


def load(
    path: str | os.PathLike[str],
    *,
    db: bool = False,
    amplitudes: bool = False,
    losses: bool = False,
    sample_axis: str | None = None,
    extras: Extras = None,
    **fields: Any,
) -> Problem:
    """Read a problem from .mat, .npz, .npy, HDF5, CSV or .xlsx.

    Variables named like the fields of `Problem` are found in any letter case. A keyword overrides
    a field, as in `p_max="20dBm"`, describes a variable, as in `gains="H[t,r,s]"`, or leaves the
    file's out, as in `min_rate="none"`. Each of `extras` is a value, or the name or description of
    a variable.

    A table holds one matrix of gains, with a row for each receiver. The gains are powers,
    unless they are in `db` or are `amplitudes`, which may be complex. With `losses`, the file
    holds path losses: the reciprocals of the gains, or in dB their negatives.
    """
    if db and amplitudes:
        raise InputError(
            "A gain in dB is the same for power and amplitude. Give db or amplitudes, not both."
        )
    floors = fields.get("min_rate")
    is_own = floors is not None and not is_description(floors, Problem.FIELDS["min_rate"])
    if is_own and fields.get("min_rate_unit") is None:
        fields["min_rate_unit"] = "none"  # the file's is that of the file's floors

    def convert(values: dict[str, Any]) -> dict[str, Any]:
        stored = np.asarray(values["gains"])
        if stored.dtype.kind in "biufc" and (db or amplitudes or losses):
            return values | {"gains": seal(_power_gains(stored, db, amplitudes, losses))}
        return values

    problem = load_problem(Problem, path, fields, extras, sample_axis, VOCABULARY, convert)
    if db:
        _check_plausible(problem, losses)
    return problem


def _power_gains(stored: Array, db: bool, amplitudes: bool, losses: bool) -> Array:
    numbers = stored.astype(np.result_type(stored, float))
    with np.errstate(over="ignore"):
        if db:
            return np.asarray(10 ** (numbers / (-10 if losses else 10)))
        powers = np.abs(numbers) ** 2 if amplitudes else numbers
        if losses and (powers.real <= 0).any():
            raise InputError(
                "A path loss is 0 or negative. Give inf for a path that is blocked, and for "
                "losses in dB add --db (db=True in load)."
            )
        return np.asarray(1 / powers if losses else powers)


def _check_plausible(problem: Problem, losses: bool) -> None:
    """Decibels with the wrong sign give valid gains, but an SNR that no radio has."""
    received = (problem.gains * problem.p_max[..., None, :]).max(-1)
    snr = float((received / problem.noise).max())
    if snr <= 10 ** (_IMPLAUSIBLE_SNR_DB / 10):
        return
    if losses:
        remedy = "If they are gains and not losses, leave out --losses."
    else:
        remedy = "If they are path losses, add --losses (losses=True in load)."
    raise InputError(
        f"These decibels give an SNR of {10 * np.log10(snr):.0f} dB, which no radio link has. "
        f"{remedy} If they are divided by the noise already, leave out the noise."
    )


def load_labels(path: str | os.PathLike[str], problem: Problem) -> Array | None:
    """The `best_power` in the data set that `problem` came from, if it has any."""
    known = problem.sizes | {"samples": len(problem)}
    values = read_fields(path, {"best_power": Field("t")}, {}, needed=(), known=known)
    return values.get("best_power")


def load_answer(
    path: Path, problem: Problem, described: Mapping[str, str], sample_axis: str | None
) -> tuple[Problem, dict[str, Any]]:
    """The problem that an answer is scored on, and the answer's variables."""
    if not described and (result := saved_result(path, problem)):
        return problem, variables_of(result, ANSWER_FIELDS, path)
    return problem, read_fields(
        path,
        ANSWER_FIELDS,
        described,
        needed=list(ANSWER_FIELDS),
        sample_axis=sample_axis,
        known=problem.answer_sizes(),
        vocabulary=VOCABULARY,
    )
