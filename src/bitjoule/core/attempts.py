"""Solving with a method that may fail, so that a failure costs only the samples that cause it."""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from bitjoule.core.method import Function, Method
from bitjoule.core.problem import BaseProblem

Solved = TypeVar("Solved")


class Attempt(NamedTuple, Generic[Solved]):
    samples: slice  # of the problem that was given
    result: Solved | None
    error: str = ""


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def takes_one_sample(method: Method) -> bool:
    return isinstance(method, Function) and not method.takes_batches


def attempts(
    problem: BaseProblem, method: Method, solve: Callable[[BaseProblem], Solved]
) -> Iterator[Attempt[Solved]]:
    """Try the whole problem, then ever smaller parts of what fails. Yields them in order."""
    waiting = [slice(0, len(problem))]
    while waiting:
        part = waiting.pop()
        count = part.stop - part.start
        try:
            result = solve(problem if count == len(problem) else problem[part])
        except (Exception, SystemExit) as error:
            if count == 1 or method.pooled:
                yield Attempt(part, None, describe_error(error))
                continue
            step = 1 if takes_one_sample(method) else (count + 1) // 2
            starts = reversed(range(part.start, part.stop, step))
            waiting += [slice(start, min(start + step, part.stop)) for start in starts]
        else:
            yield Attempt(part, result)
