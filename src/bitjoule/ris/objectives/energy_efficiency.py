"""The weighted rate over mu · spent + p_circuit + N · p_element (Huang et al. 2019)."""

from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, Quantity, keyword
from bitjoule.core.parts import Objective
from bitjoule.errors import InputError
from bitjoule.fields import Field
from bitjoule.ris.design import Design


class ConsumptionKeywords(Keywords):
    mu: Numbers = keyword(Field("", default=1, help="Watts drawn per watt sent."))
    p_circuit: Quantity = keyword(Field("", unit="W", default=0, help="Fixed power drawn."))
    p_element: Quantity = keyword(Field("", unit="W", default=0, help="Drawn by each element."))


def fixed_draw(problem: Any) -> Tensor:
    """The watts that are drawn whatever is sent."""
    return problem.stacked("p_circuit") + problem.elements * problem.stacked("p_element")


class EnergyEfficiency(Objective):
    name = "energy-efficiency"
    title = "Energy efficiency"
    weighted_title = "Weighted energy efficiency"
    keywords = ConsumptionKeywords
    format_version = 1

    def unit(self, problem: Any) -> str:
        return "bit/J/Hz"

    def check(self, problem: Any) -> None:
        if not fixed_draw(problem).all():
            raise InputError(
                "Energy efficiency needs a fixed power draw, or the best transmit power tends "
                "to 0. Give a positive p_circuit or p_element."
            )

    def value(self, design: Design) -> Tensor:
        drawn = design.problem.stacked("mu") * design.spent + fixed_draw(design.problem)
        return design.xp.vecdot(design.weights, design.rates) / drawn
