"""One piece of a sweep, as a worker computes it. Pickles here come from our client, not a file."""

import contextlib
import pickle
from collections.abc import Iterator
from typing import Any, NamedTuple

from bitjoule.core import summary
from bitjoule.core.attempts import attempts, describe_error
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Result
from bitjoule.core.solving import solve
from bitjoule.errors import InputError
from bitjoule.studies import inputs, modules
from bitjoule.studies.metrics import Metrics, measure
from bitjoule.studies.outcomes import Chunk, Labels, Outcome
from bitjoule.studies.shipping import Parcel
from bitjoule.studies.sources import Source
from bitjoule.studies.study import Column


class Work(NamedTuple):
    """What the methods of a task share."""

    source: Source
    metrics: Metrics
    seed: int


@contextlib.contextmanager
def _running(parcel: Parcel) -> Iterator[dict[str, str]]:
    """Lets users' code import its modules, and notes the files that it reads."""
    if not parcel.is_users:
        yield {}
        return
    with modules.importable(parcel.run, parcel.sources), inputs.watching() as files:
        yield files


def _opened(parcel: Parcel) -> tuple[Any, str]:
    """Its content, or else why there is none."""
    try:
        return pickle.loads(parcel.pickled), ""
    except (Exception, SystemExit) as error:
        return None, f"A worker cannot load it. {describe_error(error)}"


def compute(shared: Parcel, methods: list[Parcel], samples: range) -> list[Chunk]:
    """A chunk for each method. They solve the same draw of the samples."""
    outcomes = [Outcome.failure("", len(samples)) for _ in methods]
    files: list[dict[str, str]] = [{} for _ in methods]
    labels = None
    with _running(shared) as shared_files:
        work, error = _opened(shared)
        for part, problem, reason in work.source.groups() if work else [(samples, None, error)]:
            place = slice(part.start - samples.start, part.stop - samples.start)
            labels = labels if problem is None else Labels.of(problem)
            for parcel, outcome, read in zip(methods, outcomes, files, strict=True):
                if problem is None:
                    outcome[place] = Outcome.failure(reason, len(part))
                    continue
                with _running(parcel) as opened:
                    outcome[place] = _solve(problem, parcel, work)
                read.update(opened)
    return [
        Chunk(outcome, labels, tuple((shared_files | read).items()))
        for outcome, read in zip(outcomes, files, strict=True)
    ]


def _solve(drawn: BaseProblem, parcel: Parcel, work: Work) -> Outcome:
    column, error = _opened(parcel)
    outcome = Outcome.failure(error, len(drawn))
    if error:
        return outcome
    try:
        method, problem = column.at(drawn)
    except InputError as refusal:  # at a point that was not tried beforehand
        return Outcome.failure(describe_error(refusal), len(drawn))

    def solved(part: BaseProblem) -> Outcome:
        accepted = method.accept(part)
        method.compile(accepted)
        result = solve(part, method, seed=work.seed, threads=1)
        kept = _kept(result)
        kept.numbers.update(measure(work.metrics, accepted, result))
        return kept

    for samples, kept, error in attempts(problem, method, solved):
        outcome[samples] = kept or Outcome.failure(error, samples.stop - samples.start)
    return outcome


def _kept(result: Result) -> Outcome:
    kept = Outcome.failure("", len(result.value))
    kept.status[:] = result.status
    kept.numbers["seconds"][:] = result.cost.seconds / len(result.value)
    kept.numbers["gap"] = summary.gaps(result)
    for name in ("value", "sum_rate", "spent", "rates"):
        kept.numbers[name] = getattr(result, name)
    return kept


def ask(question: str, points: list[Parcel], parcel: Parcel) -> list[Any]:
    """What a method's `chunk` or `uses_jax` says at each point. The client's device may differ."""
    answers = []
    for shared in points:
        with _running(shared), _running(parcel):
            try:
                column: Column = pickle.loads(parcel.pickled)
                drawn = next(pickle.loads(shared.pickled).source.groups()).problem
                method, problem = column.at(drawn)
                answers.append(getattr(method, question)(method.accept(problem)))
            except (Exception, SystemExit):  # solving will meet it too, and record it
                answers.append(None)
    return answers
