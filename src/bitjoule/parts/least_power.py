"""The watts sent, of which less is better."""

from typing import Any

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.parts import Objective
from bitjoule.errors import InputError


class LeastPower(Objective):
    name = "least-power"
    title = "Transmit power"
    less_is_better = True

    def unit(self, problem: Any) -> str:
        return "W"

    def check(self, problem: Any) -> None:
        if not problem.floors:
            raise InputError(
                "The least power is 0 unless something must be reached. "
                'Give min_rate or min_sinr, like min_sinr="10dB".'
            )

    def value(self, design: BaseDesign) -> Tensor:
        return design.spent
