"""The default method."""

import math
from collections.abc import Set
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.effort import Effort, usual_effort
from bitjoule.ris.methods.dual.feasibility import meet_floors
from bitjoule.ris.methods.dual.widening import no_worse_than_narrower
from bitjoule.ris.methods.optimiser import as_direct_link, optimise
from bitjoule.ris.problem import Problem

_WITH_CSI_ERROR = frozenset(
    {"phase_bits", "states", "min_amplitude", "csi_error", "energy-efficiency"}
)
_HONOURED = _WITH_CSI_ERROR.union(
    {"max-min", "proportional-fair", "least-power", "min_rate", "min_sinr"},
    {"user_antennas", "carriers", "antenna_power", "station_power"},
    {"active", "star", "beyond-diagonal"},
)
_WARM_STARTS = 2


@dataclass(frozen=True, kw_only=True)
class Dual(Method):
    """L-BFGS on phases and dual uplink powers, from a race of starts.

    By uplink-downlink duality the precoder drops out, and N + K real unknowns remain.

    Args:
        starts: More find better optima and take proportionally longer. By default each sample
            gets as many as it seems to need: from 5, where they agree at once, to 600, where many
            users compete for few antennas. After `start=`, 2.
        steps: The most evaluations in one climb.
        tol: A climb has converged when three steps in a row gain less than this, relatively.
            The last one goes on further with several streams, or on an active or beyond-diagonal
            surface.
    """

    name: ClassVar[str] = "dual"
    honours: ClassVar[frozenset[str]] = _HONOURED
    warm_starts: ClassVar[bool] = True

    starts: int | None = option(None, 1, 10_000)
    steps: int = option(1000, 1, 100_000)
    tol: float = option(1e-5, 1e-14, 0.1)

    def ignores(self, problem: Problem) -> Set[str]:
        demands = problem.demands()
        if "csi_error" in demands and demands - _WITH_CSI_ERROR:
            return {f"csi_error together with {min(demands - _WITH_CSI_ERROR)}"}
        return demands - self.honours

    def seconds(self, problem: Problem) -> float:
        usual = usual_effort(problem)
        return usual.seconds * max(1, (self.starts or 0) / 24)

    def compile(self, problem: Problem) -> None:
        # A real step, since the SNR decides whether the double-precision kernel is needed.
        self.replace(starts=1, steps=1)(problem[:1], Run(0, np.zeros(1, np.int64)))

    def __call__(self, problem: Problem, run: Run) -> Answer:
        answer = optimise(self._search, problem, run)
        # Where users may be left out, the search itself finds the optima of a narrower surface.
        if problem.picks_users() or run.start is not None:
            return answer
        return no_worse_than_narrower(partial(optimise, self._search), problem, run, answer)

    def for_setting(self, problem: Problem, run: Run, setting: Array) -> Answer:
        """The best precoder for a surface that stays as it is."""
        return as_direct_link(self._search, problem, run, setting)

    def _effort(self, problem: Problem, run: Run) -> Effort:
        if self.starts or run.start is not None:
            return Effort(self.starts or _WARM_STARTS, math.inf, self.steps, self.tol)
        usual = usual_effort(problem)
        return Effort(usual.starts, usual.thoroughness, self.steps, self.tol)

    def _search(self, problem: Problem, run: Run) -> Answer:
        effort = self._effort(problem, run)
        if "csi_error" in problem.demands():
            from bitjoule.ris.methods.dual.hedging import hedge

            return hedge(problem, run, effort)
        from bitjoule.ris.methods.dual.search import best_of_races

        answer = best_of_races(problem, run, effort)
        if not problem.floors:
            return answer
        return meet_floors(best_of_races, problem, run, effort, answer)
