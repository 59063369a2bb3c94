"""What the objectives that raise the worst user share."""

from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.parts import Objective


class Least(Objective):
    serves_all = True

    def each(self, design: Any) -> Tensor:
        """Every user's own figure, without its weight."""
        raise NotImplementedError

    def terms(self, design: Any) -> Tensor:
        """A user of weight 0 is left out, by taking more than the largest term."""
        weighted = design.weights * self.each(design)
        return design.xp.where(design.weights > 0, weighted, 2 * weighted.max(-1, keepdims=True))

    def value(self, design: Any) -> Tensor:
        return self.terms(design).min(-1)
