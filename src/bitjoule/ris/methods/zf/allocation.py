"""The best SNRs for users who do not interfere, where each unit of SNR has a cost in power.

For every objective the best SNRs rise together with one *level*, from the floors up:

    sum rate, energy efficiency   1 + snr_k = weight_k · ν / cost_k, with ν = ν₀ · (1 + level)
    proportional fairness         (1 + snr_k) · ln(1 + snr_k) = weight_k · level / cost_k
    max-min                       weight_k · ln(1 + snr_k) = level

Water-filling counts from the lowest level ν₀ that serves anyone, to keep its digits at low SNR.
"""

import enum
import math
from typing import NamedTuple

from bitjoule.compiled.jit import inline, inner
from bitjoule.fields import Array

INFEASIBLE = -1000.0  # below the log of any value
_MOST_STEPS = 100
_WIDEST_LOG_LEVEL = 600.0


class Goal(enum.IntEnum):
    RATE_PER_DRAW = 0  # the sum rate is the case of a constant draw
    PROPORTIONAL_FAIR = 1
    MAX_MIN = 2
    LEAST_POWER = 3


_RATE_PER_DRAW, _PROPORTIONAL_FAIR, _MAX_MIN, _LEAST_POWER = map(int, Goal)
PER_WATT, FIXED_DRAW, LOG_LEVEL = range(3)


class Allocation(NamedTuple):
    goal: int
    budget: float
    numbers: Array  # as named above; the last level is where the next search for one starts
    weights: Array
    floors: Array
    costs: Array
    snr: Array


@inline
def _lambert(x: float) -> float:
    """The r with r · exp(r) = x, by Newton's method on its logarithm."""
    if x < 1e-17:
        return x
    r = math.log1p(x)
    for _ in range(5):
        r *= (1 + math.log(x / r)) / (1 + r)
    return r


@inline
def _lowest_water(users: Allocation) -> float:
    lowest = math.inf
    for k in range(len(users.snr)):
        lowest = min(lowest, users.costs[k] / users.weights[k])
    return lowest


@inner
def _fill(users: Allocation, level: float) -> tuple[float, float]:
    """Set the SNRs for a level. Returns the power that they take, and its slope by the level."""
    lowest, spent, slope = _lowest_water(users), 0.0, 0.0
    for k in range(len(users.snr)):
        weight, cost = users.weights[k], users.costs[k]
        if weight == 0:
            snr = rise = 0.0
        elif users.goal == _MAX_MIN:
            snr = math.expm1(level / weight)
            rise = (1 + snr) / weight
        elif users.goal == _PROPORTIONAL_FAIR:
            rate = _lambert(weight * level / cost)
            snr, rise = math.expm1(rate), weight / (cost * (1 + rate))
        else:
            rise = lowest / (cost / weight)
            snr = rise - 1 + rise * level
        users.snr[k] = max(snr, users.floors[k])
        spent += cost * users.snr[k]
        slope += cost * rise if snr > users.floors[k] else 0.0
    return spent, slope


@inner
def _level_at_budget(users: Allocation) -> tuple[float, float]:
    """By Newton's method on the logarithms, within a bracket. Also returns the power's slope."""
    low, high, log_level = -_WIDEST_LOG_LEVEL, _WIDEST_LOG_LEVEL, users.numbers[LOG_LEVEL]
    level = slope = 0.0
    for _ in range(_MOST_STEPS):
        users.numbers[LOG_LEVEL], level = log_level, math.exp(log_level)
        spent, slope = _fill(users, level)
        excess = math.log(spent / users.budget)
        if abs(excess) < 1e-13 or high - low < 1e-13:
            break
        low, high = (low, log_level) if excess > 0 else (log_level, high)
        log_level -= excess * spent / (slope * level)
        if not low < log_level < high:
            log_level = (low + high) / 2
    return level, slope


@inline
def _weighted_rate(users: Allocation) -> float:
    rate = 0.0
    for k in range(len(users.snr)):
        rate += users.weights[k] * math.log1p(users.snr[k])
    return rate


@inline
def _rate_per_draw(users: Allocation, level: float) -> tuple[float, float]:
    """Dinkelbach's steps lower the water from the budget's level, while that saves energy."""
    per_watt, lowest = users.numbers[PER_WATT], _lowest_water(users)
    rate, draw = _weighted_rate(users), per_watt * users.budget + users.numbers[FIXED_DRAW]
    for _ in range(_MOST_STEPS):
        efficient = draw / (per_watt * rate * lowest) - 1
        if not efficient < level - 1e-13 * abs(level):
            break
        level = efficient
        draw = per_watt * _fill(users, level)[0] + users.numbers[FIXED_DRAW]
        rate = _weighted_rate(users)
    return math.log(rate / draw), 1 / (lowest * (1 + level) * rate)


@inner
def allocate(users: Allocation) -> tuple[float, float]:
    """Set the best SNRs. Returns the log of the value, and what that gains by a unit of power.

    Least power counts as its inverse. Floors past the budget all shrink by the same factor, and
    count as INFEASIBLE plus the log of that.
    """
    needed = total_weight = 0.0
    for k in range(len(users.snr)):
        needed += users.costs[k] * users.floors[k]
        total_weight += users.weights[k]
    share = users.budget / needed
    for k in range(len(users.snr)):
        users.snr[k] = users.floors[k] * min(share, 1.0)
    if share < 1:
        return INFEASIBLE + math.log(share), 1 / users.budget
    if users.goal == _LEAST_POWER or total_weight == 0:
        return (-math.log(needed), 1 / needed) if needed > 0 else (-math.inf, 0.0)
    level, slope = _level_at_budget(users)
    if users.goal == _RATE_PER_DRAW:
        return _rate_per_draw(users, level)
    if users.goal == _MAX_MIN:
        return math.log(level), 1 / (level * slope)
    mean = 0.0
    for k in range(len(users.snr)):
        if users.weights[k] > 0:
            mean += users.weights[k] / total_weight * math.log(math.log1p(users.snr[k]))
    return mean - math.log(math.log(2)), 1 / (level * total_weight)
