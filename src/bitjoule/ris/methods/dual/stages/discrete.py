"""Where passive elements have only some states: round, anneal, and refit the powers."""

import math

from bitjoule.compiled.control import Control, uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.ris.kernels.paths import form_channel
from bitjoule.ris.methods.dual import streams
from bitjoule.ris.methods.dual.annealing import States, annealing, new_states, round_phases
from bitjoule.ris.methods.dual.model import HELD, Model, served_rows
from bitjoule.ris.methods.dual.reduced import climb, merit
from bitjoule.ris.methods.dual.stages import FINISHING_ROUNDS
from bitjoule.ris.methods.dual.stages.estimate import anchor, estimated_merit
from bitjoule.ris.methods.dual.stages.rough import rough
from bitjoule.ris.methods.dual.starts import Plan, Search
from bitjoule.ris.problem import Problem

_TURNS = 6


def new(problem: Problem) -> States:
    levels = problem.levels()
    assert levels is not None
    return new_states(levels, problem.coefficients(levels), problem.elements)


@inline
def _sweeps(plan: Plan, wanted: int) -> int:
    """Small surfaces get more, since theirs are cheap and their optima far apart."""
    return max(wanted, 48 * wanted // plan.elements)


@inline
def uncertainty(model: Model) -> float:
    return 0.02


anneal = annealing(estimated_merit)


@inner
def settle(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    states: States,
    turns: int,
    sweeps: int,
    heat: float,
    tol: float,
) -> tuple[float, bool]:
    """Round POINT under the best of some common rotations, anneal it, and refit the powers."""
    rows, channel = lbfgs.rows, model.channel
    streams.gather(model.streams, rows)
    if not merit(model, rows) > -math.inf:
        return -math.inf, True
    anchor(model)
    chosen, best, best_turn = served_rows(model), -math.inf, 0.0
    for attempt in range(turns + 1):
        turn = best_turn if attempt in (0, turns) else 2 * math.pi * uniform(search.random)
        round_phases(model.paths, states, rows[POINT], turn)
        form_channel(model.paths, chosen, channel)
        value = estimated_merit(model, rows)
        if value > best:
            best, best_turn = value, turn
    anneal(model, chosen, channel, states, rows, control, search.random, sweeps, heat)
    model.numbers[HELD] = 1
    value, converged = climb(model, lbfgs, control, 30, tol, FINISHING_ROUNDS, UNRIVALLED)
    model.numbers[HELD] = 0
    return value, converged or not model.has_multipliers


@inner
def refine(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    plan: Plan,
    extra: States,
) -> float:
    if rough(model, lbfgs, control, search, plan) < search.values[0] - 0.08:
        return -math.inf
    tol = 1e-4 if model.has_multipliers else 1e-6
    return settle(model, lbfgs, control, search, extra, _TURNS, _sweeps(plan, 4), 0.4, tol)[0]


@inner
def finish(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    plan: Plan,
    extra: States,
    tol: float,
) -> tuple[float, bool]:
    """Annealing follows the first order only, so its setting must prove itself."""
    before = -math.inf
    if model.has_multipliers:
        before, _ = settle(model, lbfgs, control, search, extra, 0, 0, 0.0, 1e-7)
        copy_row(search.pool, len(search.pool) - 1, lbfgs.rows, POINT)
    after = settle(model, lbfgs, control, search, extra, 0, _sweeps(plan, 32), 0.2, 1e-6)
    if after[0] < before:
        copy_row(lbfgs.rows, POINT, search.pool, len(search.pool) - 1)
        return before, True
    return after
