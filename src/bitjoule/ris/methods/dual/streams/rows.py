"""Any antennas, carriers and budgets. On each carrier, a stream is the row v·C_k of the uplink.

The vectors v of all streams, of R entries each, are free numbers that share the power. The slots'
u only say which are served, and start them.
"""

import functools
import math
from types import ModuleType

import numpy as np

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.references import by_reference
from bitjoule.compiled.simd import fma, lanes, load, padded, store, total, zeros
from bitjoule.fields import Array
from bitjoule.ris.kernels import uplink
from bitjoule.ris.kernels.paths import BLOCK
from bitjoule.ris.kernels.uplink import AMPLITUDE, BY_AMPLITUDE, ERROR, Uplink
from bitjoule.ris.methods.dual.budgets import total as total_budget
from bitjoule.ris.methods.dual.model import (
    BEND,
    POWER_STEP,
    RATE,
    RATIO,
    ROWS,
    SERVED,
    SLOPE,
    Model,
)
from bitjoule.ris.methods.dual.streams import Kernels
from bitjoule.ris.methods.dual.streams.exchanging import exchange
from bitjoule.ris.methods.dual.streams.seeding import seed
from bitjoule.ris.methods.dual.streams.vectors import (
    Rows,
    add_gradient,
    entry_at,
    first_row,
    on_carrier,
    squared_length,
    user_of,
    vector_at,
)
from bitjoule.ris.model import Shape


def size(shape: Shape) -> int:
    return shape.carriers * shape.users * shape.streams * _parts(shape) * shape.user_antennas


def _parts(shape: Shape) -> int:
    """A lone antenna's v may be real."""
    return 2 if shape.user_antennas > 1 else 1


def new(shape: Shape, at: int) -> Rows:
    slots = shape.users * shape.streams
    channel, by_channel = np.zeros((2, shape.rows, 2, padded(shape.antennas, BLOCK)))
    uplinks = uplink.new_uplink(slots, shape.antennas, shape.carriers)
    return Rows(
        shape,
        at,
        _parts(shape),
        channel,
        by_channel,
        uplinks,
        rank=np.zeros(slots, np.int64),
        owner=np.zeros(slots, np.int64),
        sums=np.zeros(2),
        direction=np.zeros((2, *channel.shape[1:])),
    )


_NORM, _LEVEL = range(2)


@inner
def _gather(model: Model, rows: Array) -> None:
    streams, count, users, last = model.streams, 0, 0, -1
    carriers, everyone, receiving, each, _ = streams.shape
    width, norm = streams.parts * receiving, 0.0
    for slot in range(everyone * each):
        k = slot // each
        model.users[RATE, k] = 0
        if rows[POINT, model.first_slot + slot] != 0:
            if k != last:
                for r in range(receiving):
                    model.rows[users * receiving + r] = k * receiving + r
                users, last = users + 1, k
            model.served[count], streams.rank[count], streams.owner[count] = slot, users - 1, k
            count += 1
    on_each = users * receiving
    for row in range(on_each, carriers * on_each):
        model.rows[row] = model.rows[row - on_each] + everyone * receiving
    model.counts[SERVED], model.counts[ROWS] = count, carriers * on_each
    for vector in range(carriers * everyone * each):
        served = rows[POINT, model.first_slot + vector % (everyone * each)] != 0
        for at in range(streams.at + vector * width, streams.at + (vector + 1) * width):
            rows[GRADIENT, at] = rows[SCALE, at] = 0
            rows[POINT, at] = rows[POINT, at] if served else 0.0
            norm += rows[POINT, at] * rows[POINT, at]
    shrink = 1 / math.sqrt(norm) if norm > 0 else 0.0
    for at in range(streams.at, streams.at + carriers * everyone * each * width):
        rows[POINT, at] *= shrink


@inline
def _share(model: Model, rows: Array, i: int) -> float:
    table, length, share = model.streams.uplinks.table, 0.0, 0.0
    for f in range(len(table)):
        length += squared_length(model, rows, f, i)
        share += table[f, uplink.SLOPE, i] * table[f, uplink.RATE, i]
    rows[POINT, model.first_slot + model.served[i]] = math.sqrt(length)
    return share


