"""A surface that can do all that a narrower one can must not end below it."""

from collections.abc import Callable

from bitjoule.core.method import Answer, Run
from bitjoule.ris.methods.dual.subsets import merged, some, standing
from bitjoule.ris.problem import Problem


def no_worse_than_narrower(
    solve: Callable[[Problem, Run], Answer], problem: Problem, run: Run, answer: Answer
) -> Answer:
    """Solve for the narrower surface too, and go on from its answer where that is better."""
    narrower = problem.hardware.narrower(problem)
    if narrower is None or run.stop[0]:
        return answer
    quiet = run._replace(history=False)
    narrow = solve(narrower, quiet)
    ahead = standing(narrower, narrow) > standing(problem, answer)
    if run.stop[0] or not ahead.any():
        return answer
    precoder, setting = some(narrow, ahead).variables
    start = precoder, problem.hardware.widened(problem, setting)
    return merged(problem, answer, ahead, solve(problem[ahead], quiet._replace(start=start)))
