"""The default method's later stages when elements have only some states."""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, record, uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, Climber
from bitjoule.ris.kernels.surface import form_channel
from bitjoule.ris.kernels.uplink import weighted_rate
from bitjoule.ris.methods.dual.annealing import States, annealing, round_phases
from bitjoule.ris.methods.dual.race import racing
from bitjoule.ris.methods.dual.reduced import (
    PHASES_FIXED,
    Model,
    climb,
    gather,
    served_users,
    set_amplitudes,
)
from bitjoule.ris.methods.dual.starts import Plan, Search

_TURNS = 6


class Discrete(NamedTuple):
    states: States
    control: Control  # holds the history, which the relaxed climbs must stay out of


@inline
def _rate(model: Model) -> float:
    return weighted_rate(model.uplink, model.served[-1])


_anneal = annealing(_rate)


@inner
def _settle(
    model: Model,
    climber: Climber,
    control: Control,
    search: Search,
    extra: Discrete,
    turns: int,
    sweeps: int,
    heat: float,
) -> float:
    """Round POINT under the best of some common rotations, anneal it, and refit the powers."""
    rows, states, channel = climber.rows, extra.states, model.uplink.channel
    gather(model, rows)
    set_amplitudes(model, rows)
    users, best, best_turn = served_users(model), -math.inf, 0.0
    for attempt in range(turns + 1):
        turn = best_turn if attempt in (0, turns) else 2 * math.pi * uniform(search.random)
        round_phases(model.surface, states, rows[POINT], turn)
        form_channel(model.surface, users, channel)
        value = _rate(model)
        if value > best:
            best, best_turn = value, turn
    _anneal(model, users, channel, states, rows, control, search.random, sweeps, heat)
    model.mode[PHASES_FIXED] = 1
    value, _ = climb(model, climber, control, 30, 1e-6)
    model.mode[PHASES_FIXED] = 0
    record(extra.control, math.exp(value))
    return value


@inline
def _sweeps(plan: Plan, wanted: int) -> int:
    """Small surfaces get more, since theirs are cheap and their optima far apart."""
    return max(wanted, 48 * wanted // plan.elements)


@inline
def _refine(
    model: Model,
    climber: Climber,
    control: Control,
    search: Search,
    plan: Plan,
    extra: Discrete,
    value: float,
) -> float:
    extra.control.cursor[0] = control.cursor[0]
    if search.values[0] == -math.inf:
        extra.control.cursor[1] = 0
    if value < search.values[0] - 0.08:
        return -math.inf
    return _settle(model, climber, control, search, extra, _TURNS, _sweeps(plan, 4), 0.4)


@inline
def _finish(
    model: Model,
    climber: Climber,
    control: Control,
    search: Search,
    plan: Plan,
    extra: Discrete,
    tol: float,
) -> tuple[float, bool]:
    return _settle(model, climber, control, search, extra, 0, _sweeps(plan, 32), 0.2), True


race = racing(_refine, _finish)
