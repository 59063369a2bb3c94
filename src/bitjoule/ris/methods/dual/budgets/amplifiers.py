"""An active surface's budget beside the antennas': on each carrier Λ = diag + price·Gᴴ|Φ|²G = L Lᴴ.

The surface's own noise takes from the level, and adds to what each stream's vector costs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled import simd
from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.compiled.simd import abs2, conj, fma, lanes, real, store, total, zeros
from bitjoule.compiled.vectors import get, put
from bitjoule.fields import Array
from bitjoule.ris.design import Design
from bitjoule.ris.kernels.paths import INCIDENT, WHOLE_PATH
from bitjoule.ris.kernels.uplink import Uplink
from bitjoule.ris.methods.dual.budgets import cholesky, prices
from bitjoule.ris.methods.dual.budgets.prices import WATTS, Prices
from bitjoule.ris.methods.dual.elements.active import BY_GAIN, GAIN
from bitjoule.ris.methods.dual.model import SERVED, Model
from bitjoule.ris.methods.dual.streams.vectors import add_gradient, entry_at, first_row, vector_at
from bitjoule.ris.problem import Problem
from bitjoule.ris.surfaces.active import even_amplitude

LIMITS_SURFACE = True
reset, update = prices.reset, prices.update
_NEAR = 0.02
_UNIT_GAIN, _NOISE, _GAINS = range(3)  # the even gain; surface_noise / unit_power; Σ|φ|²


class Amplifiers(NamedTuple):
    prices: Prices
    given: Array  # (1 or S, 2): the first two of `numbers`
    numbers: Array
    factor: cholesky.Factor
    beam: Array  # (1, 2, M)
    arriving: Array  # (N,): each element's input, but for a factor
    combined: Array  # (1, 2, N): v·ris_user


def new(problem: Problem, at: int, dtype: Any) -> Amplifiers:
    noise = problem.stacked("surface_noise") / np.maximum(problem.unit_power(), 1e-300)
    antennas, length = problem.antennas, simd.padded(problem.elements)
    return Amplifiers(
        prices.new_prices(problem, at),
        given=np.stack(np.broadcast_arrays(even_amplitude(problem)[:, 0] ** 2, noise), 1),
        numbers=np.zeros(3),
        factor=cholesky.new(problem),
        beam=np.zeros((1, 2, antennas)),
        arriving=np.zeros(length, dtype),
        combined=np.zeros((1, 2, length), dtype),
    )


def refilled(design: Design) -> Array:
    """The coefficients, scaled so that the surface fills its budget as the antennas do theirs.

    The search leaves the two a little apart. Where they are far apart, one has power to spare.
    """
    *antennas, surface = design.problem.budgets
    fullest = np.zeros(len(design))
    for budget in antennas:
        shares = budget.used(design) / np.maximum(budget.spare(design), 1e-300)
        fullest = np.maximum(fullest, shares.max(1))
    fullest = np.where(abs(fullest - 1) < _NEAR, fullest, 1)[:, None]
    share = (surface.used(design) / fullest + surface.idle(design)) / surface.scale(design)
    factor = np.where(share > 1 - _NEAR, np.maximum(share, 1e-300) ** -0.5, 1)
    return design.problem.hardware.nearest(design.problem, design.coefficients * factor)


@inline
def load(model: Model, s: int) -> None:
    prices.load(model, s)
    for i in range(2):
        model.budgets.numbers[i] = row_of(model.budgets.given, s)[i]


@inline
def _surface_price(model: Model, rows: Array, spent: float) -> float:
    priced = model.budgets.prices
    return (
        prices.spending_price(model, rows) / spent + rows[POINT, priced.at + len(priced.spans) - 1]
    )


@inline
def _carrier_gain(model: Model, f: int) -> float:
    """From the packed incident rows and gains to the true ones."""
    shape = model.streams.shape
    scale = model.paths.scale[INCIDENT, f * shape.users * shape.user_antennas]
    return scale * scale * model.budgets.numbers[_UNIT_GAIN]


@inline
def _idle_watts(model: Model) -> float:
    """What the surface's own noise takes from its budget, for a gain of 1 in one element."""
    numbers = model.budgets.numbers
    return model.streams.shape.carriers * numbers[_NOISE] * numbers[_UNIT_GAIN]


@inner
def prepare(model: Model, rows: Array, spent: float) -> float:
    level, price = prices.price_antennas(model, rows, spent), _surface_price(model, rows, spent)
    table, gains = model.elements.table, zeros(model.elements.table)
    for n in range(0, table.shape[1], lanes(table)):
        gains += simd.load(table, (GAIN, n))
        store(model.budgets.arriving, n, 0.0)
    model.budgets.numbers[_GAINS] = total(gains)
    for f in range(model.streams.shape.carriers):
        cholesky.factorise(model, f, price * _carrier_gain(model, f))
    return level - price * _idle_watts(model) * total(gains)


