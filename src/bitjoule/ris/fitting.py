"""Scaling a precoder to the budgets."""

from bitjoule.core.design import Tensor
from bitjoule.ris.constraints.budget import AntennaBudget
from bitjoule.ris.design import Design

_TINY = 1e-300


def room(design: Design) -> Tensor:
    """(S,): the most by which the precoder's power can be multiplied; inf without a budget."""
    xp, factor = design.xp, design.xp.full(len(design), design.xp.inf)
    for budget in design.problem.budgets:
        idle = 0
        if not isinstance(budget, AntennaBudget):  # an active surface sends its own noise too
            idle = budget.used(design.with_precoder(0 * design.precoder))
        spare = xp.maximum(budget.limits(design.problem) - idle, 0)
        used = budget.used(design) - idle
        factors = xp.where(used > _TINY, spare / xp.maximum(used, _TINY), xp.inf)
        factor = xp.minimum(factor, factors.min(-1))
    return factor


def scaled(design: Design, factor: Tensor) -> Design:
    """With the precoder's power times `factor`, or as it is where that is infinite."""
    root = design.xp.sqrt(design.xp.where(factor < design.xp.inf, factor, 1))
    return design.with_precoder((design.precoder.T * root).T)


def within_budgets(design: Design) -> Design:
    return scaled(design, design.xp.minimum(room(design), 1))


def at_the_budgets(design: Design) -> Design:
    return scaled(design, room(design))
