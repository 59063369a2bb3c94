"""A limit on what an active surface sends."""

from collections.abc import Set
from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.ris.constraints.budget import Budget
from bitjoule.ris.design import Design
from bitjoule.ris.surfaces.active import output


class SurfacePower(Budget):
    name = "surface_power"
    words = "the surface sends more than surface_power"

    def demands(self, problem: Any) -> Set[str]:
        return set()  # whoever honours the surface honours this

    def used(self, design: Design) -> Tensor:
        return output(design)[:, None]
