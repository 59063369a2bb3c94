"""The budgets' prices, which are multipliers in a point, and how they move.

The budgets merge into Σ_b price_b · use_b ≤ Σ_b price_b · limit_b. Where the objective charges for
what is spent, the last budget is (all watts) / spent ≤ 1. So nothing can be sent without spending,
whatever the other prices are.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.compiled.simd import padded
from bitjoule.fields import Array
from bitjoule.ris.constraints.budget import AntennaBudget
from bitjoule.ris.kernels.paths import BLOCK
from bitjoule.ris.methods.dual.level import spent_power
from bitjoule.ris.methods.dual.model import CAP, Model
from bitjoule.ris.problem import Problem

_CHEAPEST = 2e-4  # the least worth of all budgets together, from which a price can soon come back
_INHERITED = 0.1  # the least worth of a budget at a new start, beside the dearest
_SHORTEST_STEP, _FIRST_STEP, _LONGEST_STEP = 0.03, 0.5, 10.0
_MOST_FALL, _MOST_RISE = -3.0, 1.0  # of the log of a price, in one round
_MARGIN = 2e-4  # of the limits, left for landing on the floors
LIMIT, USE, _STEP, _EXCESS = range(4)
PRICE, WATTS = range(2)


class Prices(NamedTuple):
    at: int  # where they start in a point
    limits: Array  # (1 or S, budgets), in units of `unit_power`
    spans: Array  # (budgets, 2): the antennas that each covers; none for an active surface
    table: Array  # (4, budgets + 1): the rows above
    antennas: Array  # (2, M): each one's PRICE and WATTS


def spans(problem: Problem) -> Array:
    found = []
    for budget in problem.budgets:
        count = budget.limits(problem).shape[1]
        edges = (
            np.arange(count + 1) * (problem.antennas // count) * isinstance(budget, AntennaBudget)
        )
        found.append(np.stack([edges[:-1], edges[1:]], 1))
    return np.concatenate(found).astype(np.int64)


def new_prices(problem: Problem, at: int) -> Prices:
    limits = problem.limits() / np.maximum(problem.unit_power()[:, None], 1e-300)
    limits = np.where(limits > 0, limits, 1) * (1 - _MARGIN if problem.floors else 1)
    table = np.ones((4, limits.shape[1] + 1))
    antennas = np.zeros((2, padded(problem.antennas, BLOCK)))
    return Prices(at, limits, spans(problem), table, antennas)


@inline
def spending_price(model: Model, rows: Array) -> float:
    """That of the last budget; 0 if spending costs nothing."""
    prices = model.budgets.prices
    return float(rows[POINT, prices.at + len(prices.spans)])


@inline
def _spent(model: Model, rows: Array) -> float:
    return spent_power(model.numbers[CAP], rows[POINT, -1])[0]


@inline
def _count(model: Model) -> int:
    """Of the budgets that apply to this sample."""
    return len(model.budgets.prices.spans) + (model.numbers[CAP] > 0)


@inline
def load(model: Model, s: int) -> None:
    prices = model.budgets.prices
    for b in range(len(prices.spans)):
        prices.table[LIMIT, b] = row_of(prices.limits, s)[b]


@inline
def _dearest(model: Model, rows: Array) -> float:
    """The largest worth of a budget: its price times its limit."""
    prices, dearest = model.budgets.prices, 0.0
    for b in range(_count(model)):
        dearest = max(dearest, rows[POINT, prices.at + b] * prices.table[LIMIT, b])
    return dearest


@inner
def reset(model: Model, rows: Array) -> None:
    """Before a new start. It inherits any prices, but may want what the last one had to spare."""
    prices, dearest = model.budgets.prices, _dearest(model, rows)
    last, worth = len(prices.spans), _INHERITED * dearest if dearest else 1.0
    if model.numbers[CAP]:
        rows[POINT, prices.at + last] = max(spending_price(model, rows), worth)
        worth /= last
    charge = spending_price(model, rows) / _spent(model, rows)
    for b in range(last):
        least = worth / prices.table[LIMIT, b] - charge
        rows[POINT, prices.at + b] = max(rows[POINT, prices.at + b], least)
    for b in range(last + 1):
        prices.table[_STEP, b], prices.table[_EXCESS, b] = _FIRST_STEP, 0.0


@inline
def price_antennas(model: Model, rows: Array, spent: float) -> float:
    """Returns the priced sum of the limits."""
    prices, level = model.budgets.prices, spending_price(model, rows)
    for m in range(prices.antennas.shape[1]):
        prices.antennas[PRICE, m] = level / spent if m < model.streams.shape.antennas else 1.0
        prices.antennas[WATTS, m] = 0
    for b in range(len(prices.spans)):
        price = float(rows[POINT, prices.at + b])
        level += price * prices.table[LIMIT, b]
        for m in range(prices.spans[b, 0], prices.spans[b, 1]):
            prices.antennas[PRICE, m] += price
    return level


@inline
def _is_measured(model: Model) -> bool:
    """While no rate counts, as above slack floors, the slopes say nothing of the watts."""
    return model.budgets.prices.table[USE, -1] < math.inf


@inline
def measure_use(model: Model, rows: Array, factor: float, elsewhere: float, spent: float) -> float:
    """From the antennas' WATTS times `factor`, and what the surface sends.

    Returns the part of the level that goes on the last budget.
    """
    prices, everything = model.budgets.prices, elsewhere
    for m in range(model.streams.shape.antennas):
        everything += factor * prices.antennas[WATTS, m]
    for b in range(len(prices.spans)):
        use = elsewhere if prices.spans[b, 1] == 0 else 0.0
        for m in range(prices.spans[b, 0], prices.spans[b, 1]):
            use += factor * prices.antennas[WATTS, m]
        prices.table[USE, b] = use
    prices.table[USE, -1] = everything / spent
    return spending_price(model, rows) * everything / spent if _is_measured(model) else 0.0


@inner
def update(model: Model, rows: Array) -> float:
    """Each price moves by a power of use over limit, which grows while it keeps its direction.

    Returns roughly how much of the merit is in doubt.
    """
    prices, dearest, worst = model.budgets.prices, _dearest(model, rows), 0.0
    table, charge = prices.table, spending_price(model, rows) / _spent(model, rows)
    if not _is_measured(model):
        return 0.0
    for b in range(_count(model)):
        excess = math.log(max(table[USE, b], 1e-30) / table[LIMIT, b])
        last, price = table[_EXCESS, b], rows[POINT, prices.at + b]
        # Watts that are charged for need no price of their own, and this one may fall to 0.
        base = charge if b < len(prices.spans) else 0.0
        least = 0.0 if base else _CHEAPEST / (_count(model) * table[LIMIT, b])
        if excess * last < 0:
            shorter = table[_STEP, b] * max(0.4, last / (last - excess))
            table[_STEP, b] = max(shorter, _SHORTEST_STEP)
        elif abs(excess) > 0.5 * abs(last) > 0 and (excess > 0 or price > 2 * least):
            table[_STEP, b] = min(1.3 * table[_STEP, b], _LONGEST_STEP)
        table[_EXCESS, b], worst = excess, max(worst, excess)
        factor = math.exp(min(max(table[_STEP, b] * excess, _MOST_FALL), _MOST_RISE))
        rows[POINT, prices.at + b] = max(((price + base) * factor - base) / dearest, least)
    return worst * worst
