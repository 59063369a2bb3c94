"""The default method."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.errors import unknown
from bitjoule.fields import Array, number
from bitjoule.power.methods.baselines import SCA, WMMSE, baselines_for
from bitjoule.power.methods.certified.budgets import (
    DEFAULT_TOL,
    MOST_CERTIFIED,
    MOST_RIVALLED,
    USUAL_SECONDS,
    search_seconds,
)
from bitjoule.power.methods.direct import DIRECT, direct_seconds, solve_directly
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.objectives import BUILT_IN, is_plain
from bitjoule.power.methods.rivals import best_powers, outdo_where_unfinished
from bitjoule.power.problem import Problem

_WORTH_AN_INCUMBENT = 8  # links. From here on a local search saves more boxes than it costs.
_WORTH_RESTARTS = 12


@dataclass(frozen=True, kw_only=True, init=False)
class Global(Method):
    """The global optimum with a proof, or the proof that the floors are out of reach.

    `wsee`, `gee` and `sum-rate` take a search, whose bound tightens for as long as the budget
    lasts. The other objectives have no local optima, and are solved outright. An answer that is
    not certified is still as good as those of `local` and of every baseline. Past 200 links with
    floors, that leaves out `sca` and `wmmse`.

    Args:
        tol: A sample is certified once its bound is within this share of `value`.
        max_boxes: The budget of one sample. If it runs out, the answer is the best found, the
            bound still holds, and `certified` is false. Without a search it counts Newton steps.
        seconds: The time that the search may take for one sample, which makes the answer depend
            on the machine. With neither budget, a sample gets a fixed amount of work, the first
            incumbent's included, that takes about 2 s. With up to 20 links it gets six times that
            if it is nearly done.
    """

    name: ClassVar[str] = "global"
    honours: ClassVar[frozenset[str]] = BUILT_IN

    tol: float = option(DEFAULT_TOL, 1e-10, 1)
    max_boxes: int | None = option(None, 1)
    # The option `seconds`, under another name since every method has a `seconds(problem)`.
    time_limit: float | None = None

    def __init__(
        self,
        *,
        tol: float = DEFAULT_TOL,
        max_boxes: int | None = None,
        seconds: float | None = None,
    ) -> None:
        limit = None if seconds is None else number("seconds", seconds, 1e-3, 1e9)
        self.__dict__.update(tol=tol, max_boxes=max_boxes, time_limit=limit)
        self.__post_init__()

    def __new__(cls, **options: Any) -> Self:
        known = ("tol", "max_boxes", "seconds")
        for name in options.keys() - set(known):
            raise unknown(f"{cls.__name__} option", name, known)
        return super().__new__(cls)

    def options(self) -> dict[str, Any]:
        return super().options() | {"seconds": self.time_limit}

    def replace(self, **changes: Any) -> Self:
        """A copy with other options."""
        return type(self)(**self.options() | changes)

    def seconds(self, problem: Problem) -> float:
        if problem.objective in DIRECT:
            return direct_seconds(problem)
        growing = (3e-7 if is_plain(problem) else 2e-5) * 2.0 ** min(problem.users, 24)
        return min(growing + 1e-6, self.time_limit or USUAL_SECONDS)

    def compile(self, problem: Problem) -> None:
        super().compile(problem)
        if self.max_boxes or self.time_limit or problem.users >= _WORTH_RESTARTS:
            for rival in _rivals(problem):  # a search that is cut short calls on these
                rival.compile(problem)

    def __call__(self, problem: Problem, run: Run) -> Answer:
        if problem.objective in DIRECT:
            answer = solve_directly(problem, run, self.tol, self.max_boxes)
        elif problem.users > MOST_CERTIFIED:
            rivals = _rivals(problem)
            seconds = search_seconds(sum(rival.seconds(problem) for rival in rivals))
            return self._search(problem, run, best_powers(problem, run, rivals)[0], seconds)
        else:
            answer = self._search(problem, run, _quick_incumbent(problem, run), USUAL_SECONDS)
        if not np.any(answer.status):
            return answer
        return outdo_where_unfinished(problem, run, answer, _rivals(problem), self.tol)

    def _search(self, problem: Problem, run: Run, incumbent: Array | None, usual: float) -> Answer:
        from bitjoule.power.kernels.running import run_kernel, sides_unless_plain
        from bitjoule.power.methods.certified.pursuit import Budget, search_all
        from bitjoule.power.methods.certified.searching import NO_LIMIT, Search

        sides = sides_unless_plain(problem)
        budget = Budget(self.max_boxes, self.time_limit, usual)
        options = problem.goal.name, self.tol, self.max_boxes or NO_LIMIT, incumbent is not None
        return run_kernel(
            problem,
            run,
            min(self.tol, DEFAULT_TOL),
            lambda net, control, samples: search_all(
                Search(net, control, samples, sides, *options), budget
            ),
            incumbent,
        )


def _rivals(problem: Problem) -> list[Method]:
    rivals = [Local(), *baselines_for(problem)]
    if problem.floors and problem.users > MOST_RIVALLED:
        return [rival for rival in rivals if not isinstance(rival, SCA | WMMSE)]
    return rivals


def _quick_incumbent(problem: Problem, run: Run) -> Array | None:
    if problem.users < (_WORTH_AN_INCUMBENT if is_plain(problem) else _WORTH_RESTARTS):
        return None
    restarts = problem.users // 2 if problem.users >= _WORTH_RESTARTS else 1
    return Local(restarts=restarts)(problem, run._replace(history=False)).variables[0]
