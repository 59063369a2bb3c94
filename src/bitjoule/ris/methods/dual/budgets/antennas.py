"""Budgets for antennas or stations: Λ is diagonal."""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled import simd
from bitjoule.compiled.jit import inline
from bitjoule.compiled.simd import fma, lanes, real, store
from bitjoule.fields import Array
from bitjoule.ris.kernels.uplink import Uplink
from bitjoule.ris.methods.dual.budgets import prices, total
from bitjoule.ris.methods.dual.budgets.prices import PRICE, WATTS, Prices
from bitjoule.ris.methods.dual.model import Model
from bitjoule.ris.problem import Problem

LIMITS_SURFACE = False
load, reset, update, added_noise = prices.load, prices.reset, prices.update, total.added_noise


class Antennas(NamedTuple):
    prices: Prices
    whitening: Array  # (M,): Λ^−½


def new(problem: Problem, at: int, dtype: Any) -> Antennas:
    priced = prices.new_prices(problem, at)
    return Antennas(priced, np.zeros(priced.antennas.shape[1]))


@inline
def prepare(model: Model, rows: Array, spent: float) -> float:
    level = prices.price_antennas(model, rows, spent)
    for m in range(len(model.budgets.whitening)):
        model.budgets.whitening[m] = 1 / math.sqrt(model.budgets.prices.antennas[PRICE, m])
    return level


@inline
def whiten(model: Model, f: int, channel: Array, i: int) -> None:
    for m in range(0, channel.shape[2], lanes(channel)):
        store(channel, (i, m), simd.load(channel, (i, m)) * simd.load(model.budgets.whitening, m))


@inline
def unwhiten(model: Model, f: int, uplink: Uplink, count: int) -> None:
    """An antenna's watts are, but for a factor, minus the merit's derivative by its price."""
    antennas = model.budgets.prices.antennas
    for i in range(count):
        whiten(model, f, uplink.by_channel, i)
        for m in range(0, antennas.shape[1], lanes(antennas)):
            part = real(simd.load(uplink.by_channel, (i, m)) * simd.load(uplink.channel, (i, m)))
            watts = fma(
                part, simd.load(model.budgets.whitening, m), simd.load(antennas, (WATTS, m))
            )
            store(antennas, (WATTS, m), watts)


@inline
def backward(
    model: Model, rows: Array, spent: float, elasticity: float, norm: float, level: float
) -> float:
    return elasticity * prices.measure_use(model, rows, level / elasticity, 0.0, spent) / level
