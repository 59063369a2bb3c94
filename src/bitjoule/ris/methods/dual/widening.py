"""A surface that can do all that a narrower one can must not end below it."""

from collections.abc import Callable

import numpy as np

from bitjoule.core.method import Answer, Run
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.subsets import merged, some
from bitjoule.ris.problem import Problem


def _merit(problem: Problem, answer: Answer) -> Array:
    design = answer.design_for(problem)
    value = problem.goal.value(design)
    merit = -value if problem.goal.less_is_better else value
    for _, missed in problem.shortfalls(design):
        merit = np.where(missed, -np.inf, merit)
    return merit


def no_worse_than_narrower(
    solve: Callable[[Problem, Run], Answer], problem: Problem, run: Run, answer: Answer
) -> Answer:
    """Solve for the narrower surface too, and go on from its answer where that is better."""
    narrower = problem.hardware.narrower(problem)
    if narrower is None or run.stop[0]:
        return answer
    quiet = run._replace(history=False)
    narrow = solve(narrower, quiet)
    ahead = _merit(narrower, narrow) > _merit(problem, answer)
    if run.stop[0] or not ahead.any():
        return answer
    precoder, setting = some(narrow, ahead).variables
    start = precoder, problem.hardware.widened(problem, setting)
    return merged(problem, answer, ahead, solve(problem[ahead], quiet._replace(start=start)))
