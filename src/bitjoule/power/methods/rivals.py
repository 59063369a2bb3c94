"""Taking the best of several methods' answers, sample by sample."""

from collections.abc import Sequence

import numpy as np

from bitjoule.core.method import Answer, Method, Run, Status
from bitjoule.fields import Array
from bitjoule.power.linear_floors import surely_meets_floors
from bitjoule.power.problem import Problem

_KEEP_FLOORS = ("local", "sca")  # exactly, or else their status says so


def _meets_floors(problem: Problem, method: Method, answer: Answer) -> Array:
    if method.name in _KEEP_FLOORS or not problem.floors:
        return np.broadcast_to(np.not_equal(answer.status, Status.INFEASIBLE), len(problem))
    return surely_meets_floors(problem, answer.variables[0])


def best_powers(
    problem: Problem, run: Run, methods: Sequence[Method], *known: Array
) -> tuple[Array, Array]:
    """The best powers that are `known` or that a method finds, and their value."""
    plain = run._replace(history=False, start=None)
    answers = [method(problem, plain) for method in methods]
    powers = np.array([*known, *(answer.variables[0] for answer in answers)])
    values = np.array([problem.goal.value(problem.design(each)) for each in powers])
    for value, method, answer in zip(values[len(known) :], methods, answers, strict=True):
        value[~_meets_floors(problem, method, answer)] = -np.inf
    return powers[values.argmax(0), np.arange(len(problem))], values.max(0)


def outdo_where_unfinished(
    problem: Problem, run: Run, answer: Answer, rivals: Sequence[Method], tol: float
) -> Answer:
    """Give each uncertified sample a rival's powers, if they are better. Its bound still holds."""
    status, bound, history = np.asarray(answer.status), answer.bound, answer.history
    unfinished = np.flatnonzero(status == Status.BUDGET)
    if not len(unfinished) or run.stop[0] or problem.goal.less_is_better:
        return answer
    assert bound is not None and history is not None
    (power,) = answer.variables
    power[unfinished], value = best_powers(problem[unfinished], run, rivals, power[unfinished])
    status[unfinished[bound[unfinished] <= (1 + tol) * value]] = Status.CONVERGED
    if run.history:
        steps = np.count_nonzero(history[unfinished], axis=1)
        history[unfinished, np.minimum(steps, history.shape[1] - 1)] = np.maximum(value, 0)
    return answer
