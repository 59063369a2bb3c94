"""0 ≤ p_i ≤ p_max_i."""

from collections.abc import Set
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.core.parts import Constraint
from bitjoule.fields import Field
from bitjoule.power.design import Design


class LinkLimitKeywords(Keywords):
    p_max: Quantity = keyword(
        Field("t", unit="W", default=1, help="The limit, like 20dBm; or one for each link.")
    )


class LinkLimit(Constraint):
    name = "p_max"
    words = "a power exceeds p_max"
    keywords = LinkLimitKeywords
    format_version = 1

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def slack(self, design: Design) -> Tensor:
        return self.scale(design) - design.variables[0]

    def scale(self, design: Design) -> Tensor:
        return design.problem.p_max


class NotNegative(LinkLimit):
    words = "a power is negative"

    def broken(self, design: Design) -> Tensor:
        return design.variables[0].min(-1) < 0
