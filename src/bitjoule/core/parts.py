"""The parts that a problem is made of. Each has one formula, for NumPy and JAX alike.

A part holds no array: it reads the problem's. So it serves any slice of that, traced or not.
"""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any, ClassVar

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords

SLACK = 1e-6  # relative; lets an answer stored in single precision count as feasible


@dataclass(frozen=True)
class Part:
    name: ClassVar[str]
    keywords: ClassVar[type[Keywords]] = Keywords  # their defaults apply while the part is in use
    format_version: ClassVar[int] = 2  # the first whose readers know this part

    def demands(self, problem: Any) -> Set[str]:
        """What a method must either honour or refuse."""
        return {self.name}

    def complete(self, problem: Any) -> None:
        """Fill in the defaults that depend on other fields."""

    def check(self, problem: Any) -> None:
        """Refuse settings that this part cannot work with."""


class Objective(Part):
    title: ClassVar[str]  # in figures
    weighted_title: ClassVar[str] = ""  # in its place where there are weights
    less_is_better: ClassVar[bool] = False
    spends_all: ClassVar[bool] = False  # whether scaling all powers up always helps
    serves_all: ClassVar[bool] = False  # whether it is worthless once a user gets nothing

    def unit(self, problem: Any) -> str:
        return str(problem.rate_unit)

    def value(self, design: Any) -> Tensor:
        raise NotImplementedError

    def terms(self, design: Any) -> Tensor | None:
        """If the value is the least of some smooth terms, those: solvers cannot climb a kink."""
        return None

    def scale(self, design: Any) -> Tensor:
        """How large a change of the value counts as large."""
        return abs(self.value(design))

    def merit(self, design: Any) -> Tensor:
        """What solvers maximise. A logarithm makes their tolerances relative."""
        logarithm = design.xp.log(self.value(design))
        return -logarithm if self.less_is_better else logarithm

    def merit_scale(self, design: Any) -> Tensor:
        """The same for the merit."""
        return design.xp.ones(len(design))


class Constraint(Part):
    words: ClassVar[str]  # says that it is broken
    is_floor: ClassVar[bool] = False  # a budget can always be met, and a floor perhaps not

    def applies(self, problem: Any) -> bool:
        return True

    def slack(self, design: Any) -> Tensor:
        """(S, conditions): none of them may be negative."""
        raise NotImplementedError

    def scale(self, design: Any) -> Tensor:
        """What each slack is relative to."""
        raise NotImplementedError

    def broken(self, design: Any) -> Tensor:
        return ~(self.slack(design) >= -SLACK * self.scale(design)).all(-1)
