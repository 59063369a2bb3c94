"""Settling samples whose floors lie so near a pole that a kernel's rounding moves the powers.

At a pole the links' floors need infinite power, and round numbers hit one exactly. A kernel works
on floors that are lower by its rounding. Its bound therefore holds, but here its powers may be
far from any that meet the exact floors, and there may be none.
"""

import numpy as np

from bitjoule.fields import Array
from bitjoule.power import precise
from bitjoule.power.constraints.total_limit import within_total
from bitjoule.power.kernels.floors import NEGLIGIBLE_DRIFT
from bitjoule.power.kernels.network import OUT_OF_REACH, Samples
from bitjoule.power.linear_floors import linear_floors
from bitjoule.power.problem import Problem

_MOST_FLOORS = 128  # links with one, for which many digits take about a second
_MAYBE_A_POLE = 0.25  # a drift that is no longer small beside the powers themselves


def settle_near_poles(problem: Problem, samples: Samples, tol: float) -> None:
    """Make the answers in `samples` those for the exact floors."""
    for s in np.flatnonzero(samples.drift).tolist():
        one = problem[s]
        floored = np.flatnonzero(linear_floors(one).ratios[0])
        if len(floored) <= _MOST_FLOORS:
            _settle(one, floored, samples, s, tol)
        else:
            samples.converged[s] &= samples.drift[s] <= min(tol, _MAYBE_A_POLE)
            if samples.drift[s] > _MAYBE_A_POLE:
                samples.power[s] = 0


def _settle(one: Problem, floored: Array, samples: Samples, s: int, tol: float) -> None:
    power = samples.power[s]
    raised = precise.raised_to_floors(one, floored, np.array([np.zeros_like(power), power]))
    if raised is None or (_spare(one, raised[0] * (1 - NEGLIGIBLE_DRIFT)) < 0).any():
        samples.bound[s] = OUT_OF_REACH
    elif one.goal.less_is_better:
        power[:] = _clipped(one, raised[0])
        samples.bound[s] = power.sum() * (1 - 1e-15 * one.users)
        samples.converged[s] = True
    else:
        power[:] = _clipped(one, _last_within_limits(one, *raised))
        samples.converged[s] &= samples.bound[s] <= (1 + tol) * one.score(power[None])["value"][0]


def _spare(one: Problem, power: Array) -> Array:
    """The watts left under each limit, and under any budget."""
    spare = one.p_max - power
    return spare if one.p_total is None else np.append(spare, one.p_total - power.sum())


def _last_within_limits(one: Problem, start: Array, end: Array) -> Array:
    """On the way from `start` to `end`, along which the floors hold."""
    before, after = np.maximum(_spare(one, start), 0), _spare(one, end)
    over = after < 0
    share = (before[over] / (before[over] - after[over])).min(initial=1)
    return (1 - share) * start + share * end


def _clipped(one: Problem, power: Array) -> Array:
    return within_total(np, one, np.minimum(power, one.p_max)[None])[0]
