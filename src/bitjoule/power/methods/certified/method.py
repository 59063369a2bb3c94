"""The default method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.fields import Array
from bitjoule.power.methods.baselines import baselines_for
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.max_min import solve_max_min
from bitjoule.power.methods.objectives import TUNED
from bitjoule.power.methods.rivals import best_powers, outdo_where_unfinished
from bitjoule.power.problem import Problem

_WORTH_AN_INCUMBENT = 8  # links. From here on a local search saves more boxes than it costs.
_WORTH_RESTARTS = 12
MOST_CERTIFIED = 20  # links that the default budget is meant for


@dataclass(frozen=True, kw_only=True)
class Global(Method):
    """The global optimum with a proof: branch and bound, or for `wmee` bisection.

    An answer that is not certified is still as good as those of `local` and of every baseline.

    Args:
        tol: A sample is certified once `upper_bound` ≤ (1 + tol)·`value`.
        max_boxes: The budget of one sample. If it runs out, the answer is the best found, the
            bound still holds, and `certified` is false. By default 5,000,000 up to 20 links,
            falling beyond so that a sample takes about a second. For `wmee` it counts Newton steps.
    """

    name: ClassVar[str] = "global"
    honours: ClassVar[frozenset[str]] = frozenset(TUNED)

    tol: float = option(1e-6, 1e-10, 1)
    max_boxes: int | None = option(None, 1)

    def seconds(self, problem: Problem) -> float:
        return 3e-7 * 2.0 ** min(problem.users, 24) + 1e-6

    def compile(self, problem: Problem) -> None:
        super().compile(problem)
        if self.max_boxes:  # a search that is cut short calls on these
            for rival in _rivals(problem):
                rival.compile(problem)

    def __call__(self, problem: Problem, run: Run) -> Answer:
        if problem.objective == "wmee":
            answer = solve_max_min(problem, run, self.tol, self.max_boxes)
        elif problem.users > MOST_CERTIFIED:
            return self._search(problem, run, best_powers(problem, run, _rivals(problem))[0])
        else:
            answer = self._search(problem, run, _quick_incumbent(problem, run))
        if not np.any(answer.status):
            return answer
        return outdo_where_unfinished(problem, run, answer, _rivals(problem), self.tol)

    def _search(self, problem: Problem, run: Run, incumbent: Array | None) -> Answer:
        from bitjoule.power.kernels.running import run_kernel
        from bitjoule.power.methods.certified.branching import certify, new_tree

        boxes = self.max_boxes or _usual_boxes(problem.users)
        options = self.tol, boxes, incumbent is not None
        return run_kernel(
            problem,
            run,
            self.tol,
            lambda net, *rest: certify(net, new_tree(net, boxes), *rest, *options),
            incumbent,
        )


def _usual_boxes(links: int) -> int:
    if links <= MOST_CERTIFIED:
        return 5_000_000
    return max(20, int(5e6 * (MOST_CERTIFIED / links) ** 5), int(3e7 / links**2))


def _rivals(problem: Problem) -> list[Method]:
    return [Local(), *baselines_for(problem)]


def _quick_incumbent(problem: Problem, run: Run) -> Array | None:
    if problem.users < _WORTH_AN_INCUMBENT:
        return None
    restarts = problem.users // 2 if problem.users >= _WORTH_RESTARTS else 1
    return Local(restarts=restarts)(problem, run._replace(history=False)).variables[0]
