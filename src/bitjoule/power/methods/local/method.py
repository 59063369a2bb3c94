"""The method for large networks."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.core.warm_starts import no_worse_than_start
from bitjoule.power.methods.baselines import BestLink, baselines_for
from bitjoule.power.methods.direct import DIRECT, direct_seconds, solve_directly
from bitjoule.power.methods.objectives import BUILT_IN, is_plain
from bitjoule.power.methods.rivals import outdo_where_unfinished
from bitjoule.power.problem import Problem

_TOL = 1e-6
_MOST_WORK = 2e9  # operations in the ascents of one sample under side conditions
_MANY_FLOORS = 32  # links. Past this, work under floors is counted.
_COUNTED_SECONDS = 1.2  # nominal ones, for a sample
_USUAL_PASSES = 5


def start_seconds(links: int) -> float:
    """Nominal ones, for a local search from one start."""
    return links**2 * (5e-7 + 2e-9 * links)


def _has_many_floors(problem: Problem) -> bool:
    return bool(problem.floors) and problem.users > _MANY_FLOORS


@dataclass(frozen=True, kw_only=True)
class Local(Method):
    """Best responses to interference prices, then up to `passes` rounds of switching each link.

    It does so again from `restarts` single links (by default most of them up to 30 links, and
    fewer beyond), and from the best single link unless `restarts` or `passes` is 0. It gives no
    bound. The objectives without local optima it solves outright, as the global method does.

    With floors on a network of over 32 links, a sample gets a fixed amount of work, about a second.
    More `passes` raise that in proportion.
    """

    name: ClassVar[str] = "local"
    honours: ClassVar[frozenset[str]] = BUILT_IN
    warm_starts: ClassVar[bool] = True

    passes: int = option(_USUAL_PASSES, 0, 1000)
    restarts: int | None = option(None, 0, 2048)

    def _restarts(self, problem: Problem) -> int:
        usual = min(max(problem.users - 4, 0), 30_000 // problem.users**2)
        return min(problem.users, usual if self.restarts is None else self.restarts)

    def _counted_seconds(self) -> float:
        return _COUNTED_SECONDS * max(self.passes / _USUAL_PASSES, 1)

    def seconds(self, problem: Problem) -> float:
        if problem.objective in DIRECT:
            return direct_seconds(problem)
        seconds = start_seconds(problem.users) * self._cost_in_starts(problem)
        return min(seconds, self._counted_seconds()) if _has_many_floors(problem) else seconds

    def _cost_in_starts(self, problem: Problem) -> int:
        if is_plain(problem):
            return 2 + self._restarts(problem)
        return 150 if _has_many_floors(problem) else 50

    def __call__(self, problem: Problem, run: Run) -> Answer:
        if problem.objective in DIRECT:
            answer = solve_directly(problem, run, _TOL)
            answer = outdo_where_unfinished(problem, run, answer, baselines_for(problem), _TOL)
        elif is_plain(problem):
            return self._search(problem, run)
        else:
            answer = self._search_within(problem, run)
        return no_worse_than_start(problem, run, answer._replace(bound=None))

    def _search_within(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.kernels.running import run_kernel, sides_of
        from bitjoule.power.methods.local.constrained import Effort, search_within

        links, counted = problem.users, _has_many_floors(problem)
        affordable = int(_MOST_WORK / (100 * links**2))
        restarts = min(links, affordable // 10 if self.restarts is None else self.restarts)
        effort = Effort(
            tries=self.passes * links if counted else min(self.passes * links, affordable),
            restarts=restarts if self.passes else 0,
            seconds=self._counted_seconds() if counted else math.inf,
        )
        start = None if run.start is None else run.start[0]
        options = sides_of(problem), effort, start is not None
        return run_kernel(problem, run, _TOL, lambda *work: search_within(*work, *options), start)

    def _search(self, problem: Problem, run: Run) -> Answer:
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
