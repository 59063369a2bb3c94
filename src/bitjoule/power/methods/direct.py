"""The objectives without local optima, which `global`, `local` and `sca` all solve outright."""

import numpy as np

from bitjoule.core.method import Answer, Run, Status
from bitjoule.fields import Array
from bitjoule.power.problem import Problem

DIRECT = ("wmee", "max-min", "proportional-fair", "least-power")


def direct_seconds(problem: Problem) -> float:
    return 2e-6 * problem.users + 2e-9 * problem.users**3


def out_of_reach(problem: Problem, run: Run) -> Array:
    """(S,): where no powers meet `min_rate` or `min_sinr`, whatever else the problem asks."""
    floors_alone = problem.replace(objective="least-power", constraints=None, extras=None)
    status = solve_directly(floors_alone, run, 1.0).status
    return np.broadcast_to(np.equal(status, Status.INFEASIBLE), len(problem))


def solve_directly(problem: Problem, run: Run, tol: float, max_steps: int | None = None) -> Answer:
    """With a bound. `max_steps` counts Newton steps."""
    from bitjoule.power.kernels.running import run_kernel, sides_of

    sides = sides_of(problem)
    steps = max_steps or min(2000, max(80, int(1e11 / problem.users**3)))
    if problem.objective == "least-power":
        from bitjoule.power.kernels.least_power import find_least_power

        answer = run_kernel(problem, run, tol, lambda *work: find_least_power(*work, sides, tol))
        return answer._replace(history=None)
    if problem.objective == "proportional-fair":
        from bitjoule.power.kernels.fairness import new_interior, share_fairly

        return run_kernel(
            problem,
            run,
            tol,
            lambda net, *work: share_fairly(net, *work, sides, new_interior(net), tol, steps),
        )
    from bitjoule.power.kernels.bisection import bisect_max_min

    return run_kernel(problem, run, tol, lambda *work: bisect_max_min(*work, sides, tol, steps))
