"""The method for large networks."""

from dataclasses import dataclass
from typing import ClassVar

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.power.certified import Global
from bitjoule.power.model import OBJECTIVES
from bitjoule.power.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Local(Method):
    """Best responses to interference prices, then up to `passes` rounds of switching each link.

    It does so again from `restarts` single links: by default most of them up to 30 links, and
    fewer beyond. It gives no bound. `wmee` has no local optima, so there it runs the global method.
    """

    name: ClassVar[str] = "local"
    honours: ClassVar[frozenset[str]] = frozenset(OBJECTIVES)
    warm_starts: ClassVar[bool] = True

    passes: int = option(5, 0, 1000)
    restarts: int | None = option(None, 0, 2048)

    def _restarts(self, problem: Problem) -> int:
        usual = min(max(problem.users - 4, 0), 30_000 // problem.users**2)
        return min(problem.users, usual if self.restarts is None else self.restarts)

    def seconds(self, problem: Problem) -> float:
        return problem.users**2 * (5e-7 + 2e-9 * problem.users) * (1 + self._restarts(problem))

    def __call__(self, problem: Problem, run: Run) -> Answer:
        if problem.objective == "wmee":
            return Global()(problem, run)._replace(bound=None)
        from bitjoule.power.kernels.ascent import search_locally
        from bitjoule.power.kernels.running import run_kernel

        restarts = self._restarts(problem)
        start = None if run.start is None else run.start[0]
        answer = run_kernel(
            problem,
            run,
            1e-6,
            lambda *work: search_locally(*work, self.passes, restarts, start is not None),
            start,
        )
        return answer._replace(bound=None)
