"""The last step where there are floors, or rates to make equal: exact powers for fixed beams.

A search meets such conditions only to its tolerance. With the beams fixed, any SINRs take powers
that solve a linear system, so the answer can land on them to rounding, at a loss of second order.
"""

import math
from types import ModuleType

import numpy as np

from bitjoule.compiled.jit import entry, inner
from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.design import Design
from bitjoule.ris.model import sinr, squared
from bitjoule.shapes import off_diagonal

_ABOVE = 1 + 1e-9  # of the floors
_MOST_GROWTH = 1e6  # of a stream's power; more means that its floor is out of reach


@inner
def _powers(gains: Array, rates: Array, growth: Array, system: Array, factors: Array) -> bool:
    """The factors on one carrier's powers that multiply each stream's rate by its `growth`.

    The matrix has no positive entry off its diagonal, so they exist if every pivot is positive.
    """
    count, each = len(rates), len(rates) // len(growth)
    for i in range(count):
        target = math.expm1(min(rates[i] * growth[i // each], 600.0))
        factors[i] = target / gains[i, i] if target > 0 else 0.0
        for j in range(count):
            system[i, j] = 1.0 if i == j else -factors[i] * gains[i, j]
    for i in range(count):
        if not system[i, i] > 0:
            return False
        for j in range(i + 1, count):
            ratio = system[j, i] / system[i, i]
            factors[j] -= ratio * factors[i]
            for k in range(i + 1, count):
                system[j, k] -= ratio * system[i, k]
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            factors[i] -= system[i, j] * factors[j]
        factors[i] /= system[i, i]
        if not factors[i] < _MOST_GROWTH:
            return False
    return True


@inner
def _fits(
    gains: Array,
    rates: Array,
    uses: Array,
    growth: Array,
    system: Array,
    factors: Array,
    budgets: int,
) -> bool:
    """Whether the powers for this growth exist, and keep the first `budgets`."""
    for f in range(len(gains)):
        if not _powers(gains[f], rates[f], growth, system, factors[f]):
            return False
    for b in range(budgets):
        used = 0.0
        for f in range(len(gains)):
            for i in range(gains.shape[1]):
                used += factors[f, i] * uses[f, i, b]
        if used > 1:
            return False
    return True


@entry
def _land(
    gains: Array,
    rates: Array,
    uses: Array,
    floors: Array,
    rising: Array,
    growth: Array,
    system: Array,
    factors: Array,
) -> None:
    """Grow each user's rate by max(floor, t · rising), for the largest t that keeps the budgets.

    The last budget is only a wish, which gives way to the floors.
    """
    for s in range(len(gains)):
        low, high, t, budgets = 0.0, math.inf, 0.0, uses.shape[3] - 1
        for step in range(64):
            for k in range(len(growth)):
                growth[k] = max(floors[s, k], t * rising[s, k])
            fits = _fits(gains[s], rates[s], uses[s], growth, system, factors[s], budgets)
            if t == low and not fits and step == 0:  # the floors are out of reach
                for f in range(gains.shape[1]):
                    for i in range(gains.shape[2]):
                        factors[s, f, i] = 1.0
                break
            if t == low and step:
                break
            low, high = (t, high) if fits else (low, t)
            budgets = uses.shape[3]
            t = 0.5 * (low + high) if high < math.inf else max(1.0, 1.5 * low)
            if high - low < 1e-10 or low > 100 or step == 62:
                t, budgets = low, uses.shape[3] - 1


def land(design: Design, rows: Array, utility: ModuleType) -> Design:
    """`rows` (S, F, slots, M) are the streams' channels, for noise of 1."""
    problem, (carriers, users, _, streams, _) = design.problem, design.shape
    gains = squared(rows @ design.beams)
    rates = np.log1p(sinr(gains, 1.0, off_diagonal(users * streams)))
    now = rates.reshape(len(rates), carriers, users, streams).sum((1, 3)) / carriers
    floors = least_rates(np, problem) * math.log(2) * _ABOVE
    growths = (
        np.divide(each, now, np.zeros_like(now), where=now > 0)
        for each in (floors, utility.rising(problem, now))
    )
    uses, spent = [], np.zeros_like(rates)
    for budget in problem.budgets:
        use = budget.by_stream(design)
        uses.append(use / np.maximum(budget.spare(design), 1e-300)[:, None, None])
        spent += use[..., 0] * budget.is_spent
    spent += squared(design.beams).sum(2)
    wish = (
        spent
        / (spent.sum((1, 2), keepdims=True) + 1e-300)
        * utility.charges(problem)[:, None, None]
    )
    factors, scratch = np.empty_like(rates), (np.empty(users), np.empty(gains.shape[2:]))
    _land(gains, rates, np.concatenate([*uses, wish[..., None]], -1), *growths, *scratch, factors)
    beams = design.beams * np.sqrt(factors)[:, :, None]
    return design.with_precoder(beams.reshape(design.precoder.shape))
