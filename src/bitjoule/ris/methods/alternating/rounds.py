"""The two classical methods that take turns between precoder and phases."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import abs2, conj, fma, lanes, load, padded, store, total, zeros
from bitjoule.compiled.vectors import combine, copy_row, dot, get, put, squared
from bitjoule.core.method import Status
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import (
    COEFFICIENT,
    FIRST_INCIDENT,
    WHOLE_PATH,
    Paths,
    change_element,
    form_channel,
    new_paths,
    pack,
    receive,
)
from bitjoule.ris.kernels.phases import IDEAL, pull_back, set_phases
from bitjoule.ris.kernels.uplink import AMPLITUDE, Uplink, new_uplink, set_rates
from bitjoule.ris.model import Links

_BASE, _OLD_GRADIENT, _DIRECTION, _LAST_PHASES = range(3, 7)
_WEIGHT, _UNWANTED, _LOAD = range(3)
_CONVERGED, _BUDGET, _DIVERGED = map(int, (Status.CONVERGED, Status.BUDGET, Status.DIVERGED))
_MOST_IDLE = 1000  # every plain round gains, unless the SNR is so high that rounding swamps it


class Schedule(NamedTuple):
    iterations: int
    precoder_steps: int
    phase_steps: int  # with none, the phases take their closed form
    tol: float
    extrapolate: bool


class Turns(NamedTuple):
    paths: Paths
    streams: Paths  # the same surface behind the precoder: its "antennas" are the K streams
    uplink: Uplink
    users: Array
    beams: Array  # (K, 2, M): Wᵀ
    last_beams: Array  # those of the round before
    received: Array  # (K, 2, K): C·W
    by_received: Array
    table: Array  # (3, K): weights; noise plus interference; the MSE weight times |receiver|²
    target: Array  # (K,): the MSE weight times the receiver
    rows: Array


def new_turns(users: int, elements: int, antennas: int, matrices: int) -> Turns:
    paths = new_paths(users, elements, antennas, matrices)
    streams = new_paths(users, elements, users, matrices)
    return Turns(
        paths,
        streams._replace(reflected=paths.reflected, scale=paths.scale, response=paths.response),
        new_uplink(users, antennas),
        np.arange(users),
        np.zeros_like(paths.direct),
        np.zeros_like(paths.direct),
        np.zeros_like(streams.direct),
        np.zeros_like(streams.direct),
        np.zeros((3, users)),
        np.zeros(users, complex),
        np.zeros((7, padded(elements))),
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
def _rate_at_full_power(turns: Turns) -> float:
    norm = 1e-300
    for k in range(len(turns.users)):
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            norm += total(abs2(load(turns.beams, (k, m))))
    for k in range(len(turns.users)):
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            store(turns.beams, (k, m), load(turns.beams, (k, m)) * (1 / math.sqrt(norm)))
    receive(turns.uplink.channel, turns.beams, turns.received)
    return _rate(turns)


@inner
def _update_precoder(turns: Turns) -> float:
    """W ∝ (Cᴴ diag(load) C + Σload · I)⁻¹ Cᴴ diag(target), at full power. Returns the new rate."""
    uplink, users, loads = turns.uplink, len(turns.users), 1e-300
    for k in range(users):
        loads += turns.table[_LOAD, k]
    for k in range(users):
        uplink.table[AMPLITUDE, k] = math.sqrt(turns.table[_LOAD, k] / loads)
    set_rates(uplink, users)
    for k in range(users):
        amplitude = uplink.table[AMPLITUDE, k]
        factor = turns.target[k] * (
            1 / (amplitude * math.sqrt(loads)) if amplitude > 1e-60 else 0.0
        )
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            store(turns.beams, (k, m), conj(load(uplink.filters, (k, m))) * factor)
    return _rate_at_full_power(turns)


@inner
def _fix_precoder(turns: Turns) -> None:
    """Fold W into the links, so that phase steps cost N·K² whatever M is."""
    paths, streams = turns.paths, turns.streams
    receive(paths.direct, turns.beams, streams.direct)
    for path in range(len(paths.incident) // paths.direct.shape[2]):
        row = paths.place[FIRST_INCIDENT, path]
        for i in range(len(turns.users)):
            for n in range(0, paths.incident.shape[2], lanes(paths.incident)):
                through = zeros(paths.incident)
                for m in range(paths.direct.shape[2]):
                    through = fma(
                        load(paths.incident, (row + m, n)), get(turns.beams, i, m), through
                    )
                store(streams.incident, (streams.place[FIRST_INCIDENT, path] + i, n), through)


@inner
def _sweep_elements(turns: Turns, elements: int) -> None:
    """Give each element in turn the phase that minimises the weighted MSE."""
    streams, users = turns.streams, turns.users
    for n in range(elements):
        old, pull = get(streams.response, COEFFICIENT, n), 0j
        for k in range(len(users)):
            path, row = (
                get(streams.reflected, k, n) * streams.scale[WHOLE_PATH, k],
                streams.place[FIRST_INCIDENT, k],
            )
            for i in range(len(users)):
                own = path * get(streams.incident, row + i, n)
                wish = (own * old - get(turns.received, k, i)) * turns.table[_LOAD, k]
                pull += (wish + turns.target[k] if i == k else wish) * own.conjugate()
        size = math.sqrt(squared(pull))
        if size > 0:
            change_element(streams, users, turns.received, n, pull * (1 / size))
            turn = pull * old.conjugate()
            turns.rows[POINT, n] += math.atan2(turn.imag, turn.real)
    _rate(turns)


@inline
def _rate_at_point(turns: Turns) -> float:
    set_phases(turns.streams, IDEAL, turns.rows)
    form_channel(turns.streams, turns.users, turns.received)
    return _rate(turns)


@inline
def _differentiate(turns: Turns, rate: float) -> None:
    """The log of the rate, by C·W."""
    for k in range(len(turns.users)):
        everything = turns.table[_UNWANTED, k] + squared(get(turns.received, k, k))
        for i in range(len(turns.users)):
            factor = turns.table[_WEIGHT, k] / everything if i == k else -turns.table[_LOAD, k]
            put(turns.by_received, k, i, get(turns.received, k, i).conjugate() * (factor / rate))


@inner
def _gain_in_sight(turns: Turns, rate: float) -> float:
    """The squared gradient of the log of the rate over its curvature: 0 at a stationary point.

    A round's own gain cannot tell: at high SNR it is tiny, however far there is to go.
    """
    users, channel, by_channel = len(turns.users), turns.uplink.channel, turns.uplink.by_channel
    _differentiate(turns, rate)
    length, radial = 0.0, 0.0
    for i in range(users):
        for m in range(0, channel.shape[2], lanes(channel)):
            by_beam = by_row = zeros(channel)
            for k in range(users):
                by_beam = fma(load(channel, (k, m)), get(turns.by_received, k, i), by_beam)
                by_row = fma(load(turns.beams, (k, m)), get(turns.by_received, i, k), by_row)
            store(by_channel, (i, m), by_row)
            length += total(abs2(by_beam))
            radial += total(by_beam * load(turns.beams, (i, m))).real
    gain = (length - radial * radial) / radial  # along the sphere ‖W‖ = 1
    pull_back(turns.paths, turns.users, by_channel, turns.rows)
    for n in range(turns.rows.shape[1]):
        gain += 0.5 * turns.rows[GRADIENT, n] * turns.rows[GRADIENT, n] * turns.rows[SCALE, n]
    return gain


@inner
def _extrapolate(turns: Turns, momentum: float) -> float:
    """Go on by `momentum` times the last round's move. Returns the rate there."""
    rows = turns.rows
    for n in range(0, rows.shape[1], lanes(rows)):
        phases = load(rows, (POINT, n))
        store(rows, (POINT, n), fma(phases - load(rows, (_LAST_PHASES, n)), momentum, phases))
        store(rows, (_LAST_PHASES, n), phases)
    for k in range(len(turns.users)):
        for m in range(0, turns.beams.shape[2], lanes(turns.beams)):
            beam = load(turns.beams, (k, m))
            store(turns.beams, (k, m), fma(beam - load(turns.last_beams, (k, m)), momentum, beam))
            store(turns.last_beams, (k, m), beam)
    set_phases(turns.paths, IDEAL, rows)
    form_channel(turns.paths, turns.users, turns.uplink.channel)
    return _rate_at_full_power(turns)


