"""The work that grows with N: from phases to the users' channels, and gradients back."""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import (
    abs2,
    everywhere,
    fma,
    lanes,
    load,
    padded,
    real,
    sqrt,
    store,
    total,
    totals,
    zeros,
)
from bitjoule.compiled.vectors import get, phasor, put, squared
from bitjoule.fields import Array
from bitjoule.ris.model import amplitude

BLOCK = 4  # antennas handled at once, so that their sums stay in registers
_amplitude = inline(amplitude)


class Surface(NamedTuple):
    """One sample's links as planar rows along N, each scaled to suit single precision."""

    incident: Array  # (M, 2, N), or (K·M, 2, N) for a cascade
    reflected: Array  # (K, 2, N)
    direct: Array  # (K, 2, M)
    scale: Array  # (K,): what was divided out of each user's path
    response: Array  # (3, 2, N): the rows below
    loss: Array  # (floor, steepness, offset) of the amplitude law


COEFFICIENT, _SLOPE, _PULL = range(3)  # φ, dφ/dθ, and t with df = 2 Re Σ t dφ
IDEAL = np.array([1.0, 1.0, 0.0])


def new_surface(
    users: int, elements: int, antennas: int, paths: int, dtype: Any = float, loss: Array = IDEAL
) -> Surface:
    length, antennas = padded(elements), padded(antennas, BLOCK)
    return Surface(
        np.zeros((paths * antennas, 2, length), dtype),
        np.zeros((users, 2, length), dtype),
        np.zeros((users, 2, antennas)),
        np.zeros(users),
        np.zeros((3, 2, length), dtype),
        loss.copy(),
    )


@inline
def first_row(surface: Surface, user: int) -> int:
    """Where a user's rows of `incident` start."""
    antennas = surface.direct.shape[2]
    return user * antennas if len(surface.incident) > antennas else 0


@inner
def pack(surface: Surface, incident: Array, reflected: Array, direct: Array, reach: Array) -> None:
    """Load a sample of `Links`. `reach` gets each user's SNR if all its paths added up."""
    paths, elements, antennas = incident.shape
    largest = 1e-300
    for k in range(len(direct)):
        row = first_row(surface, k)
        if k < paths:
            largest = 1e-300
            for n in range(elements):
                for m in range(antennas):
                    largest = max(largest, squared(incident[k, n, m]))
            shrink = 1 / math.sqrt(largest)
            for n in range(elements):
                for m in range(antennas):
                    put(surface.incident, row + m, n, incident[k, n, m] * shrink)
        strongest = 1e-300
        for n in range(elements):
            strongest = max(strongest, squared(reflected[k, n]))
        shrink = 1 / math.sqrt(strongest)
        for n in range(elements):
            put(surface.reflected, k, n, reflected[k, n] * shrink)
        surface.scale[k] = math.sqrt(largest) * math.sqrt(strongest)
        aligned, around = 0.0, 0.0
        for n in range(0, surface.incident.shape[2], lanes(surface.incident)):
            arriving = abs2(zeros(surface.incident))
            for m in range(antennas):
                arriving += abs2(load(surface.incident, (row + m, n)))
            aligned += total(sqrt(arriving * abs2(load(surface.reflected, (k, n)))))
        for m in range(antennas):
            put(surface.direct, k, m, direct[k, m])
            around += squared(direct[k, m])
        amplitude = aligned * surface.scale[k] + math.sqrt(around)
        reach[k] = amplitude * amplitude


@inner
def set_phases(surface: Surface, rows: Array) -> None:
    """φ = β(θ) exp(jθ) and its derivative."""
    response = surface.response
    for n in range(0, response.shape[2], lanes(rows)):
        coefficient = phasor(load(rows, (POINT, n)))
        store(response, (COEFFICIENT, n), coefficient)
        store(response, (_SLOPE, n), coefficient * 1j)
    floor, steepness, offset = surface.loss[0], surface.loss[1], surface.loss[2]
    if floor < 1:
        back = complex(math.cos(offset), -math.sin(offset))
        for n in range(response.shape[2]):
            unit = get(response, COEFFICIENT, n)
            shifted = unit * back
            lift = max(0.5 + 0.5 * shifted.imag, 1e-12)
            rise = _amplitude(lift, floor, steepness) - floor
            slope = 0.5 * rise * steepness / lift * shifted.real
            put(response, COEFFICIENT, n, unit * (rise + floor))
            put(response, _SLOPE, n, unit * complex(slope, rise + floor))


