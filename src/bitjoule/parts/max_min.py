"""The least weights_k · rate_k, among the users of positive weight."""

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.parts.least import Least


class MaxMin(Least):
    name = "max-min"
    title = "Least rate"
    weighted_title = "Least weighted rate"
    spends_all = True

    def each(self, design: BaseDesign) -> Tensor:
        return design.rates
