"""One piece of a sweep, as a worker computes it."""

import pickle
import time
from typing import Any, NamedTuple

import numpy as np

from bitjoule._version import source_digest
from bitjoule.core.method import Method
from bitjoule.core.solving import solve
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.studies.study import family_of

FAILED = -1  # beside the codes of Status


class Outcome(NamedTuple):
    value: Array
    seconds: Array
    status: Array
    error: Array


def failure(reason: str, count: int = 1) -> Outcome:
    return Outcome(
        np.full(count, np.nan),
        np.zeros(count),
        np.full(count, FAILED, np.int8),
        np.full(count, reason[:500]),
    )


class Recipe(NamedTuple):
    """How a worker draws its own samples, which spares sending them."""

    kind: str
    scenario: str
    parameters: dict[str, Any]


def compute(source: Any, packed_method: bytes, seed: int, code: str) -> Outcome:
    """Solve a problem, or the one that a `Recipe` makes."""
    if code != source_digest():
        raise InputError(
            "A worker runs other bitjoule code than this machine. Install the same version on all."
        )
    problem = (
        family_of(source.kind).generate(source.scenario, **source.parameters)
        if isinstance(source, Recipe)
        else source
    )
    return _solve(
        problem, pickle.loads(packed_method), seed
    )  # sent by our own client, never read from a file


def _solve(problem: Any, method: Method, seed: int) -> Outcome:
    count = len(problem)
    try:
        method.compile(method.accept(problem))
        started = time.perf_counter()
        result = solve(problem, method, seed=seed, threads=1)
        seconds = (time.perf_counter() - started) / count
    except (Exception, SystemExit) as error:
        if count == 1 or method.pooled:
            return failure(f"{type(error).__name__}: {error}", count)
        halves = (
            _solve(part, method, seed) for part in (problem[: count // 2], problem[count // 2 :])
        )
        return Outcome(*map(np.concatenate, zip(*halves, strict=True)))
    return Outcome(result.value, np.full(count, seconds), result.status, np.full(count, ""))
