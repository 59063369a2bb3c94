"""The default method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.ris.problem import Problem

EVERYTHING = frozenset({"phase_bits", "states", "min_amplitude", "csi_error", "energy-efficiency"})


@dataclass(frozen=True, kw_only=True)
class Dual(Method):
    """L-BFGS on phases and dual uplink powers, from a race of starts.

    By uplink-downlink duality the precoder drops out, and N + K real unknowns remain.

    Args:
        starts: More find better optima and take proportionally longer. The search ends early once
            30% of them agree. By default 6 to 18 for each user and at most 144, and three times
            that for energy efficiency or a small discrete surface; fewer on very large problems, and 2 after `start=`.
        steps: The most evaluations in one climb.
        tol: A climb has converged when three steps in a row gain less than this, relatively.
    """

    name: ClassVar[str] = "dual"
    honours: ClassVar[frozenset[str]] = EVERYTHING
    warm_starts: ClassVar[bool] = True

    starts: int | None = option(None, 1, 10_000)
    steps: int = option(1000, 1, 100_000)
    tol: float = option(1e-5, 1e-14, 0.1)

    def _starts(self, problem: Problem) -> int:
        wanted = min(max((9 if problem.users > problem.antennas else 6) * problem.users, 8), 72)
        wanted *= 2 if problem.elements <= 8 else 1  # steps are cheap there, and optima far apart
        coarse = problem.elements <= 16 and (problem.phase_bits or problem.states is not None)
        wanted *= 3 if coarse or problem.objective != "sum-rate" else 1
        return self.starts or max(_FEWEST, min(wanted, int(_AFFORDABLE / _step_seconds(problem))))

    def seconds(self, problem: Problem) -> float:
        return 20 * self._starts(problem) * _step_seconds(problem) * (8 if problem.demands() else 1)

    def compile(self, problem: Problem) -> None:
        # A real step, since the SNR decides whether the double-precision kernel is needed.
        self.replace(starts=1, steps=1)(problem[:1], Run(0, np.zeros(1, np.int64)))

    def __call__(self, problem: Problem, run: Run) -> Answer:
        starts = self._starts(problem) if run.start is None else self.starts or 2
        if "csi_error" in problem.demands():
            from bitjoule.ris.kernels.hedging import hedge

            return hedge(problem, run, starts, self.steps, self.tol)
        from bitjoule.ris.kernels.search import search

        return search(problem, run, starts, self.steps, self.tol, problem.users)


_FEWEST = 5
_AFFORDABLE = 0.02  # seconds for one step of every start together


def _step_seconds(problem: Problem) -> float:
    served = min(problem.users, problem.antennas)
    by_surface = (served * (problem.antennas + 4) + 24) * problem.elements * 2.5e-10
    return 4e-7 + by_surface + served**2 * (problem.antennas + served) * 1.5e-9
