"""Taking some samples out of an answer, and putting better ones in their place."""

import numpy as np

from bitjoule.core.method import Answer
from bitjoule.fields import Array
from bitjoule.ris.problem import Problem


def some(answer: Answer, chosen: Array) -> Answer:
    status = np.asarray(answer.status)[chosen]
    return Answer(tuple(each[chosen] for each in answer.variables), status)


def merged(problem: Problem, answer: Answer, chosen: Array, other: Answer) -> Answer:
    """`answer`, with `other` in the chosen samples. Their histories keep the last value alone."""
    for whole, part in zip(answer.variables, other.variables, strict=True):
        whole[chosen] = part
    np.asarray(answer.status)[chosen] = other.status
    design = problem.design(*answer.variables)
    if answer.history is not None and answer.history.size:
        answer.history[chosen] = 0
        answer.history[chosen, -1] = problem.goal.value(design)[chosen]
    return answer._replace(variables=design.variables, design=design)


def standing(problem: Problem, answer: Answer) -> Array:
    """For each sample: more is better, and an answer that misses its floors is worst."""
    design = answer.design_for(problem)
    value = problem.goal.value(design)
    merit = -value if problem.goal.less_is_better else value
    for _, missed in problem.shortfalls(design):
        merit = np.where(missed, -np.inf, merit)
    return merit


def better(problem: Problem, answer: Answer, other: Answer) -> Answer:
    ahead = standing(problem, other) > standing(problem, answer)
    return merged(problem, answer, ahead, some(other, ahead))