@inner
def _conjugate_gradient(turns: Turns, control: Control, steps: int, tol: float) -> None:
    """Riemannian Polak–Ribière with Armijo steps. In angles, transport is the identity."""
    rows, rate, length = turns.rows, _rate_at_point(turns), 0.0
    for step in range(steps):
        _differentiate(turns, rate)
        pull_back(turns.streams, turns.users, turns.by_received, rows)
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
    pack(turns.paths, links, s, turns.table[_LOAD])
    for n in range(phases.shape[1]):
        turns.rows[POINT, n] = phases[s, n]
    set_phases(turns.paths, IDEAL, turns.rows)
    form_channel(turns.paths, turns.users, turns.uplink.channel)
    for k in range(len(turns.users)):
        turns.table[_WEIGHT, k] = row_of(links.weights, s)[k]
        turns.target[k] = turns.table[_LOAD, k] = 1.0 if turns.table[_WEIGHT, k] > 0 else 0.0
    return _update_precoder(turns)


@inline
def _round(turns: Turns, control: Control, schedule: Schedule, elements: int, rate: float) -> float:
    """The phases for this precoder, then the precoder for those phases."""
    if elements:
        _fix_precoder(turns)
        if schedule.phase_steps:
            _conjugate_gradient(turns, control, schedule.phase_steps, schedule.tol)
        else:
            _sweep_elements(turns, elements)
        form_channel(turns.paths, turns.users, turns.uplink.channel)
    for _ in range(schedule.precoder_steps):
        before, rate = rate, _update_precoder(turns)
        if not rate - before > schedule.tol * rate or stopped(control):
            break
    return rate


