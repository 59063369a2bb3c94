"""The floors as linear rules: p_i ≥ t_i · I_i, where I_i is noise and interference over the noise.

For the least SINR γ_i, t_i = γ_i noise_i / (gains_ii − γ_i self_interference_i).
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.power import precise
from bitjoule.power.problem import Problem
from bitjoule.shapes import off_diagonal

_ROUNDING = 5e-16  # of a few operations
_CANCELLED = 0.01  # a difference this small beside its terms is worked out in many digits
_MOST_ROUNDING = 1e-10  # there, only so that a limit which is missed by rounding counts as kept
_MOST_NATS = 600.0  # more would overflow, and no link comes near it


class LinearFloors(NamedTuple):
    """Each is (1 or S, L)."""

    nats: Array  # the least ln(1 + SINR / snr_gap)
    ratios: Array  # t. Infinite for a link that never has its floor.
    rounding: Array  # relative. It covers that of t, and that of solving for the least powers.


def linear_floors(problem: Problem) -> LinearFloors:
    if not problem.floors:
        return LinearFloors(*np.zeros((3, 1, problem.users)))
    nats = np.minimum(least_rates(np, problem) * (math.log(2) / problem.rate_scale()), _MOST_NATS)
    if problem.min_sinr is None:
        sinrs = np.expm1(nats) * problem.snr_gaps()
    else:
        sinrs = problem.stacked("min_sinr")
    own, rounding = problem.stacked("gains").diagonal(0, -2, -1), 2 * _ROUNDING * (1 + nats)
    with np.errstate(all="ignore"):
        ratios = np.fmax(sinrs * problem.stacked("noise") / own, 0)  # 0 / 0 is no floor
        if problem.self_interference is not None:
            room = 1 - np.fmax(sinrs * problem.stacked("self_interference") / own, 0)
            ratios = np.where(room > 0, ratios / room, np.inf)
            rounding = np.minimum(rounding / abs(room), _MOST_ROUNDING)
            for sample, link in np.argwhere(np.broadcast_to(abs(room) < _CANCELLED, ratios.shape)):
                ratios[sample, link] = precise.floor_ratio(problem[int(sample)], link)
    return LinearFloors(nats, ratios, rounding + _ROUNDING * (problem.users + 10))


def surely_meets_floors(problem: Problem, power: Array) -> Array:
    """(S,): whether powers keep the rules beyond any doubt from rounding, and with no slack."""
    cross = problem.stacked("gains") * off_diagonal(problem.users)
    interference = 1 + (cross @ power[..., None])[..., 0] / problem.stacked("noise")
    floors = linear_floors(problem)
    return (power >= floors.ratios * (1 + floors.rounding) * interference).all(-1)
