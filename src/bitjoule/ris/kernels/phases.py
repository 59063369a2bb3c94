"""Passive elements: φ = β(θ) exp(jθ), with the phases θ at the start of a point."""

import math
from typing import NamedTuple

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import abs2, everywhere, fma, lanes, load, real, sqrt, store, zeros
from bitjoule.compiled.vectors import get, phasor, put
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import COEFFICIENT, DERIVATIVE, PULL, Paths, gather_pull
from bitjoule.ris.model import amplitude

_amplitude = inline(amplitude)


class AmplitudeLaw(NamedTuple):
    min_amplitude: float
    steepness: float
    phase_offset: float


IDEAL = AmplitudeLaw(1.0, 1.0, 0.0)


@inner
def set_phases(paths: Paths, law: AmplitudeLaw, rows: Array) -> None:
    """φ and its derivative."""
    response, (floor, steepness, offset) = paths.response, law
    for n in range(0, response.shape[2], lanes(rows)):
        coefficient = phasor(load(rows, (POINT, n)))
        store(response, (COEFFICIENT, n), coefficient)
        store(response, (DERIVATIVE, n), coefficient * 1j)
    if floor < 1:
        back = complex(math.cos(offset), -math.sin(offset))
        for n in range(response.shape[2]):
            unit = get(response, COEFFICIENT, n)
            shifted = unit * back
            lift = max(0.5 + 0.5 * shifted.imag, 1e-12)
            rise = _amplitude(lift, floor, steepness) - floor
            slope = 0.5 * rise * steepness / lift * shifted.real
            put(response, COEFFICIENT, n, unit * (rise + floor))
            put(response, DERIVATIVE, n, unit * complex(slope, rise + floor))


@inline
def invert_heights(rows: Array, length: int) -> None:
    """Alone, an angle sees a cosine of height 2·SCALE. Replace that by its inverse curvature."""
    heights = zeros(rows)
    for n in range(0, length, lanes(rows)):
        heights += load(rows, (SCALE, n))
    floor = fma(everywhere(heights), 0.2 / max(length, 1), 1e-12)
    for n in range(0, length, lanes(rows)):
        store(rows, (SCALE, n), 0.5 / (load(rows, (SCALE, n)) + floor))


@inner
def pull_back(paths: Paths, chosen: Array, by_channel: Array, rows: Array) -> None:
    """The phases' gradient and scale, given df = 2 Re Σ by_channel[i, m] · d channel[i, m]."""
    gather_pull(paths, chosen, by_channel, 1)
    response = paths.response
    for n in range(0, response.shape[2], lanes(rows)):
        pull = load(response, (PULL, n))
        store(rows, (GRADIENT, n), real(pull * load(response, (DERIVATIVE, n))) * 2.0)
        store(rows, (SCALE, n), sqrt(abs2(pull)))
    invert_heights(rows, response.shape[2])


@inline
def hold(rows: Array, length: int) -> None:
    """Keep the first numbers of a point where they are."""
    for n in range(0, length, lanes(rows)):
        store(rows, (GRADIENT, n), 0.0)
