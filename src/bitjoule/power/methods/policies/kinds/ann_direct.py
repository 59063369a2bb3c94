"""A ReLU network, trained on the objective."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import option
from bitjoule.core.parts import Objective
from bitjoule.fields import Array
from bitjoule.power.methods.policies.kinds.classical import Dense
from bitjoule.power.methods.policies.kinds.descent import Direct
from bitjoule.power.methods.policies.learner import Data, Shape

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy


@dataclass(frozen=True, kw_only=True)
class DirectANN(Dense, Direct):
    name: ClassVar[str] = "ann-direct"
    steps: ClassVar[int] = 10_000

    jitter: float = option(0.8, 0, 10)

    def usual_widths(self, users: int) -> Shape:
        return (128, 64) if users <= 4 else (256, 128, 64)

    def shares(self, xp: Any, goal: Objective, parameters: Any, data: Data) -> Any:
        return _shares(xp, parameters, data.inputs)

    def outputs(self, policy: "Policy", inputs: Array, seed: int, first: int) -> Array:
        return _shares(np, policy.network, inputs)


def _shares(xp: Any, layers: neural.Layers, inputs: Any) -> Any:
    return neural.sigmoid(xp, neural.forward(xp, layers, inputs))
