"""What the limits on watts share."""

from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.parts import Constraint
from bitjoule.ris.design import Design


class Budget(Constraint):
    def applies(self, problem: Any) -> bool:
        return getattr(problem, self.name) is not None

    def limits(self, problem: Any) -> Tensor:
        """(1 or S, limits), in watts."""
        limits = problem.stacked(self.name)
        return limits.reshape(len(limits), -1)

    def used(self, design: Design) -> Tensor:
        raise NotImplementedError

    def slack(self, design: Design) -> Tensor:
        return self.limits(design.problem) - self.used(design)

    def scale(self, design: Design) -> Tensor:
        return self.limits(design.problem)


class AntennaBudget(Budget):
    """A limit for each of some equal, consecutive blocks of the antennas."""

    def used(self, design: Design) -> Tensor:
        blocks = self.limits(design.problem).shape[1]
        return design.antenna_watts.reshape(len(design), blocks, -1).sum(-1)
