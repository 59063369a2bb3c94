"""rate_k ≥ min_rate_k."""

from typing import Any

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.parts import Constraint


class RateFloor(Constraint):
    """Each job declares the keyword, since their users lie along different axes."""

    name = "min_rate"
    words = "a rate is below min_rate"
    is_floor = True

    def applies(self, problem: Any) -> bool:
        return getattr(problem, self.name) is not None

    def least_rates(self, xp: Any, problem: Any) -> Tensor:
        """(1 or S, K), in the unit of the rates."""
        return problem.stacked(self.name)

    def slack(self, design: BaseDesign) -> Tensor:
        """A logarithm, which pulls hardest on the user that has least."""
        xp, floors = design.xp, self.least_rates(design.xp, design.problem)
        ratios = xp.where(floors > 0, design.rates / xp.where(floors > 0, floors, 1), 2)
        return xp.log(ratios + 1e-300)

    def scale(self, design: BaseDesign) -> Tensor:
        return design.xp.ones((1, design.problem.users))


def least_rates(xp: Any, problem: Any) -> Tensor:
    """(1 or S, K): each user's floor, however it was given. 0 where there is none."""
    for floor in problem.floors:
        if isinstance(floor, RateFloor):
            return floor.least_rates(xp, problem)
    return xp.zeros((1, problem.users))
