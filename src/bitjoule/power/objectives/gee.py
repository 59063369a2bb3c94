"""Σ weights_i · rate_i / Σ consumed_i."""

from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.fields import Array
from bitjoule.power.design import Design
from bitjoule.power.objectives.efficiency import Efficiency


class GlobalEfficiency(Efficiency):
    name = "gee"
    title = "Global efficiency"
    weighted_title = "Weighted global efficiency"

    def value(self, design: Design) -> Tensor:
        return design.xp.vecdot(design.weights, design.rates) / design.consumed.sum(-1)

    def fixed_draw(self, problem: Any) -> Array:
        return problem.stacked("p_circuit").sum(-1, keepdims=True)

    def _counted(self, problem: Any) -> Array:
        return np.ones(1, bool)
