"""The power that is spent, in units of `unit_power`. The last number of a point, τ, sets it."""

import math

from bitjoule.compiled.jit import inline
from bitjoule.compiled.lbfgs import GRADIENT, SCALE
from bitjoule.fields import Array


@inline
def spent_power(cap: float, tau: float) -> tuple[float, float]:
    """cap · `share_of`(τ), and its log's derivative. A cap of 0 means that all is always spent."""
    if cap == 0:
        return 1.0, 0.0
    root = math.sqrt(1 + tau * tau)
    return cap * math.exp(1 - root), -tau / root


@inline
def tau_for(cap: float, spent: float) -> float:
    """A starting τ. It keeps clear of 0, where its gradient vanishes."""
    root = 1 - math.log(min(max(spent / cap if cap else spent, 1e-200), 0.95))
    return math.sqrt(root * root - 1)


@inline
def set_level_gradient(rows: Array, slope: float, benefit: float, cost: float) -> None:
    """Given what the merit gains through the rates, and loses otherwise, by ln spent."""
    rows[GRADIENT, -1] = slope * (benefit - cost)
    rows[SCALE, -1] = 1 / (0.02 + min(max(benefit, cost), 0.5))
