"""The phases' turn: one element at a time in closed form, or by conjugate gradient."""

import math

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT
from bitjoule.compiled.simd import fma, lanes, load, store, zeros
from bitjoule.compiled.vectors import combine, copy_row, dot, get, squared
from bitjoule.ris.kernels.paths import (
    COEFFICIENT,
    FIRST_INCIDENT,
    WHOLE_PATH,
    change_element,
    form_channel,
)
from bitjoule.ris.kernels.phases import IDEAL, pull_back, set_phases
from bitjoule.ris.methods.alternating.precoder import receive_on_carriers
from bitjoule.ris.methods.alternating.receivers import differentiate, update_receivers
from bitjoule.ris.methods.alternating.turns import BASE, DIRECTION, OLD_GRADIENT, Turns, link_sizes

_ARMIJO = 0.3
_MOST_BACKTRACKS = 30


@inner
def fix_precoder(turns: Turns) -> None:
    """Fold W into the links, so that the cost of phase steps does not grow with M."""
    paths, streams, (size, own) = turns.paths, turns.streams, link_sizes(turns)
    receive_on_carriers(turns, paths.direct, streams.direct)
    antennas, count = paths.direct.shape[2], turns.shape.users * own
    sharing = len(turns.rows) * antennas // len(paths.incident)
    for row in range(0, len(turns.rows), sharing):
        source, target = paths.place[FIRST_INCIDENT, row], streams.place[FIRST_INCIDENT, row]
        first_beam = row // (turns.shape.users * size) * count
        for i in range(count):
            for n in range(0, paths.incident.shape[2], lanes(paths.incident)):
                through = zeros(paths.incident)
                for m in range(antennas):
                    weight = get(turns.beams, first_beam + i, m)
                    through = fma(load(paths.incident, (source + m, n)), weight, through)
                store(streams.incident, (target + i, n), through)


@inline
def _pull_on_element(turns: Turns, link: int, first: int, n: int) -> complex:
    """p, where a link's weighted MSE is a constant less 2 Re(conj(φ_n) · p)."""
    streams, (size, own) = turns.streams, link_sizes(turns)
    old, pull = get(streams.response, COEFFICIENT, n), 0j
    for row in range(link * size, (link + 1) * size):
        here, wish = streams.place[FIRST_INCIDENT, row], 0j
        for d in range(own):
            wish += turns.targets[row, d] * get(streams.incident, here + first + d, n).conjugate()
        for r in range(size):
            other, overlap = link * size + r, 0j
            there = streams.place[FIRST_INCIDENT, other]
            path = get(streams.reflected, other, n) * streams.scale[WHOLE_PATH, other] * old
            for i in range(turns.shape.users * own):
                rest = get(turns.received, other, i) - path * get(streams.incident, there + i, n)
                overlap += rest * get(streams.incident, here + i, n).conjugate()
            wish -= turns.loads[row, r] * overlap
        pull += wish * get(streams.reflected, row, n).conjugate() * streams.scale[WHOLE_PATH, row]
    return pull


@inner
def sweep_elements(turns: Turns, elements: int) -> None:
    """Give each element in turn the phase that minimises the weighted MSE."""
    users, own = turns.shape.users, link_sizes(turns)[1]
    for n in range(elements):
        old, pull = get(turns.streams.response, COEFFICIENT, n), 0j
        for carrier in range(turns.shape.carriers):
            for k in range(users):
                pull += _pull_on_element(turns, carrier * users + k, k * own, n)
        size = math.sqrt(squared(pull))
        if size > 0:
            change_element(turns.streams, turns.rows, turns.received, n, pull * (1 / size))
            turn = pull * old.conjugate()
            turns.phases[POINT, n] += math.atan2(turn.imag, turn.real)
    update_receivers(turns)


@inline
def _rate_at_point(turns: Turns) -> float:
    set_phases(turns.streams, IDEAL, turns.phases)
    form_channel(turns.streams, turns.rows, turns.received)
    return update_receivers(turns)


@inner
def conjugate_gradient(turns: Turns, control: Control, steps: int, tol: float) -> None:
    """Riemannian Polak–Ribière with Armijo steps. In angles, transport is the identity."""
    rows, rate, length = turns.phases, _rate_at_point(turns), 0.0
    for step in range(steps):
        differentiate(turns, rate)
        pull_back(turns.streams, turns.rows, turns.by_received, rows)
        steepest, beta = dot(rows, GRADIENT, GRADIENT), 0.0
        if not steepest > 0 or stopped(control):
            return
        if step:
            change = steepest - dot(rows, GRADIENT, OLD_GRADIENT)
            beta = change / dot(rows, OLD_GRADIENT, OLD_GRADIENT)
        if beta > 0 and steepest + beta * dot(rows, GRADIENT, DIRECTION) > 0:
            combine(rows, DIRECTION, GRADIENT, beta, DIRECTION)
        else:
            copy_row(rows, DIRECTION, rows, GRADIENT)
        slope, gain = dot(rows, GRADIENT, DIRECTION), 0.0
        copy_row(rows, OLD_GRADIENT, rows, GRADIENT)
        copy_row(rows, BASE, rows, POINT)
        length = 2 * length if step else 1 / math.sqrt(steepest)
        for _ in range(_MOST_BACKTRACKS):
            combine(rows, POINT, BASE, length, DIRECTION)
            gain = _rate_at_point(turns) / rate - 1
            if gain >= _ARMIJO * length * slope:
                break
            length *= max(0.1, 0.5 * length * slope / (length * slope - gain))
        else:
            copy_row(rows, POINT, rows, BASE)
            _rate_at_point(turns)
            return
        rate *= 1 + gain
        if gain < 1e-2 * tol:
            return