@inline
def _keep(turns: Turns, precoder: Array, phases: Array) -> None:
    for k in range(len(turns.users)):
        for m in range(len(precoder)):
            precoder[m, k] = get(turns.beams, k, m)
    for n in range(len(phases)):
        phases[n] = turns.rows[POINT, n]


@entry
def alternate(
    turns: Turns,
    control: Control,
    schedule: Schedule,
    links: Links,
    precoder: Array,
    phases: Array,
    status: Array,
) -> None:
    """From `phases` to a stationary point, with Nesterov's momentum, restarted after a loss."""
    for s in range(len(phases)):
        begin(control, s)
        best = rate = _start(turns, links, phases, s)
        _keep(turns, precoder[s], phases[s])
        record(control, rate)
        status[s] = _BUDGET if rate > 0 else _CONVERGED
        streak = idle = 0  # rounds since the last loss, and since the last gain
        for _ in range(schedule.iterations):
            if status[s] != _BUDGET or stopped(control):
                break
            last = rate
            rate = _extrapolate(turns, streak / (streak + 3) if schedule.extrapolate else 0.0)
            rate = _round(turns, control, schedule, phases.shape[1], rate)
            streak = streak + 1 if rate > last else 0
            idle = 0 if rate > best else idle + 1
            if rate > best:
                best = rate
                _keep(turns, precoder[s], phases[s])
            record(control, rate)
            settled = max(rate - last, best - rate) <= schedule.tol * rate
            if settled and _gain_in_sight(turns, rate) <= schedule.tol:
                status[s] = _CONVERGED
            elif idle > _MOST_IDLE:
                status[s] = _DIVERGED
