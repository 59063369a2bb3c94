"""‖W‖² ≤ power."""

from collections.abc import Set
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.fields import Field
from bitjoule.ris.constraints.budget import AntennaBudget
from bitjoule.ris.design import Design


class TotalPowerKeywords(Keywords):
    power: Quantity = keyword(Field("", unit="W", help="The transmit budget, like 30dBm or 1W."))


class TotalPower(AntennaBudget):
    name = "power"
    words = "the precoder spends more than the power budget"
    keywords = TotalPowerKeywords
    format_version = 1

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def used(self, design: Design) -> Tensor:
        return design.sent[:, None]
