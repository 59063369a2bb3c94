"""The geometric mean of the rates, with the weights as exponents that sum to 1."""

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.parts import Objective

_TINY = 1e-300


class ProportionalFair(Objective):
    name = "proportional-fair"
    title = "Geometric mean rate"
    weighted_title = "Weighted geometric mean rate"
    spends_all = True
    serves_all = True

    def merit(self, design: BaseDesign) -> Tensor:
        xp, weights = design.xp, design.weights
        logarithms = xp.log(xp.where(weights > 0, design.rates, 1) + _TINY)
        return xp.vecdot(weights, logarithms) / (weights.sum(-1) + _TINY)

    def value(self, design: BaseDesign) -> Tensor:
        counted = design.weights > 0
        worthless = (counted & (design.rates <= 0)).any(-1) | ~counted.any(-1)
        return design.xp.where(worthless, 0, design.xp.exp(self.merit(design)))
