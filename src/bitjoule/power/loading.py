"""Power problems and answers from users' files."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core import physics
from bitjoule.core.answers import saved_result, variables_of
from bitjoule.core.loading import Extras, load_problem
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, seal
from bitjoule.files.description import is_description
from bitjoule.files.read import Contents, read_fields
from bitjoule.files.tables.labels import AxisWords
from bitjoule.files.tables.wording import Wording
from bitjoule.power import gain_forms
from bitjoule.power.problem import Problem

VOCABULARY = {
    "r": AxisWords("receivers", "rx|rcv|recv|receivers?|receiving|to|destinations?|victims?"),
    "t": AxisWords(
        "transmitters", "tx|xmit|transmitters?|transmitting|senders?|from|sources?|interferers?"
    ),
}
FLAGS = gain_forms.FLAGS
ANSWER_FIELDS = Problem.VARIABLES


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
    holds path losses: the reciprocals of the gains, or in dB their negatives. A title or a name
    that says so plainly, like "Path loss (dB)", needs no option.
    """
    if db and amplitudes:
        raise InputError(
            "A gain in dB is the same for power and amplitude. Give db or amplitudes, not both."
        )
    floors = fields.get("min_rate")
    is_own = floors is not None and not is_description(floors, Problem.FIELDS["min_rate"])
    if is_own and fields.get("min_rate_unit") is None:
        fields["min_rate_unit"] = "none"  # the file's is that of the file's floors

    flags = {flag for flag, is_set in zip(FLAGS, (db, amplitudes, losses), strict=True) if is_set}

    def check(problem: Problem) -> None:
        remedy = "If they are path losses, add --losses (losses=True in load)."
        if losses:
            remedy = "If they are gains and not losses, leave out --losses."
        physics.check_snr(_highest_snr(problem), remedy)

    convert = functools.partial(_with_power_gains, flags=flags)
    return load_problem(Problem, path, fields, extras, sample_axis, VOCABULARY, check, convert)


def _with_power_gains(contents: Contents, flags: set[str]) -> Contents:
    stored = np.asarray(contents.values["gains"])
    if stored.dtype.kind not in "biufc":
        return contents
    labels, notes, is_table = contents.wording.get("gains", Wording([], []))
    forms, stated = gain_forms.stated_forms(labels + notes, stored, flags)
    if not forms:
        return contents
    if is_table and "amplitudes" in forms and "db" not in forms:
        physics.check_amplitudes(stored)
    by_flag = {f"--{form}": stated[form] for form in FLAGS if form in stated}
    sources = " and ".join(map(repr, dict.fromkeys(by_flag.values())))
    read_as = {"gains": f"{sources}, as {' '.join(by_flag)}"} if by_flag else {}
    return contents._replace(
        values=contents.values | {"gains": seal(gain_forms.power_gains(stored, forms))},
        read_as=contents.read_as | read_as,
        set_aside=[each for each in contents.set_aside if each not in by_flag.values()],
    )


def _highest_snr(problem: Problem) -> float:
    """Exact where that matters. The bound comes first, since it needs no copy of the gains."""
    bound = float(problem.gains.max() * problem.p_max.max() / problem.noise.min())
    if bound <= 10 ** (physics.HIGHEST_SNR_DB / 10):
        return bound
    received = (problem.gains * problem.ceilings()[..., None, :]).max(-1)
    return float((received / problem.noise).max())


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
