"""One antenna for each user, one carrier and one budget: the amplitudes are √spent · u / ‖u‖."""

import functools
import math
from types import ModuleType

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.fields import Array
from bitjoule.ris.kernels import uplink
from bitjoule.ris.kernels.uplink import AMPLITUDE, BY_AMPLITUDE, ERROR, Uplink
from bitjoule.ris.methods.dual.model import (
    BEND,
    POWER_STEP,
    RATE,
    RATIO,
    ROWS,
    SERVED,
    SLOPE,
    Model,
    nothing,
    served_slots,
    settled,
)
from bitjoule.ris.methods.dual.streams import Kernels
from bitjoule.ris.model import Shape


def new(shape: Shape, at: int) -> Uplink:
    return uplink.new_uplink(shape.users, shape.antennas)


def size(shape: Shape) -> int:
    return 0


@inner
def _gather(model: Model, rows: Array) -> None:
    first, count, norm = model.first_slot, 0, 0.0
    for k in range(len(model.served)):
        rows[GRADIENT, first + k] = rows[SCALE, first + k] = model.users[RATE, k] = 0
        if rows[POINT, first + k] != 0:
            model.served[count] = model.rows[count] = k
            norm += rows[POINT, first + k] * rows[POINT, first + k]
            count += 1
    model.counts[SERVED] = model.counts[ROWS] = count
    for i in range(count):
        rows[POINT, first + model.served[i]] /= math.sqrt(norm)


@inline
def _prepare(model: Model, rows: Array, spent: float) -> bool:
    table, served, norm = model.streams.table, served_slots(model), 0.0
    for i in range(len(served)):
        table[AMPLITUDE, i] = rows[POINT, model.first_slot + served[i]]
        norm += table[AMPLITUDE, i] * table[AMPLITUDE, i]  # now in double precision
    ratio = model.numbers[RATIO] = math.sqrt(spent / norm)
    for i in range(len(served)):
        table[AMPLITUDE, i] *= ratio
    return True


@inline
def _share(model: Model, rows: Array, i: int) -> float:
    return model.streams.table[uplink.SLOPE, i] * model.streams.table[uplink.RATE, i]


@functools.cache
def kernels(budgets: None, decoder: ModuleType) -> Kernels:
    @inline
    def forward(model: Model, rows: Array) -> None:
        served = served_slots(model)
        decoder.set_rates(model, model.streams, len(served), uplink.loudest_for(rows))
        for i in range(len(served)):
            model.users[RATE, served[i]] = model.streams.table[uplink.RATE, i]

    @inline
    def backward(model: Model, rows: Array, spent: float) -> float:
        table, served = model.streams.table, served_slots(model)
        for i in range(len(served)):
            table[uplink.SLOPE, i] = model.users[SLOPE, served[i]]
        decoder.differentiate(model, model.streams, len(served))
        price = 0.0  # Σ d ∂/∂d: the part of the gradient that the power budget takes away
        for i in range(len(served)):
            price += table[AMPLITUDE, i] * table[BY_AMPLITUDE, i]
        for i in range(len(served)):
            at = model.first_slot + served[i]
            along = table[BY_AMPLITUDE, i] - price * table[AMPLITUDE, i] / spent
            rows[GRADIENT, at] = model.numbers[RATIO] * along
            curvature = max(price, 1e-4)
            if model.users[BEND, served[i]] > 0:
                rise = (1 - table[ERROR, i]) / rows[POINT, at]
                curvature += 2 * model.users[BEND, served[i]] * rise * rise
            rows[SCALE, at] = model.numbers[POWER_STEP] / curvature
        return 0.5 * price

    no_prices = nothing, nothing, settled
    return Kernels(
        *no_prices, _gather, nothing, nothing, _prepare, forward, backward, nothing, _share
    )
