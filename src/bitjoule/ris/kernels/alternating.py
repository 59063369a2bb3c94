"""The two classical methods that take turns between precoder and phases."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT
from bitjoule.compiled.simd import abs2, conj, fma, lanes, load, padded, store, total, zeros
from bitjoule.compiled.vectors import combine, copy_row, dot, get, put, squared
from bitjoule.fields import Array
from bitjoule.ris.kernels.surface import (
    COEFFICIENT,
    Surface,
    change_element,
    first_row,
    form_channel,
    hear,
    new_surface,
    pack,
    pull_back,
    set_phases,
)
from bitjoule.ris.kernels.uplink import AMPLITUDE, Uplink, new_uplink, weighted_rate
from bitjoule.ris.model import Links

_BASE, _OLD_GRADIENT, _DIRECTION = range(3, 6)
_WEIGHT, _UNWANTED, _LOAD = range(3)


class Turns(NamedTuple):
    surface: Surface
    streams: Surface  # the same surface behind the precoder: its "antennas" are the K streams
    uplink: Uplink
    users: Array
    beams: Array  # (K, 2, M): Wᵀ
    received: Array  # (K, 2, K): C·W
    by_received: Array
    table: Array  # (3, K): weights; noise plus interference; the MSE weight times |receiver|²
    target: Array  # (K,): the MSE weight times the receiver
    rows: Array


def new_turns(users: int, elements: int, antennas: int, paths: int) -> Turns:
    surface, streams = (
        new_surface(users, elements, antennas, paths),
        new_surface(users, elements, users, paths),
    )
    return Turns(
        surface,
        streams._replace(
            reflected=surface.reflected, scale=surface.scale, response=surface.response
        ),
        new_uplink(users, antennas),
        np.arange(users),
        np.zeros_like(surface.direct),
        np.zeros_like(streams.direct),
        np.zeros_like(streams.direct),
        np.zeros((3, users)),
        np.zeros(users, complex),
        np.zeros((6, padded(elements))),
    )


@inner
def _rate(turns: Turns) -> float:
    """The weighted rate of `received`, with the MMSE receivers and weights that go with it."""
    table, rate = turns.table, 0.0
    for k in range(len(turns.users)):
        unwanted, own = 1.0, get(turns.received, k, k)
        for i in range(len(turns.users)):
            unwanted += squared(get(turns.received, k, i)) if i != k else 0.0
        ratio = squared(own) / unwanted
        table[_UNWANTED, k] = unwanted
        table[_LOAD, k] = table[_WEIGHT, k] * ratio / (unwanted + squared(own))
        turns.target[k] = own * (table[_WEIGHT, k] / unwanted)
        rate += table[_WEIGHT, k] * math.log1p(ratio)
    return rate


@inner
def _update_precoder(turns: Turns) -> float:
    """W ∝ (Cᴴ diag(load) C + Σload · I)⁻¹ Cᴴ diag(target), at full power. Returns the new rate."""
    uplink, users, loads, norm = turns.uplink, len(turns.users), 1e-300, 1e-300
    for k in range(users):
        loads += turns.table[_LOAD, k]
    for k in range(users):
        uplink.table[AMPLITUDE, k] = math.sqrt(turns.table[_LOAD, k] / loads)
    weighted_rate(uplink, users)
    for k in range(users):
        amplitude = uplink.table[AMPLITUDE, k]
        factor = turns.target[k] * (
            1 / (amplitude * math.sqrt(loads)) if amplitude > 1e-60 else 0.0
        )
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            store(turns.beams, (k, m), conj(load(uplink.filters, (k, m))) * factor)
            norm += total(abs2(load(turns.beams, (k, m))))
    for k in range(users):
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            store(turns.beams, (k, m), load(turns.beams, (k, m)) * (1 / math.sqrt(norm)))
    hear(uplink.channel, turns.beams, turns.received)
    return _rate(turns)


@inner
def _fix_precoder(turns: Turns) -> None:
    """Fold W into the links, so that phase steps cost N·K² whatever M is."""
    surface, streams = turns.surface, turns.streams
    hear(surface.direct, turns.beams, streams.direct)
    for path in range(len(surface.incident) // surface.direct.shape[2]):
        row = first_row(surface, path)
        for i in range(len(turns.users)):
            for n in range(0, surface.incident.shape[2], lanes(surface.incident)):
                through = zeros(surface.incident)
                for m in range(surface.direct.shape[2]):
                    through = fma(
                        load(surface.incident, (row + m, n)), get(turns.beams, i, m), through
                    )
                store(streams.incident, (first_row(streams, path) + i, n), through)


@inner
def _sweep_elements(turns: Turns, elements: int) -> None:
    """Give each element in turn the phase that minimises the weighted MSE."""
    streams, users = turns.streams, turns.users
    for n in range(elements):
        old, pull = get(streams.response, COEFFICIENT, n), 0j
        for k in range(len(users)):
            path, row = get(streams.reflected, k, n) * streams.scale[k], first_row(streams, k)
            for i in range(len(users)):
                own = path * get(streams.incident, row + i, n)
                wish = (own * old - get(turns.received, k, i)) * turns.table[_LOAD, k]
                pull += (wish + turns.target[k] if i == k else wish) * own.conjugate()
        size = math.sqrt(squared(pull))
        if size > 0:
            change_element(streams, users, turns.received, n, pull * (1 / size))
    _rate(turns)


@inline
def _rate_at_point(turns: Turns) -> float:
    set_phases(turns.streams, turns.rows)
    form_channel(turns.streams, turns.users, turns.received)
    return _rate(turns)


@inline
def _gradient(turns: Turns, rate: float) -> None:
    """Of the log of the rate, on the product of circles."""
    for k in range(len(turns.users)):
        everything = turns.table[_UNWANTED, k] + squared(get(turns.received, k, k))
        for i in range(len(turns.users)):
            factor = turns.table[_WEIGHT, k] / everything if i == k else -turns.table[_LOAD, k]
            put(turns.by_received, k, i, get(turns.received, k, i).conjugate() * (factor / rate))
    pull_back(turns.streams, turns.users, turns.by_received, turns.rows)


@inner
def _conjugate_gradient(turns: Turns, control: Control, steps: int, tol: float) -> None:
    """Riemannian Polak–Ribière with Armijo steps. In angles, transport is the identity."""
    rows, rate, length = turns.rows, _rate_at_point(turns), 0.0
    for step in range(steps):
        _gradient(turns, rate)
        slope, beta = dot(rows, GRADIENT, GRADIENT), 0.0
        if not slope > 0 or stopped(control):
            return
        if step:
            beta = (slope - dot(rows, GRADIENT, _OLD_GRADIENT)) / dot(
                rows, _OLD_GRADIENT, _OLD_GRADIENT
            )
        if beta > 0 and slope + beta * dot(rows, GRADIENT, _DIRECTION) > 0:
            combine(rows, _DIRECTION, GRADIENT, beta, _DIRECTION)
        else:
            copy_row(rows, _DIRECTION, rows, GRADIENT)
        slope = dot(rows, GRADIENT, _DIRECTION)
        copy_row(rows, _OLD_GRADIENT, rows, GRADIENT)
        copy_row(rows, _BASE, rows, POINT)
        length, gain = 2 * length if step else 1 / math.sqrt(dot(rows, GRADIENT, GRADIENT)), 0.0
        for _ in range(30):
            combine(rows, POINT, _BASE, length, _DIRECTION)
            gain = _rate_at_point(turns) / rate - 1
            if gain >= 0.3 * length * slope:
                break
            length *= max(0.1, 0.5 * length * slope / (length * slope - gain))
        else:
            copy_row(rows, POINT, rows, _BASE)
            _rate_at_point(turns)
            return
        rate *= 1 + gain
        if gain < 1e-2 * tol:
            return


@inline
def _start(turns: Turns, links: Links, phases: Array, s: int) -> float:
    """Regularised zero forcing at the given phases."""
    pack(
        turns.surface,
        row_of(links.incident, s),
        row_of(links.reflected, s),
        row_of(links.direct, s),
        turns.table[_LOAD],
    )
    for n in range(phases.shape[1]):
        turns.rows[POINT, n] = phases[s, n]
    set_phases(turns.surface, turns.rows)
    form_channel(turns.surface, turns.users, turns.uplink.channel)
    for k in range(len(turns.users)):
        turns.table[_WEIGHT, k] = row_of(links.weights, s)[k]
        turns.target[k] = turns.table[_LOAD, k] = 1.0 if turns.table[_WEIGHT, k] > 0 else 0.0
    return _update_precoder(turns)


@entry
def alternate(
    turns: Turns,
    control: Control,
    links: Links,
    precoder: Array,
    phases: Array,
    coefficients: Array,
    converged: Array,
    iterations: int,
    precoder_steps: int,
    phase_steps: int,
    tol: float,
) -> None:
    """Fill `precoder` and `coefficients`. With no `phase_steps`, phases take their closed form."""
    elements = phases.shape[1]
    for s in range(len(phases)):
        begin(control, s)
        rate, best = _start(turns, links, phases, s), -1.0
        for _ in range(iterations + 1):
            last = rate
            if rate > best:  # at extreme SNR rounding can undo a step
                best = rate
                for k in range(len(turns.users)):
                    for m in range(precoder.shape[1]):
                        precoder[s, m, k] = get(turns.beams, k, m)
                for n in range(elements):
                    coefficients[s, n] = get(turns.surface.response, COEFFICIENT, n)
            record(control, rate)
            if converged[s] or stopped(control):
                break
            if elements and rate > 0:
                _fix_precoder(turns)
                if phase_steps:
                    _conjugate_gradient(turns, control, phase_steps, tol)
                else:
                    _sweep_elements(turns, elements)
                form_channel(turns.surface, turns.users, turns.uplink.channel)
            for _ in range(precoder_steps):
                before, rate = rate, _update_precoder(turns)
                if not rate - before > 0.1 * tol * rate or stopped(control):
                    break
            converged[s] = not rate - last > tol * rate
