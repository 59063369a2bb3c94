"""Active elements, in units of the even amplitude: φ = largest · `share_of`(backoff) · exp(jθ)."""

from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled import simd
from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import abs2, fma, lanes, real, sqrt, store
from bitjoule.compiled.vectors import phasor
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import COEFFICIENT, PULL, gather_pull
from bitjoule.ris.kernels.phases import invert_heights
from bitjoule.ris.methods.dual.elements import diagonal
from bitjoule.ris.methods.dual.level import spent_power, tau_for
from bitjoule.ris.methods.dual.model import Model, nothing, served_rows
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem
from bitjoule.ris.surfaces.active import even_amplitude, largest_amplitude

places, begin = diagonal.places, nothing
# |φ|²; the merit's derivative by that, through the budgets; |φ|; its log's derivative by backoff.
GAIN, BY_GAIN, _AMPLITUDE, _LOG_SLOPE = range(4)
IS_FLAT = True


class Active(NamedTuple):
    size: int
    largests: Array  # (1 or S, 1)
    largest: Array  # (1,): this sample's
    table: Array  # (4, N): the rows above


def new(problem: Problem, dtype: Any) -> Active:
    largests = largest_amplitude(np, problem) / even_amplitude(problem)
    table = np.zeros((4, simd.padded(problem.elements)), dtype)
    return Active(problem.elements, largests, np.zeros(1), table)


def laid_out(problem: Problem, links: Links) -> Links:
    return links._replace(reflected=links.reflected * even_amplitude(problem)[..., None])


@inline
def load(model: Model, s: int) -> None:
    model.elements.largest[0] = row_of(model.elements.largests, s)[0]


@inner
def forward(model: Model, rows: Array) -> None:
    active, response = model.elements, model.paths.response
    length, table = response.shape[2], active.table
    for n in range(active.size):
        table[_AMPLITUDE, n], table[_LOG_SLOPE, n] = spent_power(
            active.largest[0], rows[POINT, length + n]
        )
    for n in range(0, length, lanes(rows)):
        amplitude = simd.load(table, (_AMPLITUDE, n))
        store(response, (COEFFICIENT, n), phasor(simd.load(rows, (POINT, n))) * amplitude)
        store(table, (GAIN, n), amplitude * amplitude)


@inner
def backward(model: Model, rows: Array) -> None:
    table, response = model.elements.table, model.paths.response
    gather_pull(model.paths, served_rows(model), model.by_channel, 1)
    length = response.shape[2]
    for n in range(0, length, lanes(rows)):
        pull = simd.load(response, (PULL, n)) * simd.load(response, (COEFFICIENT, n))
        cost = simd.load(table, (GAIN, n)) * simd.load(table, (BY_GAIN, n))
        store(rows, (GRADIENT, n), real(pull * 2j))
        store(
            rows,
            (GRADIENT, length + n),
            (real(pull) + cost) * simd.load(table, (_LOG_SLOPE, n)) * 2.0,
        )
        store(rows, (SCALE, n), sqrt(abs2(pull)))
        store(rows, (SCALE, length + n), sqrt(fma(cost, cost, abs2(pull))))
    invert_heights(rows, 2 * length)


@inline
def shake(model: Model, rows: Array, reach: float) -> None:
    """The amplitudes start even again: which ones are low follows from the users served."""
    active, length = model.elements, model.paths.response.shape[2]
    diagonal.shake_section(rows, 0, active.size, model.random, reach)
    for n in range(active.size):
        rows[POINT, length + n] = tau_for(active.largest[0], 1.0)
