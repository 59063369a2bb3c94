"""Σ weight_k · ln rate_k / Σ weight_k."""

import math
from typing import NamedTuple

from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.model import BEND, RATE, SLOPE, WEIGHT, Model, nothing, settled
from bitjoule.ris.methods.dual.utilities import ratio
from bitjoule.ris.problem import Problem

HAS_MULTIPLIERS = False
reset, update = nothing, settled
size, charges, rising = ratio.size, ratio.charges, ratio.rising
_BITS = 1 / math.log(2)


class Fair(NamedTuple):
    users: int


def new(problem: Problem, at: int) -> Fair:
    return Fair(problem.users)


@inline
def load(model: Model, s: int, peak: float) -> float:
    return 1.0


@inline
def merit(model: Model, rows: Array, spent: float) -> tuple[float, float]:
    users, weights, value = model.users, 1e-300, 0.0
    for k in range(model.utility.users):
        weights += users[WEIGHT, k]
    for k in range(model.utility.users):
        users[SLOPE, k] = users[BEND, k] = 0.0
        if users[WEIGHT, k] > 0:
            share, rate = users[WEIGHT, k] / weights, users[RATE, k]
            value += share * math.log(rate * _BITS)
            users[SLOPE, k], users[BEND, k] = share / rate, share / (rate * rate)
    return value, 0.0
