"""The weighted sum rate over amplifier · spent + fixed, which also serves as the plain sum rate."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.model import BEND, RATE, SLOPE, WEIGHT, Model, nothing, settled
from bitjoule.ris.objectives.energy_efficiency import EnergyEfficiency, fixed_draw
from bitjoule.ris.problem import Problem

HAS_MULTIPLIERS = False
reset, update = nothing, settled
AMPLIFIER, FIXED = range(2)
_NO_COST = np.array([[0.0, 1.0]])


class Ratio(NamedTuple):
    costs: Array  # (1 or S, 2)
    cost: Array  # this sample's


def costs(problem: Problem) -> Array:
    """The watts that `unit_power` draws, and the fixed watts."""
    if not isinstance(problem.goal, EnergyEfficiency):
        return _NO_COST
    amplifier = problem.stacked("mu") * problem.unit_power()
    return np.stack(np.broadcast_arrays(amplifier, fixed_draw(problem)), -1)


def new(problem: Problem, at: int) -> Ratio:
    return Ratio(costs(problem), np.zeros(2))


def size(problem: Problem) -> int:
    return 0


def charges(problem: Problem) -> Array:
    return costs(problem)[:, AMPLIFIER] > 0


def rising(problem: Problem, rates: Array) -> Array:
    return rates * (problem.weights > 0)


@inline
def load(model: Model, s: int, peak: float) -> float:
    """Near the efficient power of the strongest user alone."""
    cost = model.utility.cost
    for i in range(2):
        cost[i] = row_of(model.utility.costs, s)[i]
    if not cost[AMPLIFIER] > 0:
        return 1.0
    ratio = cost[FIXED] / cost[AMPLIFIER]
    return math.sqrt(2 * ratio / peak) + ratio / (1 + math.log1p(peak * ratio))


@inline
def merit(model: Model, rows: Array, spent: float) -> tuple[float, float]:
    users, cost, rate = model.users, model.utility.cost, 1e-300
    for k in range(users.shape[1]):
        rate += users[WEIGHT, k] * users[RATE, k]
    inverse = 1 / rate
    for k in range(users.shape[1]):
        users[SLOPE, k], users[BEND, k] = users[WEIGHT, k] * inverse, 0.0
    amplifier = cost[AMPLIFIER] * spent
    return math.log(rate / (amplifier + cost[FIXED])), amplifier / (amplifier + cost[FIXED])
