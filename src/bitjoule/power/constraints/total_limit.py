"""Σ p_i ≤ p_total."""

from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.core.parts import Constraint
from bitjoule.fields import Field
from bitjoule.power.design import Design


class TotalLimitKeywords(Keywords):
    p_total: Quantity = keyword(
        Field("", unit="W", help="A limit on all links together, like 30dBm, beside p_max.")
    )


class TotalLimit(Constraint):
    name = "p_total"
    words = "the powers add up to more than p_total"
    keywords = TotalLimitKeywords

    def applies(self, problem: Any) -> bool:
        return problem.p_total is not None

    def slack(self, design: Design) -> Tensor:
        return self.scale(design) - design.spent[:, None]

    def scale(self, design: Design) -> Tensor:
        return design.problem.p_total.reshape(-1, 1)


def within_total(xp: Any, problem: Any, power: Tensor) -> Tensor:
    """The powers (S, L), all scaled down alike where they exceed the budget."""
    if problem.p_total is None:
        return power
    budget, spent = problem.p_total.reshape(-1, 1), power.sum(-1, keepdims=True)
    over = spent > budget
    return xp.where(over, power * (budget / xp.where(over, spent, 1)), power)
