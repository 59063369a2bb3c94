"""Where every setting is allowed: climb on."""

from bitjoule.compiled.control import Control
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import UNRIVALLED, LbfgsState
from bitjoule.ris.methods.dual import streams
from bitjoule.ris.methods.dual.model import HELD, SERVED, Model
from bitjoule.ris.methods.dual.reduced import climb
from bitjoule.ris.methods.dual.stages import (
    FINISHING_ROUNDS,
    REFINING_ROUNDS,
    REFINING_STEPS,
    ROUGH_STEPS,
)
from bitjoule.ris.methods.dual.stages.rough import rough
from bitjoule.ris.methods.dual.starts import Plan, Search
from bitjoule.ris.methods.dual.stopping import SAME
from bitjoule.ris.problem import Problem


def new(problem: Problem) -> None:
    return None


@inline
def uncertainty(model: Model) -> float:
    return 0.02 if model.has_multipliers or model.is_flat else 0.004


@inner
def refine(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    plan: Plan,
    extra: None,
) -> float:
    rounds = REFINING_ROUNDS
    if not model.has_multipliers:
        steps, rival = min(plan.steps, ROUGH_STEPS + REFINING_STEPS), search.values[0] + SAME
        return climb(model, lbfgs, control, steps, 1.7e-4, rounds, rival)[0]
    value = rough(model, lbfgs, control, search, plan)  # which gives them a first guess
    if value < search.values[0] - 0.1:  # the rest of a climb rarely gains 10%
        return value
    steps = min(plan.steps, REFINING_STEPS)
    return climb(model, lbfgs, control, steps, 6e-4, rounds, UNRIVALLED)[0]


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
    steps, rounds = plan.steps, FINISHING_ROUNDS
    fine = tol
    if not model.has_multipliers and tol <= plan.tol:  # keeping streams apart narrows the ridge
        streams.gather(model.streams, lbfgs.rows)
        fine /= max(model.counts[SERVED] * model.counts[SERVED], 1)
    value, converged = climb(model, lbfgs, control, steps, fine, rounds, UNRIVALLED)
    if model.is_flat and tol <= plan.tol:
        value, _ = climb(model, lbfgs, control, steps, 2e-3 * tol, rounds, UNRIVALLED)
    # An active surface's budget is met through its amplitudes, which holding would fix.
    polishes = model.has_multipliers and not model.limits_surface
    if polishes and tol <= plan.tol:  # without the surface's rounding, they settle fully
        model.numbers[HELD] = 1
        value, _ = climb(model, lbfgs, control, steps, 1e-3 * tol, rounds, UNRIVALLED)
        model.numbers[HELD] = 0
    return value, converged
