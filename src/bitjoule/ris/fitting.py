"""Scaling a precoder to the budgets."""

from bitjoule.core.design import Tensor
from bitjoule.ris.design import Design

_TINY = 1e-300


def room(design: Design) -> Tensor:
    """(S,): the most by which the precoder's power can be multiplied; inf without a budget."""
    xp, factor = design.xp, design.xp.full(len(design), design.xp.inf)
    for budget in design.problem.budgets:
        spare, used = xp.maximum(budget.spare(design), 0), budget.used(design)
        factors = xp.where(used > _TINY, spare / xp.maximum(used, _TINY), xp.inf)
        factor = xp.minimum(factor, factors.min(-1))
    return factor


def scaled(design: Design, factor: Tensor) -> Design:
    """With the precoder's power times `factor`, or as it is where that is infinite."""
    root = design.xp.sqrt(design.xp.where(factor < design.xp.inf, factor, 1))
    return design.with_precoder((design.precoder.T * root).T)


def _silenced(design: Design) -> Design:
    """Without the antennas that may send nothing."""
    if design.problem.has_one_budget():
        return design
    beams = design.beams * design.problem.live_antennas(design.xp)[:, None, :, None]
    return design.with_precoder(beams.reshape(design.precoder.shape))


def within_budgets(design: Design) -> Design:
    design = _silenced(design)
    return scaled(design, design.xp.minimum(room(design), 1))


def at_the_budgets(design: Design) -> Design:
    design = _silenced(design)
    return scaled(design, room(design))
