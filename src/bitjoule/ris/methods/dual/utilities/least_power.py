"""−ln spent. The rates count only through the floors."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.model import BEND, SLOPE, Model, nothing, settled
from bitjoule.ris.methods.dual.utilities import ratio
from bitjoule.ris.problem import Problem

HAS_MULTIPLIERS = False
reset, update = nothing, settled
size = ratio.size


class LeastPower(NamedTuple):
    given: Array  # (1 or S, 2): the entries below
    unit: Array  # (1,): this sample's `unit_power`


_UNIT, _GUESS = range(2)


def new(problem: Problem, at: int) -> LeastPower:
    unit = np.maximum(problem.unit_power(), 1e-300)
    given = np.stack(np.broadcast_arrays(unit, problem.needed_power(np) / unit), 1)
    return LeastPower(given, np.zeros(1))


def charges(problem: Problem) -> Array:
    return np.ones(1, bool)


def rising(problem: Problem, rates: Array) -> Array:
    return np.zeros_like(rates)


@inline
def load(model: Model, s: int, peak: float) -> float:
    model.utility.unit[0] = row_of(model.utility.given, s)[_UNIT]
    return row_of(model.utility.given, s)[_GUESS]


@inline
def merit(model: Model, rows: Array, spent: float) -> tuple[float, float]:
    for k in range(model.users.shape[1]):
        model.users[SLOPE, k] = model.users[BEND, k] = 0.0
    return -math.log(spent * model.utility.unit[0]), 1.0
