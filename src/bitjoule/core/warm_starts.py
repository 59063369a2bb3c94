"""A solve from a start never ends below it."""

import numpy as np

from bitjoule.core.method import Answer, Run
from bitjoule.core.problem import BaseProblem


def no_worse_than_start(problem: BaseProblem, run: Run, answer: Answer) -> Answer:
    """The answer, with the start put back in the samples where that is allowed and better."""
    if run.start is None or run.stop[0]:
        return answer
    before, after = problem.design(*run.start), answer.design_for(problem)
    gain = problem.goal.value(after) - problem.goal.value(before)
    kept = gain > 0 if problem.goal.less_is_better else gain < 0
    for _, missed in problem.shortfalls(after):
        kept |= missed
    if not kept.any():
        return answer._replace(variables=after.variables, design=after)
    for _, broken in (*problem.breaches(before), *problem.shortfalls(before)):
        kept &= ~broken
    for found, start in zip(answer.variables, run.start, strict=True):
        found[kept] = np.asarray(start)[kept]
    return answer._replace(design=None)
