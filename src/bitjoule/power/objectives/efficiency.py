"""What the objectives in bits per joule share."""

from typing import Any

import numpy as np

from bitjoule.core.parts import Objective
from bitjoule.errors import InputError
from bitjoule.fields import Array

_NO_POWER = 1e-30


class Efficiency(Objective):
    format_version = 1

    def unit(self, problem: Any) -> str:
        return str(problem.rate_unit).replace("bit/s", "bit/J")

    def fixed_draw(self, problem: Any) -> Array:
        """The watts in the denominator of a link's term while no link sends."""
        return problem.stacked("p_circuit")

    def check(self, problem: Any) -> None:
        free = self.fixed_draw(problem) < _NO_POWER
        if free.any() and (free & self._counted(problem)).any():
            raise InputError(
                "p_circuit is 0, so efficiency keeps rising as power tends to 0 and no power is "
                'optimal. Give a positive p_circuit, or use the objective "sum-rate".'
            )

    def _counted(self, problem: Any) -> Array:
        return problem.live()

    def lone_optimum(self, problem: Any) -> Array:
        """Each link's best power if no other link sent, and it had no limit."""
        own = problem.stacked("gains").diagonal(0, -2, -1) / problem.stacked("noise")
        with np.errstate(all="ignore"):
            peak = _efficient_snr(own * self.fixed_draw(problem) / problem.stacked("mu")) / own
        return np.where(peak > 0, peak, np.inf)


def _efficient_snr(ratio: Array) -> Array:
    """The x at which ln(1 + x) / (x + ratio) peaks, by Newton on (1 + x) ln(1 + x) − x = ratio."""
    series = np.sqrt(2 * ratio) + ratio / 3
    x = np.sqrt(2 * ratio) + ratio / (3 + 0.8 * np.log1p(ratio))
    for _ in range(4):
        x = (ratio + x) / np.log1p(x) - 1
    return np.where(ratio < 1e-10, series, x)
