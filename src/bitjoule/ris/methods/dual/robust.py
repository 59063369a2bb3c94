"""The mean rate over sampled channel errors, and its maximisation over precoder and phases.

Errors break uplink-downlink duality, so here the precoder is a variable. A point is (θ, V, τ)
and W = √spent · V / ‖V‖. User k hears stream i as C_k w_i + Σ_kind spread[kind, k] · (z_kind w_i).
A beam of zero has no gradient, so only the users that a start serves are counted, in their order.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, row_of
from bitjoule.compiled.jit import Kernel, entry, inline, inner, view
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE, UNRIVALLED, LbfgsState, ascent
from bitjoule.compiled.simd import (
    DOUBLES,
    abs2,
    aligned_zeros,
    conj,
    fma,
    lanes,
    load,
    padded,
    store,
    total,
    zeros,
)
from bitjoule.compiled.vectors import get, put, squared
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import (
    Paths,
    form_channel,
    pack,
    receive,
)
from bitjoule.ris.kernels.phases import AmplitudeLaw, hold, pull_back, set_phases
from bitjoule.ris.methods.dual.annealing import States, annealing, round_phases
from bitjoule.ris.methods.dual.level import set_level_gradient, spent_power, tau_for
from bitjoule.ris.methods.dual.utilities.ratio import AMPLIFIER, FIXED
from bitjoule.ris.model import Links

_SINR, _BY_SIGNAL = range(2)
_DRAWS_A_LOGARITHM = 8  # a product of eight singles still fits in a double


class Sampled(NamedTuple):
    paths: Paths
    law: AmplitudeLaw
    users: Array  # those served come first
    served: Array  # (1,): their number
    weights: Array
    cost: Array
    phases_fixed: bool
    spread: Array  # (2, K)
    draws: Array  # (2M, 2, D): z of both kinds, planar along the draws
    channel: Array  # (K, 2, M); like the rest, followed by its derivative: df = 2 Re Σ by_x · dx
    by_channel: Array
    beams: Array  # (K, 2, M): Wᵀ
    mean: Array  # (K, 2, K): C·W
    by_mean: Array
    noise: Array  # (2K, 2, D): z·W
    by_noise: Array
    ratios: Array  # (2, D): one user's SINR, and the derivative of its rate by its signal


def new_sampled(
    paths: Paths, law: AmplitudeLaw, antennas: int, draws: int, phases_fixed: bool, dtype: Any
) -> tuple[Sampled, int]:
    """The workspace, and the length of a point. `dtype` is that of the work on each draw."""
    users = len(paths.direct)
    wide = np.zeros((3, *paths.direct.shape))
    square = np.zeros((2, users, 2, users))
    deep = aligned_zeros((2, 2 * users, 2, draws), dtype)
    sampled = Sampled(
        paths,
        law,
        np.arange(users),
        np.full(1, users),
        np.zeros(users),
        np.zeros(2),
        phases_fixed,
        np.zeros((2, users)),
        aligned_zeros((2 * antennas, 2, draws), dtype),
        wide[0],
        wide[1],
        wide[2],
        square[0],
        square[1],
        deep[0],
        deep[1],
        aligned_zeros((2, draws), dtype),
    )
    return sampled, paths.response.shape[2] + padded(2 * users * antennas + 1, DOUBLES)


@view
def _served(model: Sampled) -> Array:
    return model.users[: model.served[0]]


@inline
def _cap(model: Sampled) -> float:
    return 1.0 if model.cost[AMPLIFIER] > 0 else 0.0


@inline
def _place(model: Sampled, stream: int, antenna: int) -> int:
    """Where the real part of V[antenna, stream] is in a point."""
    return model.paths.response.shape[2] + stream * len(model.draws) + 2 * antenna


@inner
def _set_beams(model: Sampled, rows: Array) -> float:
    """Fill in W and z·W. Returns W / V."""
    users, antennas, norm = model.served[0], len(model.draws) // 2, 0.0
    for at in range(_place(model, 0, 0), _place(model, users, 0)):
        norm += rows[POINT, at] * rows[POINT, at]
    ratio = math.sqrt(spent_power(_cap(model), rows[POINT, -1])[0] / norm)
    for i in range(users):
        for m in range(antennas):
            at = _place(model, i, m)
            put(model.beams, i, m, complex(rows[POINT, at], rows[POINT, at + 1]) * ratio)
        for kind in range(2):
            for d in range(0, model.ratios.shape[1], lanes(model.draws)):
                heard = zeros(model.draws)
                for m in range(antennas):
                    heard = fma(
                        load(model.draws, (kind * antennas + m, d)), get(model.beams, i, m), heard
                    )
                store(model.noise, (kind * users + i, d), heard)
                store(model.by_noise, (kind * users + i, d), 0.0)
    return ratio


@inline
def _heard(model: Sampled, k: int, i: int, d: int) -> complex:
    first = fma(load(model.noise, (i, d)), model.spread[0, k], get(model.mean, k, i))
    return fma(load(model.noise, (model.served[0] + i, d)), model.spread[1, k], first)


@inner
def _mean_rate(model: Sampled, rows: Array) -> float:
    """The weighted rate averaged over the draws. Also fills `by_mean` and adds to `by_noise`."""
    users, draws, rate = model.served[0], model.ratios.shape[1], 0.0
    receive(model.channel[:users], model.beams[:users], model.mean)
    for k in range(users):
        share = model.weights[k] / draws
        for d in range(0, draws, lanes(model.noise)):
            signal, unwanted = abs2(_heard(model, k, k, d)), zeros(model.ratios) + 1.0
            for i in range(users):
                if i != k:
                    unwanted += abs2(_heard(model, k, i, d))
            store(model.ratios, (_SINR, d), signal / unwanted)
            store(model.ratios, (_BY_SIGNAL, d), 1.0 / (signal + unwanted))
        for i in range(users):
            pulls = zeros(model.noise)
            for d in range(0, draws, lanes(model.noise)):
                by_power = load(model.ratios, (_BY_SIGNAL, d))
                if i != k:
                    by_power *= load(model.ratios, (_SINR, d)) * -1.0
                pull = conj(_heard(model, k, i, d)) * by_power
                pulls += pull
                for kind in range(2):
                    at, spread = (kind * users + i, d), share * model.spread[kind, k]
                    store(model.by_noise, at, fma(pull, spread, load(model.by_noise, at)))
            put(model.by_mean, k, i, share * total(pulls))
        for first in range(0, draws, _DRAWS_A_LOGARITHM):
            excess = 0.0  # of the product of the 1 + SINR over 1
            for d in range(first, first + _DRAWS_A_LOGARITHM):
                excess += model.ratios[_SINR, d] * (1 + excess)
            rate += share * math.log1p(excess)
    return rate


@inner
def log_value(model: Sampled, rows: Array) -> float:
    users, antennas = model.served[0], len(model.draws) // 2
    if not model.phases_fixed:
        set_phases(model.paths, model.law, rows)
        form_channel(model.paths, _served(model), model.channel)
    ratio = _set_beams(model, rows)
    rate, price, spent = _mean_rate(model, rows), 0.0, 0.0
    if not rate > 0:
        return -math.inf
    for i in range(users):
        for m in range(antennas):
            drawn, by_beam, by_channel = zeros(model.draws), 0j, 0j
            for kind in range(2):
                for d in range(0, model.ratios.shape[1], lanes(model.draws)):
                    drawn = fma(
                        load(model.by_noise, (kind * users + i, d)),
                        load(model.draws, (kind * antennas + m, d)),
                        drawn,
                    )
            for k in range(users):
                by_beam += get(model.by_mean, k, i) * get(model.channel, k, m)
                by_channel += get(model.by_mean, i, k) * get(model.beams, k, m)
            put(model.by_channel, i, m, by_channel * (1 / rate))
            by_beam, at = (by_beam + total(drawn)) * (2 / rate), _place(model, i, m)
            rows[GRADIENT, at], rows[GRADIENT, at + 1] = by_beam.real, -by_beam.imag
            price += (by_beam * get(model.beams, i, m)).real
            spent += squared(get(model.beams, i, m))
    for at in range(_place(model, 0, 0), _place(model, users, 0)):
        rows[GRADIENT, at] = ratio * (rows[GRADIENT, at] - price * ratio * rows[POINT, at] / spent)
        rows[SCALE, at] = 0.2
    if model.phases_fixed:
        hold(rows, model.paths.response.shape[2])
    else:
        pull_back(model.paths, _served(model), model.by_channel, rows)
    amplifier = model.cost[AMPLIFIER] * spent
    consumed = amplifier + model.cost[FIXED]
    slope = spent_power(_cap(model), rows[POINT, -1])[1]
    set_level_gradient(rows, slope, 0.5 * price, amplifier / consumed)
    return math.log(rate / consumed)


_climb, _anneal = ascent(log_value), annealing(_mean_rate)


class Designs(NamedTuple):
    """Starts on entry, and answers on return, with what their objective needs."""

    cost: Array
    spread: Array  # (S, 2, K)
    draws: Array  # (S, 2M, D)
    precoder: Array
    phases: Array
    converged: Array


@inner
def _load(model: Sampled, rows: Array, links: Links, designs: Designs, s: int) -> float:
    """Set up sample s. Returns the power that its start spends."""
    precoder, (antennas, everyone) = designs.precoder[s], designs.precoder.shape[1:]
    pack(model.paths, links, s, model.weights)
    spent, users = 0.0, 0
    for k in range(everyone):
        beam = 0.0
        for m in range(antennas):
            beam += squared(precoder[m, k])
        model.users[users] = k
        spent, users = spent + beam, users + (beam > 0)
    model.served[0] = users
    if not users:
        return 0.0
    for at in range(rows.shape[1]):
        rows[POINT, at] = rows[GRADIENT, at] = 0
    for i in range(users):
        k = model.users[i]
        model.weights[i] = row_of(links.weights, s)[k]
        model.spread[0, i], model.spread[1, i] = designs.spread[s, 0, k], designs.spread[s, 1, k]
        for m in range(antennas):
            at, unit = _place(model, i, m), precoder[m, k] * (1 / math.sqrt(spent))
            rows[POINT, at], rows[POINT, at + 1] = unit.real, unit.imag
    for row in range(2 * antennas):
        for d in range(model.ratios.shape[1]):
            put(model.draws, row, d, designs.draws[s, row, d])
    for n in range(designs.phases.shape[1]):
        rows[POINT, n] = designs.phases[s, n]
    for i in range(len(model.cost)):
        model.cost[i] = row_of(designs.cost, s)[i]
    rows[POINT, -1] = tau_for(_cap(model), spent)
    return spent


@functools.cache
def improving(is_discrete: bool) -> Kernel:
    """Build the climb from each design. Discrete states alternate it with changes of elements."""

    def improve(
        model: Sampled,
        lbfgs: LbfgsState,
        control: Control,
        states: States,
        random: Array,
        links: Links,
        designs: Designs,
        steps: int,
        tol: float,
    ) -> None:
        rows = lbfgs.rows
        for s in range(len(designs.precoder)):
            begin(control, s)
            random[0] = 0
            if not _load(model, rows, links, designs, s) > 0:
                continue
            if is_discrete:
                round_phases(model.paths, states, rows[POINT], 0.0)
                form_channel(model.paths, _served(model), model.channel)
            for turn in range(3 if is_discrete else 1):
                if is_discrete and turn:
                    _anneal(
                        model, _served(model), model.channel, states, rows, control, random, 2, 0.0
                    )
                _, designs.converged[s] = _climb(model, lbfgs, control, steps, tol, UNRIVALLED)
                _set_beams(model, rows)
            for i in range(model.served[0]):
                for m in range(designs.precoder.shape[1]):
                    designs.precoder[s, m, model.users[i]] = get(model.beams, i, m)
            for n in range(designs.phases.shape[1]):
                designs.phases[s, n] = rows[POINT, n]

    return entry(improve)
