"""The method for large networks."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.power.methods.baselines import BestLink, baselines_for
from bitjoule.power.methods.max_min import solve_max_min
from bitjoule.power.methods.objectives import TUNED
from bitjoule.power.methods.rivals import outdo_where_unfinished
from bitjoule.power.problem import Problem

_TOL = 1e-6


@dataclass(frozen=True, kw_only=True)
class Local(Method):
    """Best responses to interference prices, then up to `passes` rounds of switching each link.

    It does so again from `restarts` single links (by default most of them up to 30 links, and
    fewer beyond), and from the best single link unless `restarts` or `passes` is 0. It gives no
    bound. `wmee` has no local optima, so there it runs the global method's bisection.
    """

    name: ClassVar[str] = "local"
    honours: ClassVar[frozenset[str]] = frozenset(TUNED)
    warm_starts: ClassVar[bool] = True

    passes: int = option(5, 0, 1000)
    restarts: int | None = option(None, 0, 2048)

    def _restarts(self, problem: Problem) -> int:
        usual = min(max(problem.users - 4, 0), 30_000 // problem.users**2)
        return min(problem.users, usual if self.restarts is None else self.restarts)

    def seconds(self, problem: Problem) -> float:
        return problem.users**2 * (5e-7 + 2e-9 * problem.users) * (2 + self._restarts(problem))

    def __call__(self, problem: Problem, run: Run) -> Answer:
        if problem.objective == "wmee":
            answer = solve_max_min(problem, run, _TOL)
            answer = outdo_where_unfinished(problem, run, answer, baselines_for(problem), _TOL)
            return answer._replace(bound=None)
        from bitjoule.power.kernels.running import run_kernel
        from bitjoule.power.methods.local.kernels import search_locally

        restarts = self._restarts(problem)
        start = None if run.start is None else run.start[0]
        best_link = np.empty((0, problem.users))
        if self.passes and self.restarts != 0:
            best_link = np.ascontiguousarray(BestLink()(problem, run).variables[0])
        options = self.passes, restarts, start is not None, best_link
        answer = run_kernel(
            problem, run, _TOL, lambda *work: search_locally(*work, *options), start
        )
        return answer._replace(bound=None)
