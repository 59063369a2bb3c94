"""Whether labels belong to the problem that they are given with."""

from typing import TYPE_CHECKING

import numpy as np

from bitjoule.core.result import Origin
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.power.result import Result

if TYPE_CHECKING:
    from bitjoule.power.problem import Problem

_ROUNDING = 1e-5  # relative; lets a problem pass through single precision
_NO_EFFECT = {"channel_index", "samples"}
REMEDY = "Give the result of solving this very problem, or no labels."


def read_labels(problem: "Problem", labels: object) -> Array:
    """Feasible powers (S, L), from an array or from a `Result` of this very problem."""
    (power,) = problem.read_answer(labels, "labels")
    for words, mask in problem.breaches(problem.design(power)):
        if mask.any():
            raise InputError(f"In the labels, {words}. {REMEDY}")
    if isinstance(labels, Result) and (difference := _difference(problem, labels, power)):
        raise InputError(f"The labels solve another problem: it differs in {difference}. {REMEDY}")
    return power


def _difference(problem: "Problem", result: Result, power: Array) -> str | None:
    theirs, ours = result.settings["problem"], problem.settings()
    for name in sorted(theirs.keys() & ours.keys() - _NO_EFFECT):
        if not _agree(theirs[name], ours[name]):
            return str(name)
    if isinstance(result.origin, Origin):
        solved = result.origin.problem.arrays()
        for name, array in problem.arrays().items():
            if name not in _NO_EFFECT and not _agree(solved.get(name), array):
                return name
    # A result from a file keeps no gains, so its values must speak for them.
    value = problem.evaluate((power,)).value
    return None if _agree(result.value, value) else "the value of these powers"


def _agree(first: object, second: object) -> bool:
    if isinstance(first, dict) or isinstance(second, dict):  # the range of a field that varies
        return _agree(_span(first), _span(second))
    a, b = np.asarray(first), np.asarray(second)
    if a.dtype.kind in "OU" or b.dtype.kind in "OU":
        return np.array_equal(a, b)
    return np.allclose(a, b, rtol=_ROUNDING, atol=0)


def _span(setting: object) -> list[float]:
    values = np.asarray(list(setting.values()) if isinstance(setting, dict) else setting)
    return [values.min(), values.max()]
