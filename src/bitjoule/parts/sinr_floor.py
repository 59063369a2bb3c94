"""SINR_k ≥ min_sinr_k, which is a floor on the rate."""

import math
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.errors import InputError
from bitjoule.parts.rate_floor import RateFloor


class SinrFloor(RateFloor):
    name = "min_sinr"
    words = "an SINR is below min_sinr"

    def check(self, problem: Any) -> None:
        if problem.min_rate is not None:
            raise InputError("min_rate and min_sinr say the same. Give either, not both.")

    def least_rates(self, xp: Any, problem: Any) -> Tensor:
        """Per hertz."""
        return xp.log1p(problem.stacked(self.name)) / math.log(2)