@inner
def form_channel(surface: Surface, users: Array, channel: Array) -> None:
    """channel[i] = direct[k] + Σ_n reflected[k, n] φ_n incident[n], for k = users[i]."""
    incident, response = surface.incident, surface.response
    for m in range(0, surface.direct.shape[2], BLOCK):
        for i in range(len(users)):
            k = users[i]
            row = first_row(surface, k) + m
            a = b = c = d = zeros(incident)
            for n in range(0, incident.shape[2], lanes(incident)):
                path = load(surface.reflected, (k, n)) * load(response, (COEFFICIENT, n))
                a = fma(path, load(incident, (row, n)), a)
                b = fma(path, load(incident, (row + 1, n)), b)
                c = fma(path, load(incident, (row + 2, n)), c)
                d = fma(path, load(incident, (row + 3, n)), d)
            around = load(surface.direct, (k, m))
            store(channel, (i, m), fma(totals(a, b, c, d), surface.scale[k], around))


@inner
def pull_back(surface: Surface, users: Array, by_channel: Array, rows: Array) -> None:
    """The phases' gradient and scale, given df = 2 Re Σ by_channel[i, m] · d channel[i, m]."""
    incident, response = surface.incident, surface.response
    length, width = incident.shape[2], lanes(incident)
    for n in range(0, length, width):
        store(response, (_PULL, n), 0.0)
    for m in range(0, surface.direct.shape[2], BLOCK):
        for i in range(len(users)):
            k = users[i]
            row, scale = first_row(surface, k) + m, surface.scale[k]
            a, b = get(by_channel, i, m) * scale, get(by_channel, i, m + 1) * scale
            c, d = get(by_channel, i, m + 2) * scale, get(by_channel, i, m + 3) * scale
            for n in range(0, length, width):
                back = fma(load(incident, (row, n)), a, load(incident, (row + 1, n)) * b)
                back = fma(load(incident, (row + 2, n)), c, back)
                back = fma(load(incident, (row + 3, n)), d, back)
                pull = load(response, (_PULL, n))
                store(response, (_PULL, n), fma(load(surface.reflected, (k, n)), back, pull))
    # Alone, θ_n sees a cosine of height 2|t_n|, so 1 / 2|t_n| is its inverse curvature.
    sizes = zeros(rows)
    for n in range(0, length, width):
        pull = load(response, (_PULL, n))
        store(rows, (GRADIENT, n), real(pull * load(response, (_SLOPE, n))) * 2.0)
        store(rows, (SCALE, n), sqrt(abs2(pull)))
        sizes += load(rows, (SCALE, n))
    floor = fma(everywhere(sizes), 0.2 / max(length, 1), 1e-12)
    for n in range(0, length, width):
        store(rows, (SCALE, n), 0.5 / (load(rows, (SCALE, n)) + floor))


@inline
def hold_phases(surface: Surface, rows: Array) -> None:
    for n in range(0, surface.response.shape[2], lanes(rows)):
        store(rows, (GRADIENT, n), 0.0)


@inline
def change_element(surface: Surface, users: Array, channel: Array, n: int, value: complex) -> None:
    """Give element n another coefficient, and update the channel to match."""
    change = value - get(surface.response, COEFFICIENT, n)
    put(surface.response, COEFFICIENT, n, value)
    for i in range(len(users)):
        k = users[i]
        path, row = get(surface.reflected, k, n) * change * surface.scale[k], first_row(surface, k)
        for m in range(surface.direct.shape[2]):
            put(channel, i, m, get(channel, i, m) + path * get(surface.incident, row + m, n))


@inline
def hear(channel: Array, beams: Array, received: Array) -> None:
    """received[k, i] = Σ_m channel[k, m] · beams[i, m]."""
    for k in range(len(channel)):
        for i in range(len(beams)):
            heard = zeros(channel)
            for m in range(0, channel.shape[2], lanes(channel)):
                heard = fma(load(channel, (k, m)), load(beams, (i, m)), heard)
            put(received, k, i, total(heard))