@inline
def _noise_scale(model: Model, row: int) -> float:
    """From a packed reflected row to the amplitude of the surface's noise there."""
    scale = model.paths.scale
    return math.sqrt(model.budgets.numbers[_NOISE]) * scale[WHOLE_PATH, row] / scale[INCIDENT, row]


@inner
def added_noise(model: Model, rows: Array, f: int, i: int) -> float:
    """Σ_n |φ_n|² · |(v·ris_user)_n|² · surface_noise / noise. Leaves that vector in `combined`."""
    reflected, combined = model.paths.reflected, model.budgets.combined
    for r in range(model.streams.shape.user_antennas):
        row = model.rows[first_row(model, f, i) + r]
        entry = entry_at(model, rows, vector_at(model, f, i), r) * _noise_scale(model, row)
        for n in range(0, reflected.shape[2], lanes(reflected)):
            part = simd.load(reflected, (row, n)) * entry
            store(combined, (0, n), part + simd.load(combined, (0, n)) if r else part)
    noise = abs2(zeros(reflected))
    for n in range(0, reflected.shape[2], lanes(reflected)):
        noise = fma(
            abs2(simd.load(combined, (0, n))), simd.load(model.elements.table, (GAIN, n)), noise
        )
    return total(noise)


@inline
def whiten(model: Model, f: int, channel: Array, i: int) -> None:
    cholesky.over_adjoint(model, f, channel, i)


@inner
def unwhiten(model: Model, f: int, uplink: Uplink, count: int) -> None:
    """d merit = −Re Σ_ab S_ab dΛ_ab, where S_ab sums (white row · L⁻¹)_a · (its derivative)_b."""
    state, incident, gain = model.budgets, model.paths.incident, _carrier_gain(model, f)
    beam, by_channel, first = state.beam, uplink.by_channel, f * model.paths.direct.shape[2]
    antennas = model.streams.shape.antennas
    for i in range(count):
        for a in range(antennas):
            put(beam, 0, a, get(uplink.channel, i, a))
            put(by_channel, i, a, get(by_channel, i, a).conjugate())
        cholesky.over_factor(model, f, beam, 0)
        cholesky.over_factor(model, f, by_channel, i)
        for a in range(antennas):
            put(by_channel, i, a, get(by_channel, i, a).conjugate())
            state.prices.antennas[WATTS, a] += (get(beam, 0, a) * get(by_channel, i, a)).real
        for n in range(0, incident.shape[2], lanes(incident)):
            forth = back = zeros(incident)
            for a in range(antennas):
                path = simd.load(incident, (first + a, n))
                forth = fma(path, get(beam, 0, a).conjugate(), forth)
                back = fma(path, get(by_channel, i, a) * gain, back)
            store(state.arriving, n, simd.load(state.arriving, n) + real(conj(forth) * back))


@inline
def _pull_noise(model: Model, rows: Array, f: int, i: int, factor: float) -> None:
    """Add `factor` times the gradient of `added_noise`."""
    table, reflected, combined = model.elements.table, model.paths.reflected, model.budgets.combined
    added_noise(model, rows, f, i)
    for n in range(0, table.shape[1], lanes(table)):
        by_gain = fma(abs2(simd.load(combined, (0, n))), factor, simd.load(table, (BY_GAIN, n)))
        store(table, (BY_GAIN, n), by_gain)
    for r in range(model.streams.shape.user_antennas):
        row, product = model.rows[first_row(model, f, i) + r], zeros(reflected)
        for n in range(0, table.shape[1], lanes(table)):
            weighted = simd.load(combined, (0, n)) * simd.load(table, (GAIN, n))
            product = fma(weighted, conj(simd.load(reflected, (row, n))), product)
        gradient = total(product) * (2 * factor * _noise_scale(model, row))
        add_gradient(model, rows, vector_at(model, f, i), r, gradient)


@inner
def backward(
    model: Model, rows: Array, spent: float, elasticity: float, norm: float, level: float
) -> float:
    state, table = model.budgets, model.elements.table
    price, idle, output = _surface_price(model, rows, spent), _idle_watts(model), zeros(table)
    for n in range(0, table.shape[1], lanes(table)):
        arriving = simd.load(state.arriving, n)
        output = fma(arriving, simd.load(table, (GAIN, n)), output)
        store(table, (BY_GAIN, n), (arriving + idle * elasticity / level) * -price)
    for f in range(model.streams.shape.carriers):
        for i in range(model.counts[SERVED]):
            _pull_noise(model, rows, f, i, -elasticity / norm)
    factor = level / elasticity
    sent = factor * total(output) + idle * state.numbers[_GAINS]
    return prices.measure_use(model, rows, factor, sent, spent) / factor
