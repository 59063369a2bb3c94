"""Floors on the rates, by an augmented Lagrangian on c = ln(rate / floor).

A floor costs (max(0, λ − ρc)² − λ²) / 2ρ. A point holds each λ, and then ρ.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.methods.dual.model import BEND, RATE, SLOPE, Model
from bitjoule.ris.problem import Problem

_PENALTY = 10.0  # shared among the users, whose λ sum to about 1
_MOST_GROWTH = 1e4  # of ρ; floors that hold out this long are out of reach
_FLOOR, _PRICE = range(2)


class Floors(NamedTuple):
    at: int
    penalty: float  # the first ρ
    floors: Array  # (1 or S, K), in nats
    table: Array  # (2, K): this sample's floors, and the next λ
    error: Array  # (1,): how far the last round was from settled


def new(problem: Problem, at: int) -> Floors:
    floors = np.ascontiguousarray(least_rates(np, problem) * math.log(2))
    penalty = _PENALTY / problem.users
    return Floors(at, penalty, floors, np.zeros((2, problem.users)), np.zeros(1))


def size(problem: Problem) -> int:
    return problem.users + 1


@inline
def _penalty_at(model: Model) -> int:
    return model.floors.at + model.users.shape[1]


@inline
def _is_stiffest(model: Model, penalty: float) -> bool:
    return penalty > 0.9 * _MOST_GROWTH * model.floors.penalty


@inline
def load(model: Model, s: int, peak: float) -> float:
    for k in range(model.users.shape[1]):
        model.floors.table[_FLOOR, k] = row_of(model.floors.floors, s)[k]
    return 0.0


@inline
def reset(model: Model, rows: Array) -> None:
    """A new start inherits any λ, but for those that ran away at floors which they never met."""
    penalty, ran_away = model.floors.penalty, _is_stiffest(model, rows[POINT, _penalty_at(model)])
    for k in range(model.users.shape[1]):
        if ran_away:
            rows[POINT, model.floors.at + k] = 0
        penalty = max(penalty, 2 * rows[POINT, model.floors.at + k])
    rows[POINT, _penalty_at(model)] = penalty
    model.floors.error[0] = math.inf


@inner
def merit(model: Model, rows: Array, spent: float) -> tuple[float, float]:
    users, table, penalty = model.users, model.floors.table, rows[POINT, _penalty_at(model)]
    cost = 0.0
    for k in range(users.shape[1]):
        multiplier, rate = float(rows[POINT, model.floors.at + k]), users[RATE, k]
        price = 0.0
        if table[_FLOOR, k] > 0:
            price = max(multiplier - penalty * math.log(rate / table[_FLOOR, k]), 0.0)
        if price > 0:
            users[SLOPE, k] += price / rate
            users[BEND, k] += (penalty + price) / (rate * rate)
        table[_PRICE, k] = price
        cost += price * price - multiplier * multiplier
    return -cost / (2 * penalty), 0.0


@inner
def update(model: Model, rows: Array) -> float:
    """Returns roughly how far the merit is from the constrained one; NaN if out of reach."""
    floors, penalty, error = model.floors, rows[POINT, _penalty_at(model)], 0.0
    for k in range(model.users.shape[1]):
        error = max(error, abs(floors.table[_PRICE, k] - rows[POINT, floors.at + k]) / penalty)
        rows[POINT, floors.at + k] = floors.table[_PRICE, k]
    if error > max(0.4 * floors.error[0], 1e-3):
        rows[POINT, _penalty_at(model)] = min(4 * penalty, _MOST_GROWTH * floors.penalty)
    floors.error[0] = error
    if _is_stiffest(model, penalty) and error > 1e-2:
        return math.nan
    return max(penalty, 10.0) * error * error
