"""Elements whose amplitude follows their phase (Abeywickrama et al. 2020)."""

import math
from collections.abc import Set
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, Quantity, keyword
from bitjoule.fields import Field
from bitjoule.ris import model
from bitjoule.ris.surfaces.surface import Surface

_LAW: dict[str, Any] = {
    "per_sample": False,
    "needs": "min_amplitude",
    "help": "Of that dependence.",
}


class LossyKeywords(Keywords):
    min_amplitude: Numbers = keyword(
        Field("", high=1, per_sample=False, help="Below 1, amplitude depends on phase.")
    )
    steepness: Numbers = keyword(Field("", high=100, default=1.6, **_LAW))
    phase_offset: Quantity = keyword(
        Field("", unit="rad", low=-7, high=7, default=0.43 * math.pi, **_LAW)
    )


class Lossy(Surface):
    name = "min_amplitude"
    keywords = LossyKeywords

    @classmethod
    def over(cls, surface: Surface, problem: Any) -> Surface:
        return surface if problem.min_amplitude is None else cls()

    def demands(self, problem: Any) -> Set[str]:
        return {self.name} if problem.min_amplitude < 1 else set()

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        lift = (xp.sin(setting - problem.phase_offset) + 1) / 2
        amplitude = model.amplitude(lift, problem.min_amplitude, problem.steepness)
        return xp.exp(1j * setting) * amplitude
