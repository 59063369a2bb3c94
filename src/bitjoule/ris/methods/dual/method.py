"""The default method."""

import functools
import math
from collections.abc import Set
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.fields import Array
from bitjoule.ris.methods.optimiser import as_direct_link, optimise
from bitjoule.ris.model import Shape
from bitjoule.ris.problem import Problem

_WITH_CSI_ERROR = frozenset(
    {"phase_bits", "states", "min_amplitude", "csi_error", "energy-efficiency"}
)
_HONOURED = _WITH_CSI_ERROR.union(
    {"max-min", "proportional-fair", "least-power", "min_rate", "min_sinr"},
    {"user_antennas", "carriers", "antenna_power", "station_power"},
    {"active", "star", "beyond-diagonal"},
)
_FEWEST = 5
_AFFORDABLE = 0.02  # seconds for one step of every start together


@dataclass(frozen=True, kw_only=True)
class Dual(Method):
    """L-BFGS on phases and dual uplink powers, from a race of starts.

    By uplink-downlink duality the precoder drops out, and N + K real unknowns remain.

    Args:
        starts: More find better optima and take proportionally longer. The search ends early once
            enough of them agree. By default 6 to 18 for each user and at most 144, and three times
            that for energy efficiency or a small discrete surface; fewer on very large problems
            and some wider models, and 2 after `start=`.
        steps: The most evaluations in one climb.
        tol: A climb has converged when three steps in a row gain less than this, relatively.
            The last one goes on further for an active or beyond-diagonal surface.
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

    def _effort(self, problem: Problem) -> tuple[int, float]:
        """The number of starts, and roughly the seconds that each takes."""
        demands, elements = problem.demands(), problem.elements
        coarse = problem.hardware.is_discrete and elements <= 16
        thorough = coarse or "energy-efficiency" in demands
        group = min(
            problem.group or 0, problem.shape.rows + problem.antennas * problem.shape.carriers
        )
        starts, step = _usual_effort(problem.shape, elements, group, thorough)
        starts = max(min(starts, 8), int(starts * _share_of_starts(problem)))
        return self.starts or starts, 20 * step * (8 if demands else 1)

    def seconds(self, problem: Problem) -> float:
        return math.prod(self._effort(problem))

    def compile(self, problem: Problem) -> None:
        # A real step, since the SNR decides whether the double-precision kernel is needed.
        self.replace(starts=1, steps=1)(problem[:1], Run(0, np.zeros(1, np.int64)))

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return optimise(self._search, problem, run)

    def for_setting(self, problem: Problem, run: Run, setting: Array) -> Answer:
        """The best precoder for a surface that stays as it is."""
        return as_direct_link(self._search, problem, run, setting)

    def _search(self, problem: Problem, run: Run) -> Answer:
        starts = self._effort(problem)[0] if run.start is None else self.starts or 2
        if "csi_error" in problem.demands():
            from bitjoule.ris.methods.dual.hedging import hedge

            answer = hedge(problem, run, starts, self.steps, self.tol)
        else:
            from bitjoule.ris.methods.dual.search import search

            answer = search(
                problem, run, starts, self.steps, self.tol, problem.users * problem.shape.streams
            )
        return answer


def _share_of_starts(problem: Problem) -> float:
    """Fewer suffice where there is no set of users to choose, or where optima lie close."""
    shape = problem.shape
    all_served = problem.goal.serves_all and shape.users > shape.antennas
    if all_served or shape.users == 1 < shape.streams or not problem.hardware.is_linear:
        return 0.5
    return 1.0 if shape.rows == shape.users and problem.has_one_budget() else 0.75


@functools.cache
def _usual_effort(shape: Shape, elements: int, group: int, thorough: bool) -> tuple[int, float]:
    """The default number of starts, and roughly the seconds for one step."""
    slots, antennas = shape.users * shape.streams, shape.antennas
    served = min(slots, antennas)
    rows = shape.carriers * min(shape.users, antennas) * shape.user_antennas
    step = 4e-7 + (rows * (antennas + 4) + 24 + 4 * group * group) * elements * 2.5e-10
    step += shape.carriers * served**2 * (antennas + served) * 1.5e-9
    step += (shape.carriers - 1) * 1.5e-6
    starts = min(max((9 if slots > antennas else 6) * slots, 8), 72)
    starts *= 2 if elements <= 8 else 1  # steps are cheap there, and optima far apart
    starts *= 3 if thorough else 1
    return max(_FEWEST, min(starts, int(_AFFORDABLE / step))), step
