"""MMSE receivers for far more streams than antennas, at a cost of K·M² in place of K³.

With Y = B (I + Bᴴ B)⁻¹, which is E B, the errors are E_kk = 1 − Y_k B_kᴴ, and the gradient's
Z = E S E B is S Y − Y (Bᴴ S Y). Yᴴ comes from the uplink whose channel is Bᴴ.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import (
    DOUBLES,
    aligned_zeros,
    conj,
    fma,
    load,
    padded,
    real,
    store,
    total,
    zeros,
)
from bitjoule.compiled.vectors import get, put
from bitjoule.fields import Array
from bitjoule.ris.kernels import uplink
from bitjoule.ris.kernels.uplink import AMPLITUDE, BY_AMPLITUDE, ERROR, RATE, SLOPE, Uplink
from bitjoule.ris.methods.dual.model import Model, nothing
from bitjoule.ris.model import Shape

separate = nothing
_MOST_SIGNAL = 1 - 1e-14  # of all that a receiver puts out; the rest would be rounding


class Crowded(NamedTuple):
    transposed: Uplink
    weighted: Array  # (M, 2, M): Bᴴ S Y


def new(shape: Shape) -> Crowded:
    transposed = uplink.new_uplink(shape.antennas, shape.users * shape.streams)
    transposed.table[AMPLITUDE] = 1
    return Crowded(transposed, aligned_zeros((shape.antennas, 2, padded(shape.antennas, DOUBLES))))


@inner
def set_rates(model: Model, link: Uplink, count: int, loudest: float) -> None:
    transposed, antennas = model.decoder.transposed, len(model.decoder.weighted)
    for m in range(antennas):
        for i in range(transposed.channel.shape[2]):
            entry = get(link.channel, i, m) * link.table[AMPLITUDE, i] if i < count else 0j
            put(transposed.channel, m, i, entry.conjugate())
    uplink.set_rates(transposed, antennas, min(loudest, uplink.DOUBLE))
    for i in range(count):
        signal = 0.0
        for m in range(antennas):
            entry = get(transposed.filters, m, i).conjugate()
            put(link.filters, i, m, entry)
            signal += (entry * get(transposed.channel, m, i)).real
        signal = min(signal, _MOST_SIGNAL)
        link.table[ERROR, i], link.table[RATE, i] = 1 - signal, -math.log1p(-signal)


@inline
def _share(link: Uplink, i: int) -> float:
    """S_ii."""
    return link.table[SLOPE, i] / link.table[ERROR, i]


@inner
def differentiate(model: Model, link: Uplink, count: int) -> None:
    weighted, filters, table = model.decoder.weighted, link.filters, link.table
    for a in range(len(weighted)):
        for m in range(0, weighted.shape[2], DOUBLES):
            row = zeros(weighted)
            for i in range(count):
                factor = get(link.channel, i, a) * (table[AMPLITUDE, i] * _share(link, i))
                row = fma(load(filters, (i, m)), factor.conjugate(), row)
            store(weighted, (a, m), row)
    for i in range(count):
        along = zeros(weighted)
        for m in range(0, weighted.shape[2], DOUBLES):
            z = load(filters, (i, m)) * _share(link, i)
            for a in range(len(weighted)):
                z = fma(load(weighted, (a, m)), -get(filters, i, a), z)
            along = fma(conj(z), load(link.channel, (i, m)), along)
            store(link.by_channel, (i, m), conj(z) * table[AMPLITUDE, i])
        table[BY_AMPLITUDE, i] = 2 * total(real(along))
