"""Where passive elements have only some states: round, anneal, and refit the powers."""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.ris.kernels.paths import form_channel
from bitjoule.ris.methods.dual import streams
from bitjoule.ris.methods.dual.annealing import States, annealing, new_states, round_phases
from bitjoule.ris.methods.dual.model import DOUBT, HELD, Model, served_rows
from bitjoule.ris.methods.dual.reduced import climb, merit
from bitjoule.ris.methods.dual.stages import FINISHING_ROUNDS
from bitjoule.ris.methods.dual.stages.estimate import anchor, estimated_merit
from bitjoule.ris.methods.dual.stages.rough import rough
from bitjoule.ris.methods.dual.starts import SPARE, Plan, Search
from bitjoule.ris.problem import Problem


class _Schedule(NamedTuple):
    turns: int  # common rotations to try before rounding
    sweeps: int
    heat: float
    steps: int  # in each round of fitting the powers


_ROUNDING = _Schedule(turns=0, sweeps=0, heat=0.0, steps=30)
_REFINING = _Schedule(turns=6, sweeps=4, heat=0.4, steps=30)
_FINISHING = _Schedule(turns=0, sweeps=32, heat=0.2, steps=30)
_POLISHING = _Schedule(turns=0, sweeps=0, heat=0.0, steps=1000)
_HOPELESS = 0.08  # a rough continuous value this far behind is not worth rounding
_SMALL_SURFACE = 48  # elements; with fewer, sweeps are cheap and optima far apart
_REFINING_TOL, _FINISHING_TOL, _POLISHING_TOL = 1e-4, 1e-6, 1e-8  # of the fitted powers
_anneal = annealing(estimated_merit)


def new(problem: Problem) -> States:
    levels = problem.levels()
    assert levels is not None
    return new_states(levels, problem.coefficients(levels), problem.elements)


@inline
def uncertainty(model: Model) -> float:
    return 0.02


@inner
def _settle(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    states: States,
    schedule: _Schedule,
    tol: float,
) -> float:
    """Round POINT under the best of some common rotations, anneal it, and refit the powers."""
    rows, channel = lbfgs.rows, model.channel
    turns, sweeps, heat, steps = schedule
    streams.gather(model.streams, rows)
    if not merit(model, rows) > -math.inf:
        return -math.inf
    anchor(model)
    chosen, best, best_turn = served_rows(model), -math.inf, 0.0
    for attempt in range(turns + 1):
        turn = best_turn if attempt in (0, turns) else 2 * math.pi * uniform(search.random)
        round_phases(model.paths, states, rows[POINT], turn)
        form_channel(model.paths, chosen, channel)
        value = estimated_merit(model, rows)
        if value > best:
            best, best_turn = value, turn
    sweeps = max(sweeps, _SMALL_SURFACE * sweeps // states.chosen.shape[1])
    _anneal(model, chosen, channel, states, rows, control, search.random, sweeps, heat)
    model.numbers[HELD] = 1
    value, _ = climb(model, lbfgs, control, steps, tol, FINISHING_ROUNDS, UNRIVALLED)
    model.numbers[HELD] = 0
    return value


@inline
def _keep_better(lbfgs: LbfgsState, search: Search, spare: float, value: float) -> float:
    """Of the points in SPARE and in POINT, which have these values."""
    if value >= spare:
        return value
    copy_row(lbfgs.rows, POINT, search.pool, SPARE)
    return spare


@inner
def refine(
    model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan, extra: States
) -> float:
    tol, rounded = _REFINING_TOL if model.has_multipliers else _FINISHING_TOL, -math.inf
    if search.values[0] == -math.inf:  # the first start, plainly rounded, is the one to beat
        copy_row(search.pool, 0, lbfgs.rows, POINT)
        rounded = _settle(model, lbfgs, control, search, extra, _ROUNDING, tol)
        copy_row(search.pool, SPARE, lbfgs.rows, POINT)
        copy_row(lbfgs.rows, POINT, search.pool, 0)
    if rough(model, lbfgs, control, search, plan) < search.values[0] - _HOPELESS:
        return -math.inf
    value = _settle(model, lbfgs, control, search, extra, _REFINING, tol)
    return _keep_better(lbfgs, search, rounded, value)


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
    """Annealing follows an estimate, so its setting must prove itself."""
    before = _settle(model, lbfgs, control, search, extra, _ROUNDING, _FINISHING_TOL)
    copy_row(search.pool, SPARE, lbfgs.rows, POINT)
    after = _settle(model, lbfgs, control, search, extra, _FINISHING, _FINISHING_TOL)
    value = _keep_better(lbfgs, search, before, after)
    if not (model.has_multipliers and tol <= plan.tol):
        return value, True
    value = _settle(model, lbfgs, control, search, extra, _POLISHING, _POLISHING_TOL)
    return value, model.numbers[DOUBT] <= tol
