"""A solve from a start never ends below it."""

import numpy as np

from bitjoule.core.method import Answer, Run
from bitjoule.core.problem import BaseProblem


def no_worse_than_start(problem: BaseProblem, run: Run, answer: Answer) -> Answer:
    """The answer, with the start put back in the samples where that is allowed and better."""
    if run.start is None or run.stop[0]:
        return answer
    kept = problem.score(*run.start)["value"] > problem.score(*answer.variables)["value"]
    if not kept.any():
        return answer
    for _, broken in problem.breaches(*run.start):
        kept &= ~broken
    for found, start in zip(answer.variables, run.start, strict=True):
        found[kept] = np.asarray(start)[kept]
    return answer
