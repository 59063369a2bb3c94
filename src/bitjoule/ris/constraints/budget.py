"""What the limits on watts share. Each is a quadratic form of the precoder, plus a constant."""

from typing import Any, ClassVar

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.parts import Constraint
from bitjoule.fields import Array
from bitjoule.ris.constraints.quadratic_form import QuadraticForm
from bitjoule.ris.design import Design
from bitjoule.ris.model import squared


class Budget(Constraint):
    is_spent: ClassVar[bool] = False  # whether its watts count in `spent`, beside the antennas'

    def applies(self, problem: Any) -> bool:
        return getattr(problem, self.name) is not None

    def limits(self, problem: Any) -> Tensor:
        """(1 or S, limits), in watts."""
        limits = problem.stacked(self.name)
        return limits.reshape(len(limits), -1)

    def by_stream(self, design: Design) -> Tensor:
        """(S, F, K·D, limits): the watts that each stream takes."""
        raise NotImplementedError

    def idle(self, design: Design) -> Tensor:
        """The watts that are taken while nothing is sent."""
        return 0.0

    def quadratic_form(self, design: Design, prices: Array) -> QuadraticForm:
        """Λ, with Σ prices · by_stream = wᴴ Λ w."""
        raise NotImplementedError

    def spare(self, design: Design) -> Tensor:
        return self.limits(design.problem) - self.idle(design)

    def used(self, design: Design) -> Tensor:
        """By the streams."""
        return self.by_stream(design).sum((1, 2))

    def slack(self, design: Design) -> Tensor:
        return self.spare(design) - self.used(design)

    def scale(self, design: Design) -> Tensor:
        return self.limits(design.problem)


class AntennaBudget(Budget):
    """A limit for each of some equal, consecutive blocks of the antennas."""

    def by_stream(self, design: Design) -> Tensor:
        watts, blocks = squared(design.beams).swapaxes(2, 3), self.limits(design.problem).shape[1]
        return watts.reshape(*watts.shape[:3], blocks, -1).sum(-1)

    def quadratic_form(self, design: Design, prices: Array) -> QuadraticForm:
        return QuadraticForm(np.repeat(prices, design.shape.antennas // prices.shape[1], 1))
