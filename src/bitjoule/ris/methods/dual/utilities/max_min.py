"""The least t_k = ln(weight_k · rate_k), smoothed to −ln Σ w_k exp(−ρ t_k) / ρ.

The w are multipliers, so the smoothing vanishes at the optimum while ρ stays moderate. It grows
only where they swing in place of settling. A point holds each w, and then ρ.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.model import BEND, RATE, SLOPE, WEIGHT, Model
from bitjoule.ris.methods.dual.utilities import proportional_fair, ratio
from bitjoule.ris.problem import Problem

HAS_MULTIPLIERS = True
charges, load = ratio.charges, proportional_fair.load
_FIRST_SHARPNESS, _MOST_SHARPNESS = 8.0, 512.0  # ρ
_PROGRESS = 0.7  # the most of its error that a round may leave, or ρ doubles
_SETTLED = 1e-4
_LEAST_WEIGHT = 1e-6
_TERM, _SHARE = range(2)


class MaxMin(NamedTuple):
    at: int
    table: Array  # (2, K): t, and the next w
    error: Array  # (1,): how far the last round was from settled


def new(problem: Problem, at: int) -> MaxMin:
    return MaxMin(at, np.zeros((2, problem.users)), np.zeros(1))


def size(problem: Problem) -> int:
    return problem.users + 1


def rising(problem: Problem, rates: Array) -> Array:
    counted = problem.stacked("weights") > 0
    weights = np.where(counted, problem.stacked("weights"), np.inf)
    least = np.where(counted, problem.weights * rates, np.inf).min(1, keepdims=True)
    return np.where(least < np.inf, least, 0) / weights


@inline
def _sharpness_at(model: Model) -> int:
    return model.utility.at + model.users.shape[1]


@inline
def reset(model: Model, rows: Array) -> None:
    """Halfway from any inherited multipliers to even ones."""
    for k in range(model.users.shape[1]):
        rows[POINT, model.utility.at + k] += 1 / model.users.shape[1]
    rows[POINT, _sharpness_at(model)] = _FIRST_SHARPNESS
    model.utility.error[0] = math.inf


@inner
def merit(model: Model, rows: Array, spent: float) -> tuple[float, float]:
    users, table, least = model.users, model.utility.table, math.inf
    for k in range(users.shape[1]):
        users[SLOPE, k] = users[BEND, k] = table[_SHARE, k] = 0.0
        if users[WEIGHT, k] > 0:
            table[_TERM, k] = math.log(users[WEIGHT, k] * users[RATE, k])
            least = min(least, table[_TERM, k])
    if least == math.inf:  # nobody counts, and only floors are left
        return 0.0, 0.0
    shares, weights, sharpness = 0.0, 0.0, float(rows[POINT, _sharpness_at(model)])
    for k in range(users.shape[1]):
        if users[WEIGHT, k] > 0:
            weight = rows[POINT, model.utility.at + k]
            table[_SHARE, k] = weight * math.exp(sharpness * (least - table[_TERM, k]))
            shares, weights = shares + table[_SHARE, k], weights + weight
    for k in range(users.shape[1]):
        if users[WEIGHT, k] > 0:
            share = table[_SHARE, k] = table[_SHARE, k] / shares
            users[SLOPE, k] = share / users[RATE, k]
            users[BEND, k] = users[SLOPE, k] * (1 + sharpness) / users[RATE, k]
    return least - math.log(shares / weights) / sharpness, 0.0


@inner
def update(model: Model, rows: Array) -> float:
    """Returns roughly what the smoothing still adds to the merit."""
    table, mean, square = model.utility.table, 0.0, 0.0
    for k in range(model.users.shape[1]):
        rows[POINT, model.utility.at + k] = max(table[_SHARE, k], _LEAST_WEIGHT)
        mean += table[_SHARE, k] * table[_TERM, k] if table[_SHARE, k] else 0.0
    for k in range(model.users.shape[1]):
        if table[_SHARE, k]:
            gap = table[_TERM, k] - mean
            square += gap * gap * (table[_SHARE, k] if gap > 0 else 1.0)
    doubt, at = _FIRST_SHARPNESS * square, _sharpness_at(model)
    if doubt > max(_PROGRESS * model.utility.error[0], _SETTLED):
        rows[POINT, at] = min(2 * rows[POINT, at], _MOST_SHARPNESS)
    model.utility.error[0] = doubt
    return doubt
