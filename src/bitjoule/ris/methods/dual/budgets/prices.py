"""The budgets' prices, which are multipliers in a point, and how they move.

Where the objective charges for what is spent, that is one more budget, with the price 1.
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
from bitjoule.ris.methods.dual.model import CAP, Model
from bitjoule.ris.problem import Problem

_CHEAPEST = 1e-4  # of the worth of the dearest budget, from which a price can soon come back
_FIRST_STEP, _LONGEST_STEP = 0.5, 10.0
_MARGIN = 2e-4  # of the limits, left for landing on the floors
LIMIT, USE, _STEP, _EXCESS = range(4)
PRICE, WATTS = range(2)


class Prices(NamedTuple):
    at: int  # where they start in a point
    limits: Array  # (1 or S, budgets), in units of `unit_power`
    spans: Array  # (budgets, 2): the antennas that each covers; none for an active surface
    table: Array  # (4, budgets): the rows above
    antennas: Array  # (2, M): each one's PRICE and WATTS
    overspent: Array  # (1,): the log of what is spent over what is charged for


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
    table = np.zeros((4, limits.shape[1]))
    return Prices(
        at,
        limits,
        spans(problem),
        table,
        np.zeros((2, padded(problem.antennas, BLOCK))),
        np.zeros(1),
    )


@inline
def charge(model: Model) -> float:
    """The price of what is spent."""
    return 1.0 if model.numbers[CAP] else 0.0


@inline
def load(model: Model, s: int) -> None:
    prices = model.budgets.prices
    for b in range(len(prices.spans)):
        prices.table[LIMIT, b] = row_of(prices.limits, s)[b]


@inline
def _dearest(model: Model, rows: Array) -> float:
    """The largest worth of a budget: its price times its limit."""
    prices, dearest = model.budgets.prices, 0.0
    for b in range(len(prices.spans)):
        dearest = max(dearest, rows[POINT, prices.at + b] * prices.table[LIMIT, b])
    return dearest


@inner
def reset(model: Model, rows: Array) -> None:
    """Before a new start. It inherits any prices; else every budget is worth the same."""
    prices, dearest = model.budgets.prices, _dearest(model, rows)
    for b in range(len(prices.spans)):
        prices.table[_STEP, b], prices.table[_EXCESS, b] = _FIRST_STEP, 0.0
        if not charge(model):  # another start may want what the last one had to spare
            least = 0.1 * dearest if dearest else 1.0
            rows[POINT, prices.at + b] = max(
                rows[POINT, prices.at + b], least / prices.table[LIMIT, b]
            )


@inline
def price_antennas(model: Model, rows: Array, spent: float) -> float:
    """Returns the priced sum of the limits."""
    prices, level = model.budgets.prices, charge(model) * spent
    for m in range(prices.antennas.shape[1]):
        prices.antennas[PRICE, m] = charge(model) if m < model.streams.shape.antennas else 1.0
        prices.antennas[WATTS, m] = 0
    for b in range(len(prices.spans)):
        price = float(rows[POINT, prices.at + b])
        level += price * prices.table[LIMIT, b]
        for m in range(prices.spans[b, 0], prices.spans[b, 1]):
            prices.antennas[PRICE, m] += price
    return level


@inline
def measure_use(model: Model, factor: float, elsewhere: float, spent: float) -> None:
    """From the antennas' WATTS times `factor`, and what the surface sends."""
    prices, everything = model.budgets.prices, elsewhere
    for m in range(model.streams.shape.antennas):
        everything += factor * prices.antennas[WATTS, m]
    prices.overspent[0] = math.log(max(everything, 1e-300) / spent) * charge(model)
    for b in range(len(prices.spans)):
        use = elsewhere if prices.spans[b, 1] == 0 else 0.0
        for m in range(prices.spans[b, 0], prices.spans[b, 1]):
            use += factor * prices.antennas[WATTS, m]
        prices.table[USE, b] = use


@inner
def update(model: Model, rows: Array) -> float:
    """Each price moves by a power of use over limit, which grows while it keeps its direction.

    Returns roughly how much of the merit is in doubt.
    """
    prices, base = model.budgets.prices, charge(model)
    table, worst, dearest = prices.table, prices.overspent[0], _dearest(model, rows)
    for b in range(len(prices.spans)):
        excess = math.log(max(table[USE, b], 1e-30) / table[LIMIT, b])
        last, price = table[_EXCESS, b], rows[POINT, prices.at + b]
        least = 0.0 if base else _CHEAPEST / table[LIMIT, b]
        if excess * last < 0:
            table[_STEP, b] *= max(0.4, last / (last - excess))
        elif abs(excess) > 0.5 * abs(last) > 0 and (excess > 0 or price > 2 * least):
            table[_STEP, b] = min(1.3 * table[_STEP, b], _LONGEST_STEP)
        table[_EXCESS, b], worst = excess, max(worst, excess)
        factor = math.exp(min(max(table[_STEP, b] * excess, -1.0), 1.0))
        moved = (price + base) * factor - base if base else price * factor / dearest
        rows[POINT, prices.at + b] = max(moved, least)
    return worst * worst
