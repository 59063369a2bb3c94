"""L-BFGS on the phases, with zero forcing and the best powers at every step.

A unit of user k's SNR costs [(C Cᴴ)⁻¹]_kk. The dual uplink's MMSE receivers tend to zero forcing as
its amplitudes d grow, so its kernels give the beams, the costs d_k² E_kk and their gradient. The
powers are optimal, so their own change adds nothing to that.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, row_of, stopped, uniform
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState, ascent
from bitjoule.compiled.vectors import get, squared
from bitjoule.core.method import Status
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import Paths, form_channel, new_paths, pack
from bitjoule.ris.kernels.phases import AmplitudeLaw, pull_back, set_phases
from bitjoule.ris.kernels.uplink import (
    AMPLITUDE,
    ERROR,
    EXACT,
    SLOPE,
    Uplink,
    differentiate,
    new_uplink,
    set_rates,
)
from bitjoule.ris.methods.dual.annealing import States, annealing, round_phases
from bitjoule.ris.methods.zf.allocation import (
    FIXED_DRAW,
    INFEASIBLE,
    LOG_LEVEL,
    PER_WATT,
    Allocation,
    Goal,
    allocate,
)
from bitjoule.ris.model import Links, Shape

_CONVERGED, _BUDGET = int(Status.CONVERGED), int(Status.BUDGET)
_UPLINK_AMPLITUDE = 1e10  # over the noise, which then leaves no trace in double precision
_SILENT = 1e-200  # a channel of less power is no channel
_SWEEPS, _HEAT = 32, 0.3  # of the annealing


class Model(NamedTuple):
    paths: Paths
    law: AmplitudeLaw
    uplink: Uplink
    allocation: Allocation
    users: Array  # their numbers
    weights: Array  # the sample's own; the allocation's are 0 for a user without a channel
    floors: Array


class Effort(NamedTuple):
    starts: int
    steps: int
    tol: float


class Samples(NamedTuple):
    floors: Array  # (1 or S, K): SNRs
    draws: Array  # (1 or S, 2): the watts that a unit of power draws, and the fixed watts
    seeds: Array  # (S,), which become the states of their generators
    phases: Array  # (S, N): the first start, and then the answer
    precoder: Array  # (S, M, K)
    status: Array


def new_model(
    shape: Shape, elements: int, path_count: int, law: AmplitudeLaw, goal: Goal, budget: float
) -> Model:
    users = shape.users
    return Model(
        paths=new_paths(users, elements, shape.antennas, path_count),
        law=law,
        uplink=new_uplink(users, shape.antennas),
        allocation=Allocation(int(goal), budget, np.zeros(3), *np.zeros((4, users))),
        users=np.arange(users),
        weights=np.zeros(users),
        floors=np.zeros(users),
    )


@inner
def _price_channel(model: Model) -> tuple[float, float]:
    """`allocate`, for the channel as it stands."""
    uplink, users = model.uplink, model.allocation
    for k in range(len(model.users)):
        gain = 0.0
        for m in range(uplink.channel.shape[2]):
            gain += squared(get(uplink.channel, k, m))
        heard = gain > _SILENT
        uplink.table[AMPLITUDE, k] = _UPLINK_AMPLITUDE / math.sqrt(gain) if heard else 1.0
        users.weights[k] = model.weights[k] if heard else 0.0
        users.floors[k] = model.floors[k] if heard else 0.0
    set_rates(uplink, len(model.users), EXACT)
    for k in range(len(model.users)):
        amplitude = uplink.table[AMPLITUDE, k]
        users.costs[k] = amplitude * amplitude * uplink.table[ERROR, k]
    return allocate(users)


@inline
def _value_of_channel(model: Model, rows: Array) -> float:
    return _price_channel(model)[0]


@inner
def log_value(model: Model, rows: Array) -> float:
    set_phases(model.paths, model.law, rows)
    form_channel(model.paths, model.users, model.uplink.channel)
    value, price = _price_channel(model)
    for k in range(len(model.users)):
        model.uplink.table[SLOPE, k] = price * model.allocation.costs[k] * model.allocation.snr[k]
    differentiate(model.uplink, len(model.users))
    pull_back(model.paths, model.users, model.uplink.by_channel, rows)
    return value


_climb = ascent(log_value)
_anneal = annealing(_value_of_channel)


@inline
def _settle(model: Model, states: States, rows: Array, control: Control, random: Array) -> float:
    """From POINT to the elements' states. Returns the log of the value there."""
    channel = model.uplink.channel
    round_phases(model.paths, states, rows[POINT], 0.0)
    form_channel(model.paths, model.users, channel)
    _anneal(model, model.users, channel, states, rows, control, random, _SWEEPS, _HEAT)
    form_channel(model.paths, model.users, channel)
    return _value_of_channel(model, rows)


@inline
def _keep(model: Model, rows: Array, samples: Samples, s: int) -> None:
    """W = Cᴴ (C Cᴴ)⁻¹ diag(√snr), for the channel that was last priced."""
    for k in range(len(model.users)):
        length = model.uplink.table[AMPLITUDE, k] * math.sqrt(model.allocation.snr[k])
        for m in range(samples.precoder.shape[1]):
            samples.precoder[s, m, k] = get(model.uplink.filters, k, m).conjugate() * length
    for n in range(samples.phases.shape[1]):
        samples.phases[s, n] = rows[POINT, n]


@inner
def load_sample(model: Model, links: Links, samples: Samples, s: int) -> None:
    pack(model.paths, links, s, model.weights)
    for k in range(len(model.users)):
        model.weights[k] = row_of(links.weights, s)[k]
        model.floors[k] = row_of(samples.floors, s)[k]
    model.allocation.numbers[PER_WATT] = row_of(samples.draws, s)[0]
    model.allocation.numbers[FIXED_DRAW] = row_of(samples.draws, s)[1]
    model.allocation.numbers[LOG_LEVEL] = 0.0


@entry
def search(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    relaxed: Control,
    effort: Effort,
    states: States | None,
    links: Links,
    samples: Samples,
) -> None:
    """The best of some starts. `relaxed` takes the climbs' steps, and `control` their results."""
    rows = lbfgs.rows
    for s in range(len(samples.status)):
        begin(control, s)
        load_sample(model, links, samples, s)
        best, random = -math.inf, samples.seeds[s : s + 1]
        for start in range(effort.starts):
            for n in range(samples.phases.shape[1]):
                rows[POINT, n] = 2 * math.pi * uniform(random) if start else samples.phases[s, n]
            leaps = log_value(model, rows) <= INFEASIBLE
            value, converged = _climb(model, lbfgs, relaxed, effort.steps, effort.tol, UNRIVALLED)
            if leaps and value > INFEASIBLE:  # the leap has misled it about the curvature
                value, converged = _climb(
                    model, lbfgs, relaxed, effort.steps, effort.tol, UNRIVALLED
                )
            if states is None:
                value = log_value(model, rows)
            else:
                value = _settle(model, states, rows, control, random)
                record(control, math.exp(value))
            if value > best or not start:
                best, samples.status[s] = value, _CONVERGED if converged else _BUDGET
                _keep(model, rows, samples, s)
            if stopped(control):
                return
