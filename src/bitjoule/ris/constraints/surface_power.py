"""A limit on what an active surface sends."""

from collections.abc import Set
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.fields import Array
from bitjoule.ris.constraints.budget import Budget
from bitjoule.ris.constraints.quadratic_form import QuadraticForm
from bitjoule.ris.design import Design
from bitjoule.ris.surfaces.active import amplified, own_noise


class SurfacePower(Budget):
    name = "surface_power"
    words = "the surface sends more than surface_power"
    is_spent = True

    def demands(self, problem: Any) -> Set[str]:
        return set()  # whoever honours the surface honours this

    def by_stream(self, design: Design) -> Tensor:
        return amplified(design)[..., None]

    def idle(self, design: Design) -> Tensor:
        return own_noise(design)[:, None]

    def quadratic_form(self, design: Design, prices: Array) -> QuadraticForm:
        leaving = design.coefficients[:, None, :, None] * design.paths[0]
        return QuadraticForm(rows=(prices[..., None, None] ** 0.5 * leaving,))
