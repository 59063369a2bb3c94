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
        own = problem.own_gains()
        with np.errstate(all="ignore"):
            ratio = own * self.fixed_draw(problem) / problem.stacked("mu")
            snr = _efficient_snr(ratio)
            if problem.self_interference is not None:
                leak = problem.stacked("self_interference") / problem.stacked("noise") / own
                snr = _efficient_snr_with_leak(ratio, leak, snr)
            peak = snr / own
        return np.where(peak > 0, peak, np.inf)


def _efficient_snr_with_leak(ratio: Array, leak: Array, above: Array) -> Array:
    """The x at which ln(1 + x / (1 + leak·x)) / (x + ratio) peaks, by bisection below `above`."""
    below = 1e-100 * above
    for _ in range(60):
        x = np.sqrt(below) * np.sqrt(above)
        heard = 1 + leak * x
        rising = x + ratio > heard * (heard + x) * np.log1p(x / heard)
        below, above = np.where(rising, x, below), np.where(rising, above, x)
    return above


def _efficient_snr(ratio: Array) -> Array:
    """The x at which ln(1 + x) / (x + ratio) peaks, by Newton on (1 + x) ln(1 + x) − x = ratio."""
    series = np.sqrt(2 * ratio) + ratio / 3
    x = np.sqrt(2 * ratio) + ratio / (3 + 0.8 * np.log1p(ratio))
    for _ in range(4):
        x = (ratio + x) / np.log1p(x) - 1
    return np.where(ratio < 1e-10, series, x)
