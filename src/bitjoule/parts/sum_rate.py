"""Σ weights_k · rate_k."""

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.parts import Objective


class SumRate(Objective):
    name = "sum-rate"
    title = "Sum rate"
    weighted_title = "Weighted sum rate"
    format_version = 1
    spends_all = True

    def value(self, design: BaseDesign) -> Tensor:
        return design.xp.vecdot(design.weights, design.rates)
