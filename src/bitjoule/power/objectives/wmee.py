"""The least weights_i · rate_i / consumed_i, among the links of positive weight."""

from bitjoule.core.design import Tensor
from bitjoule.parts.least import Least
from bitjoule.power.design import Design
from bitjoule.power.objectives.efficiency import Efficiency


class LeastEfficiency(Least, Efficiency):
    name = "wmee"
    title = "Least weighted efficiency"

    def each(self, design: Design) -> Tensor:
        return design.efficiencies
