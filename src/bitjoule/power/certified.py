"""The default method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.power.model import OBJECTIVES
from bitjoule.power.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Global(Method):
    """The global optimum with a proof: branch and bound, or for `wmee` bisection.

    Args:
        tol: A sample is certified once `upper_bound` ≤ (1 + tol)·`value`.
        max_boxes: The budget of one sample. If it runs out, the answer is the best found, the
            bound still holds, and `certified` is false. By default 5,000,000 up to 20 links,
            falling beyond so that a sample takes about a second. For `wmee` it counts Newton steps.
    """

    name: ClassVar[str] = "global"
    honours: ClassVar[frozenset[str]] = frozenset(OBJECTIVES)

    tol: float = option(1e-6, 1e-10, 1)
    max_boxes: int | None = option(None, 1)

    def seconds(self, problem: Problem) -> float:
        return 3e-7 * 2.0 ** min(problem.users, 24) + 1e-6

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.kernels.running import run_kernel

        size = problem.users
        if problem.objective == "wmee":
            from bitjoule.power.kernels.fairness import equalise

            steps = self.max_boxes or min(2000, max(10, int(1e11 / size**3)))
            return run_kernel(
                problem,
                run,
                self.tol,
                lambda net, *rest: equalise(net, np.zeros_like(net.into), *rest, self.tol, steps),
            )
        from bitjoule.power.kernels.branching import certify, new_tree

        boxes = self.max_boxes or max(
            20, int(5e6 * min(1, 20 / size) ** 5), int(3e7 / size**2) * (size > 20)
        )
        return run_kernel(
            problem,
            run,
            self.tol,
            lambda net, *rest: certify(net, new_tree(net, boxes), *rest, self.tol, boxes),
        )
