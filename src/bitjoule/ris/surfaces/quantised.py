"""Phases on the multiples of 2π / 2^phase_bits."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Count, Keywords, count_keyword
from bitjoule.fields import Array
from bitjoule.ris.surfaces.discrete import Discrete
from bitjoule.ris.surfaces.surface import Surface


class QuantisedKeywords(Keywords):
    phase_bits: Count = count_keyword(16, help="Allow only 2^bits phases.")


@dataclass(frozen=True)
class Quantised(Discrete):
    name = "phase_bits"
    keywords = QuantisedKeywords

    inner: Surface

    @classmethod
    def over(cls, surface: Surface, problem: Any) -> Surface:
        return surface if problem.phase_bits is None else cls(surface)

    def demands(self, problem: Any) -> Set[str]:
        return {self.name}

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        return self.inner.coefficients(xp, problem, setting)

    def levels(self, problem: Any) -> Array:
        return np.arange(2**problem.phase_bits) * (2 * np.pi / 2**problem.phase_bits)
