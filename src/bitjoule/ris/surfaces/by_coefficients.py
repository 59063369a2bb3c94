"""What the surfaces share whose setting is their complex coefficients."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.parts import SLACK
from bitjoule.fields import Array, Field
from bitjoule.ris.surfaces.surface import Surface

TOLERANCE = 10 * SLACK  # of a product of coefficients


def coefficient_field(axes: str) -> tuple[str, Field]:
    return "coefficients", Field(axes, "complex", help='"Phi[n]", in place of the phases.')


class ByCoefficients(Surface):
    format_version = 2
    variable: ClassVar[tuple[str, Field]] = coefficient_field("n")

    @classmethod
    def over(cls, surface: Surface, problem: Any) -> Surface:
        return cls() if problem.surface == cls.kind else surface

    def demands(self, problem: Any) -> Set[str]:
        return {self.kind}

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        return setting

    def check_setting(self, phases: Array) -> None:
        pass


@dataclass(frozen=True)
class PassiveByCoefficients(ByCoefficients):
    """For scoring anyone's coefficients on a passive surface."""

    inner: Surface

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        phases = np.angle(setting)
        yield from self.inner.breaches(problem, phases)
        off = np.abs(self.inner.coefficients(np, problem, phases) - setting) > TOLERANCE
        yield "an element's amplitude is not the one that it has at that phase", off.any(-1)
