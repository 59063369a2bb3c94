"""‖W‖² ≤ power."""

from collections.abc import Set
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.core.parts import Constraint
from bitjoule.fields import Field
from bitjoule.ris.design import Design


class TotalPowerKeywords(Keywords):
    power: Quantity = keyword(Field("", unit="W", help="The transmit budget, like 30dBm or 1W."))


class TotalPower(Constraint):
    name = "power"
    words = "the precoder spends more than the power budget"
    keywords = TotalPowerKeywords
    format_version = 1

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def slack(self, design: Design) -> Tensor:
        return self.scale(design) - design.spent[:, None]

    def scale(self, design: Design) -> Tensor:
        return design.problem.power.reshape(-1, 1)
