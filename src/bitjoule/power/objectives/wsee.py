"""Σ weights_i · rate_i / consumed_i."""

from bitjoule.core.design import Tensor
from bitjoule.power.design import Design
from bitjoule.power.objectives.efficiency import Efficiency


class SumEfficiency(Efficiency):
    name = "wsee"
    title = "Weighted sum efficiency"

    def value(self, design: Design) -> Tensor:
        return design.xp.vecdot(design.weights, design.efficiencies)
