"""The precoder's turn, and the rate's gradient by the precoder."""

import math

from bitjoule.compiled.jit import inline, inner, view
from bitjoule.compiled.simd import abs2, conj, fma, lanes, load, store, total, zeros
from bitjoule.compiled.vectors import get, squared
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import receive
from bitjoule.ris.kernels.uplink import AMPLITUDE, DOUBLE, set_rates
from bitjoule.ris.methods.alternating.receivers import update_receivers
from bitjoule.ris.methods.alternating.turns import Turns, link_sizes


@view
def _part(array: Array, index: int, length: int) -> Array:
    return array[index * length : (index + 1) * length]


@inner
def receive_on_carriers(turns: Turns, channel: Array, received: Array) -> None:
    """received = channel · W."""
    users, (size, own) = turns.shape.users, link_sizes(turns)
    for f in range(turns.shape.carriers):
        beams = _part(turns.beams, f, users * own)
        receive(_part(channel, f, users * size), beams, _part(received, f, users * size))


@inner
def rate_at_full_power(turns: Turns) -> float:
    beams, norm = turns.beams, 1e-300
    for i in range(len(beams)):
        for m in range(0, beams.shape[2], lanes(beams)):
            norm += total(abs2(load(beams, (i, m))))
    for i in range(len(beams)):
        for m in range(0, beams.shape[2], lanes(beams)):
            store(beams, (i, m), load(beams, (i, m)) * (1 / math.sqrt(norm)))
    receive_on_carriers(turns, turns.channel, turns.received)
    return update_receivers(turns)


@inline
def _power_price(turns: Turns) -> float:
    """μ = Σ weight · ‖combiners‖², since the receivers scale with the precoder."""
    receivers, (size, own), price = turns.receivers, link_sizes(turns), 1e-300
    for link in range(len(receivers.weights)):
        for d in range(own):
            for r in range(size):
                price += receivers.weights[link] * squared(receivers.combiners[link, d, r])
    return price


@inline
def _set_beams(turns: Turns, carrier: int, price: float) -> None:
    uplink, receivers, users = turns.uplink, turns.receivers, turns.shape.users
    (size, own), antennas, width = link_sizes(turns), turns.beams.shape[2], lanes(turns.beams)
    for k in range(users):
        link = carrier * users + k
        for d in range(own):
            uplink.table[AMPLITUDE, k * own + d] = math.sqrt(receivers.weights[link] / price)
            for m in range(0, antennas, width):
                combined = zeros(turns.channel)
                for r in range(size):
                    row = load(turns.channel, (link * size + r, m))
                    combined = fma(row, receivers.combiners[link, d, r], combined)
                store(uplink.channel, (k * own + d, m), combined)
    set_rates(uplink, users * own, DOUBLE)
    for k in range(users):
        link = carrier * users + k
        for d in range(own):
            for m in range(0, antennas, width):
                beam = zeros(turns.beams)
                for j in range(d + 1):
                    row = load(uplink.filters, (k * own + j, m))
                    beam = fma(row, receivers.roots[link, d, j], beam)
                store(
                    turns.beams, (link * own + d, m), conj(beam) * uplink.table[AMPLITUDE, k * own]
                )


@inner
def update_precoder(turns: Turns) -> float:
    """W ∝ (Cᴴ · loads · C + μI)⁻¹ Cᴴ · targets on each carrier, at full power. Returns the rate."""
    price = _power_price(turns)
    for carrier in range(turns.shape.carriers):
        _set_beams(turns, carrier, price)
    return rate_at_full_power(turns)


@inner
def split_gradient(turns: Turns) -> None:
    """From `by_received` to `by_beams` and `by_channel`."""
    users, (size, own) = turns.shape.users, link_sizes(turns)
    rows, streams = users * size, users * own
    for f in range(turns.shape.carriers):
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            for i in range(streams):
                slope = zeros(turns.beams)
                for row in range(f * rows, (f + 1) * rows):
                    slope = fma(
                        load(turns.channel, (row, m)), get(turns.by_received, row, i), slope
                    )
                store(turns.by_beams, (f * streams + i, m), slope)
            for row in range(f * rows, (f + 1) * rows):
                slope = zeros(turns.beams)
                for i in range(streams):
                    beam = load(turns.beams, (f * streams + i, m))
                    slope = fma(beam, get(turns.by_received, row, i), slope)
                store(turns.by_channel, (row, m), slope)
