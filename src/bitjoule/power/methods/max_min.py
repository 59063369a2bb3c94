"""The bisection that solves `wmee`, for both the global and the local method."""

import numpy as np

from bitjoule.core.method import Answer, Run
from bitjoule.power.problem import Problem


def solve_max_min(problem: Problem, run: Run, tol: float, max_steps: int | None = None) -> Answer:
    from bitjoule.power.kernels.bisection import bisect_max_min
    from bitjoule.power.kernels.running import run_kernel

    steps = max_steps or min(2000, max(10, int(1e11 / problem.users**3)))
    return run_kernel(
        problem,
        run,
        tol,
        lambda net, *rest: bisect_max_min(net, np.zeros_like(net.into), *rest, tol, steps),
    )
