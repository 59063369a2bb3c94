"""Taking the best of several methods' answers, sample by sample."""

from collections.abc import Sequence

import numpy as np

from bitjoule.core.method import Answer, Method, Run, Status
from bitjoule.fields import Array
from bitjoule.power.linear_floors import meets_floors
from bitjoule.power.problem import Problem


def _worth(problem: Problem, power: Array) -> Array:
    """The value, or −inf where a floor is missed."""
    worth = problem.goal.value(problem.design(power))
    return np.where(meets_floors(problem, power), worth, -np.inf) if problem.floors else worth


def best_powers(
    problem: Problem, run: Run, methods: Sequence[Method], *known: Array
) -> tuple[Array, Array]:
    """The best powers that are `known` or that a method finds, and their value."""
    plain = run._replace(history=False, start=None)
    powers = np.array([*known, *(method(problem, plain).variables[0] for method in methods)])
    values = np.array([_worth(problem, each) for each in powers])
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
