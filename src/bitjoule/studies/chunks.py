"""One piece of a sweep, as a worker computes it. Pickles here come from our client, not a file."""

import pickle
from typing import Any, NamedTuple

import numpy as np

from bitjoule.core import summary
from bitjoule.core.attempts import attempts, describe_error
from bitjoule.core.method import Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Result
from bitjoule.core.solving import solve
from bitjoule.fields import Array
from bitjoule.studies import inputs, modules
from bitjoule.studies.shipping import Parcel
from bitjoule.studies.study import family_of

_LONGEST_ERROR = 500


class Outcome(NamedTuple):
    value: Array
    seconds: Array
    status: Array
    gap: Array
    error: Array

    @property
    def solved(self) -> Array:
        return self.status != summary.FAILED


class Chunk(NamedTuple):
    outcome: Outcome
    files: dict[str, str]  # the digest of each file that a user's method read


def failure(reason: str, shape: int | tuple[int, ...]) -> Outcome:
    return Outcome(
        np.full(shape, np.nan),
        np.zeros(shape),
        np.full(shape, summary.FAILED, np.int8),
        np.full(shape, np.nan),
        np.full(shape, reason[:_LONGEST_ERROR], object),
    )


class Draw(NamedTuple):
    """How a worker draws its own samples, which spares sending them."""

    kind: str
    scenario: str
    parameters: dict[str, Any]


def _problem(source: BaseProblem | Draw) -> BaseProblem:
    if isinstance(source, Draw):
        return family_of(source.kind).generate(source.scenario, **source.parameters)
    return source


def compute(source: BaseProblem | Draw, parcel: Parcel, seed: int) -> Chunk:
    problem = _problem(source)
    if not parcel.is_users:
        return Chunk(_solve(problem, pickle.loads(parcel.pickled), seed), {})
    with modules.importable(parcel.run, parcel.sources), inputs.watching() as files:
        try:
            method = pickle.loads(parcel.pickled)
        except (Exception, SystemExit) as error:
            outcome = failure(f"A worker cannot load it. {describe_error(error)}", len(problem))
        else:
            outcome = _solve(problem, method, seed)
    return Chunk(outcome, files)


def _solve(problem: BaseProblem, method: Method, seed: int) -> Outcome:
    def solve_compiled(part: BaseProblem) -> Result:
        method.compile(method.accept(part))
        return solve(part, method, seed=seed, threads=1)

    outcome = failure("", len(problem))
    for samples, result, error in attempts(problem, method, solve_compiled):
        if result is None:
            outcome.error[samples] = error[:_LONGEST_ERROR]
        else:
            outcome.value[samples] = result.value
            outcome.seconds[samples] = result.cost.seconds / len(result.value)
            outcome.status[samples] = result.status
            outcome.gap[samples] = summary.gaps(result)
    return outcome


def batch_sizes(sources: list[BaseProblem | Draw], parcel: Parcel) -> list[int | None]:
    """What `Method.chunk` says on a worker, whose device may differ from the client's."""
    with modules.importable(parcel.run, parcel.sources):
        try:
            method = pickle.loads(parcel.pickled)
            return [method.chunk(method.accept(_problem(source))) for source in sources]
        except (Exception, SystemExit):  # solving will meet it too, and record it
            return []
