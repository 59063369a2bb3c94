"""Where every setting is allowed: climb on."""

import math

from bitjoule.compiled.control import Control
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.ris.methods.dual import streams
from bitjoule.ris.methods.dual.model import DOUBT, SERVED, Model
from bitjoule.ris.methods.dual.reduced import climb, merit
from bitjoule.ris.methods.dual.stages import (
    FINISHING_ROUNDS,
    REFINING_ROUNDS,
    REFINING_STEPS,
    ROUGH_STEPS,
    SETTLING_ROUNDS,
)
from bitjoule.ris.methods.dual.stages.rough import rough
from bitjoule.ris.methods.dual.stages.settling import creep, polish
from bitjoule.ris.methods.dual.starts import SPARE, Plan, Search
from bitjoule.ris.methods.dual.stopping import SAME
from bitjoule.ris.problem import Problem

_PLAIN_TOL, _REFINING_TOL = 1.7e-4, 6e-4  # without multipliers, and with them
_HOPELESS = 0.1  # the rest of a climb rarely gains this much on its rough value
# A flat surface's last climb is finer, and starts again until it has levelled off.
_FLAT_TOL, _LEVELLED = 2e-3, 100.0  # times the tolerance
_MOST_RESTARTS = 10
_COLLAPSE = 0.2  # settling the multipliers of a finalist never costs this much


def new(problem: Problem) -> None:
    return None


@inline
def uncertainty(model: Model) -> float:
    return 0.02 if model.has_multipliers or model.is_flat else 0.004


@inner
def refine(
    model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan, extra: None
) -> float:
    rival = search.values[0] + SAME
    if not model.has_multipliers:
        steps = min(plan.steps, ROUGH_STEPS + REFINING_STEPS)
        return climb(model, lbfgs, control, steps, _PLAIN_TOL, 0, rival)[0]
    value = rough(model, lbfgs, control, search, plan)  # which gives them a first guess
    if value < search.values[0] - _HOPELESS:
        return value
    steps = min(plan.steps, REFINING_STEPS)
    value, _ = climb(model, lbfgs, control, steps, _REFINING_TOL, REFINING_ROUNDS, UNRIVALLED)
    # Unsettled multipliers flatter a point, and as the leader it would shut out better ones.
    if value > rival and model.numbers[DOUBT] > _REFINING_TOL:
        value, _ = climb(model, lbfgs, control, steps, _REFINING_TOL, SETTLING_ROUNDS, UNRIVALLED)
    return value


@inner
def finish(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    plan: Plan,
    extra: None,
    tol: float,
) -> tuple[float, bool]:
    steps, rounds, is_last = plan.steps, FINISHING_ROUNDS, tol <= plan.tol
    fine, start = tol, -math.inf
    if model.limits_surface:
        streams.gather(model.streams, lbfgs.rows)
        start = merit(model, lbfgs.rows)
        copy_row(search.pool, SPARE, lbfgs.rows, POINT)
    if is_last and not model.has_multipliers:  # keeping streams apart narrows the ridge
        streams.gather(model.streams, lbfgs.rows)
        fine /= max(model.counts[SERVED] * model.counts[SERVED], 1)
    value, converged = climb(model, lbfgs, control, steps, fine, rounds, UNRIVALLED)
    for _ in range(_MOST_RESTARTS if is_last and model.is_flat else 0):
        before = value
        value, _ = climb(model, lbfgs, control, steps, _FLAT_TOL * tol, rounds, UNRIVALLED)
        converged = value - before < _LEVELLED * tol
        if converged or not value > -math.inf:
            break
    # A swing of the prices can switch amplifiers off, and nothing pulls those on again.
    collapsed = value < start - _COLLAPSE
    if collapsed:
        copy_row(lbfgs.rows, POINT, search.pool, SPARE)
    if collapsed or (model.has_multipliers and model.numbers[DOUBT] > tol):
        return creep(model, lbfgs, control, search, plan, tol)
    # An active surface's budget is met through its amplitudes, which holding would fix.
    if is_last and model.has_multipliers and not model.limits_surface:
        value = polish(model, lbfgs, control, plan, tol)
    return value, converged