@inline
def _combine(model: Model, rows: Array, link: Uplink, f: int, i: int) -> None:
    """The stream's row, v·C_k."""
    channel, first, at = model.channel, first_row(model, f, i), vector_at(model, f, i)
    for m in range(0, channel.shape[2], lanes(channel)):
        row = zeros(channel)
        for r in range(model.streams.shape.user_antennas):
            row = fma(load(channel, (first + r, m)), entry_at(model, rows, at, r), row)
        store(link.channel, (i, m), row)


@inline
def _separate(model: Model, rows: Array, link: Uplink, f: int, i: int) -> None:
    """The reverse of `_combine`: from the row's derivative to those of v and of C_k."""
    channel, by_channel = model.channel, model.by_channel
    first, at = first_row(model, f, i), vector_at(model, f, i)
    for r in range(model.streams.shape.user_antennas):
        entry, by_entry = entry_at(model, rows, at, r), zeros(channel)
        for m in range(0, channel.shape[2], lanes(channel)):
            by_row = load(link.by_channel, (i, m))
            by_entry = fma(by_row, load(channel, (first + r, m)), by_entry)
            store(by_channel, (first + r, m), fma(by_row, entry, load(by_channel, (first + r, m))))
        add_gradient(model, rows, at, r, 2 * total(by_entry).conjugate())


@functools.cache
def kernels(budgets: ModuleType | None, decoder: ModuleType) -> Kernels:
    budget = budgets or total_budget

    @inner
    def prepare(model: Model, rows: Array, spent: float) -> bool:
        level, norm = budget.prepare(model, rows, spent), 0.0
        for f in range(model.streams.shape.carriers):
            for i in range(model.counts[SERVED]):
                norm += squared_length(model, rows, f, i) + budget.added_noise(model, rows, f, i)
        model.streams.sums[_NORM], model.streams.sums[_LEVEL] = norm, level
        model.numbers[RATIO] = math.sqrt(level / norm)
        return level > 0 and norm > 0

    @inner
    def forward(model: Model, rows: Array) -> None:
        carriers, count = model.streams.shape.carriers, model.counts[SERVED]
        for i in range(count):
            model.users[RATE, user_of(model, i)] = 0
        for f in range(carriers):
            link = by_reference(on_carrier(model, f))
            for i in range(count):
                _combine(model, rows, link, f, i)
                budget.whiten(model, f, link.channel, i)
                link.table[AMPLITUDE, i] = model.numbers[RATIO]
            decoder.set_rates(model, link, count, uplink.loudest_for(rows))
            for i in range(count):
                model.users[RATE, user_of(model, i)] += link.table[uplink.RATE, i] / carriers

    @inner
    def backward(model: Model, rows: Array, spent: float) -> float:
        streams, count, price = model.streams, model.counts[SERVED], 0.0
        carriers, width = streams.shape.carriers, streams.parts * streams.shape.user_antennas
        for row in range(model.counts[ROWS]):
            for m in range(0, streams.channel.shape[2], lanes(streams.channel)):
                store(streams.by_channel, (row, m), 0.0)
        for f in range(carriers):
            link = by_reference(on_carrier(model, f))
            for i in range(count):
                link.table[uplink.SLOPE, i] = model.users[SLOPE, user_of(model, i)] / carriers
            decoder.differentiate(model, link, count)
            budget.unwhiten(model, f, link, count)
            for i in range(count):
                price += model.numbers[RATIO] * link.table[BY_AMPLITUDE, i]
                for at in range(vector_at(model, f, i), vector_at(model, f, i) + width):
                    rows[GRADIENT, at] = 0
                _separate(model, rows, link, f, i)
        norm, level = streams.sums[_NORM], streams.sums[_LEVEL]
        for f in range(carriers):
            for i in range(count):
                curvature, bend = max(price, 1e-4), model.users[BEND, user_of(model, i)]
                if bend > 0:
                    rise = (1 - streams.uplinks.table[f, ERROR, i]) / carriers
                    curvature += (
                        2 * bend * rise * rise / (squared_length(model, rows, f, i) + 1e-30)
                    )
                for at in range(vector_at(model, f, i), vector_at(model, f, i) + width):
                    rows[GRADIENT, at] -= price * rows[POINT, at] / norm
                    rows[SCALE, at] = model.numbers[POWER_STEP] / curvature
        return budget.backward(model, rows, spent, 0.5 * price, norm, level)

    pricing = budget.load, budget.reset, budget.update
    return Kernels(
        *pricing, _gather, seed, exchange, prepare, forward, backward, decoder.separate, _share
    )
