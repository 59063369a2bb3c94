"""What `dual` and `general` share: what comes before and after their own search."""

from collections.abc import Callable

from bitjoule.core.method import Answer, Run
from bitjoule.core.warm_starts import no_worse_than_start
from bitjoule.fields import Array
from bitjoule.ris.problem import Problem

Search = Callable[[Problem, Run], Answer]


def optimise(search: Search, problem: Problem, run: Run) -> Answer:
    """Search the smallest problem that has the same optimum, and end no lower than any start."""
    reduction = problem.hardware.reduction(problem)
    if reduction is None:
        return no_worse_than_start(problem, run, search(problem, run))
    start = run.start and (run.start[0], reduction.lower(run.start[1]))
    answer = search(reduction.problem, run._replace(start=start))
    if run.stop[0]:
        return answer
    variables = answer.variables[0], reduction.lift(answer.variables[1])
    return no_worse_than_start(problem, run, answer._replace(variables=variables))


def as_direct_link(search: Search, problem: Problem, run: Run, setting: Array) -> Answer:
    """The best precoder for a surface that stays as it is, and adds no noise."""
    drawn = problem.with_elements(0).p_circuit  # the elements still draw their power
    direct = problem[:].without_surface()._with(direct=problem.channel(setting), p_circuit=drawn)
    answer = search(direct, run)
    return answer if run.stop[0] else answer._replace(variables=(answer.variables[0], setting))
