"""First vectors for the served streams: on each carrier, the strongest modes that differ most."""

import math

from bitjoule.compiled.control import uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.compiled.simd import abs2, conj, fma, lanes, load, store, total, zeros
from bitjoule.compiled.vectors import squared
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.model import ROWS, SERVED, WINS, Model
from bitjoule.ris.methods.dual.streams.vectors import FAINT, first_row, user_of, vector_at

_AFTER_A_WIN = 0.2  # what is left of the claim of a user who has had one more carrier
_TAKEN = 0.97  # of a chosen direction; the rest still guides those streams
_TAKEN_FROM_OWN = 1 - 1e-6  # or the rest of a strong mode would hide the user's weak ones


@inline
def _overlap(rest: Array, row: int, direction: Array) -> complex:
    product = zeros(rest)
    for m in range(0, rest.shape[2], lanes(rest)):
        product = fma(load(rest, (row, m)), conj(load(direction, (0, m))), product)
    return total(product)


@inline
def _strength(rest: Array, first: int, count: int) -> float:
    strength = abs2(zeros(rest))
    for row in range(first, first + count):
        for m in range(0, rest.shape[2], lanes(rest)):
            strength += abs2(load(rest, (row, m)))
    return total(strength)


@inner
def _strongest_mode(rest: Array, first: int, count: int, direction: Array, random: Array) -> None:
    """The leading right singular vector of some rows, roughly, by the power method."""
    for m in range(0, rest.shape[2], lanes(rest)):
        store(direction, (0, m), 0.0)
    for step in range(4):
        for m in range(0, rest.shape[2], lanes(rest)):
            store(direction, (1, m), 0.0)
        for row in range(first, first + count):
            factor = _overlap(rest, row, direction).conjugate() if step else uniform(random) + 0j
            for m in range(0, rest.shape[2], lanes(rest)):
                store(direction, (1, m), fma(load(rest, (row, m)), factor, load(direction, (1, m))))
        shrink = 1 / math.sqrt(_strength(direction, 1, 1) + 1e-300)
        for m in range(0, rest.shape[2], lanes(rest)):
            store(direction, (0, m), load(direction, (1, m)) * shrink)


@inline
def _set_vector(model: Model, rows: Array, f: int, i: int, amplitude: float) -> None:
    streams, at, first = model.streams, vector_at(model, f, i), first_row(model, f, i)
    if streams.parts == 1:
        rows[POINT, at] = amplitude
        return
    norm = 1e-300
    for r in range(streams.shape.user_antennas):
        norm += squared(_overlap(streams.by_channel, first + r, streams.direction))
    for r in range(streams.shape.user_antennas):
        entry = _overlap(streams.by_channel, first + r, streams.direction) * (
            amplitude / math.sqrt(norm)
        )
        rows[POINT, at + 2 * r], rows[POINT, at + 2 * r + 1] = entry.real, -entry.imag


@inner
def seed(model: Model, rows: Array) -> None:
    """After the channel has been formed. `by_channel` holds what the chosen streams leave of it."""
    streams, count, random = model.streams, model.counts[SERVED], model.random
    carriers, _, receiving, _, antennas = streams.shape
    rest, direction, waiting = streams.by_channel, streams.direction, streams.uplinks.table[0, 0]
    on_each = model.counts[ROWS] // carriers
    for row in range(model.counts[ROWS]):
        for m in range(0, rest.shape[2], lanes(rest)):
            store(rest, (row, m), load(streams.channel, (row, m)))
    for i in range(count):
        model.users[WINS, user_of(model, i)] = 0
    for f in range(carriers):
        fewest = math.inf
        for i in range(count):
            fewest = min(fewest, model.users[WINS, user_of(model, i)])
        for i in range(count):
            u = abs(rows[POINT, model.first_slot + model.served[i]])
            # Weak users that must be served have to win some of the carriers.
            fair = uniform(random) / (_strength(rest, first_row(model, f, i), receiving) + 1e-300)
            fair *= _AFTER_A_WIN ** min(model.users[WINS, user_of(model, i)] - fewest, 50.0)
            waiting[i] = u * u * (fair if model.needy[model.served[i]] else 1.0)
        for turn in range(count):
            chosen, best = 0, -1.0
            for i in range(count):
                claim = waiting[i] * _strength(rest, first_row(model, f, i), receiving)
                if waiting[i] >= 0 and claim > best:
                    chosen, best = i, claim
            waiting[chosen] = -1.0
            model.users[WINS, user_of(model, chosen)] += turn < antennas
            _strongest_mode(rest, first_row(model, f, chosen), receiving, direction, random)
            u = rows[POINT, model.first_slot + model.served[chosen]]
            _set_vector(
                model, rows, f, chosen, FAINT * u if turn >= antennas and carriers > 1 else u
            )
            for row in range(f * on_each, (f + 1) * on_each):
                own = 0 <= row - first_row(model, f, chosen) < receiving
                factor = -(_TAKEN_FROM_OWN if own else _TAKEN) * _overlap(rest, row, direction)
                for m in range(0, rest.shape[2], lanes(rest)):
                    store(
                        rest, (row, m), fma(load(direction, (0, m)), factor, load(rest, (row, m)))
                    )
