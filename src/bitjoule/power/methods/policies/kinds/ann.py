"""The network of Matthiesen et al. (2020), which learns the optimum's log powers."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import option
from bitjoule.core.parts import Objective
from bitjoule.fields import Array
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds.classical import Dense
from bitjoule.power.methods.policies.learner import Data, Shape
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy

_ACTIVATIONS = (neural.elu, neural.relu)


@dataclass(frozen=True, kw_only=True)
class ANN(Dense):
    """`floor` is the label of a link that is off."""

    name: ClassVar[str] = "ann"
    steps: ClassVar[int] = 150_000
    supervised: ClassVar[bool] = True
    cost_name: ClassVar[str] = "Mean squared error of log power"

    batch: int = option(128, 1, 10**6)
    rate: float = option(2e-3, 1e-12, 10)
    floor: float = option(-5.0, -30, -0.1)

    def usual_widths(self, users: int) -> Shape:
        return tuple(width * math.ceil(users / 4) for width in (128, 64, 32, 16, 8))

    def view(self, problem: Problem) -> encoding.View:
        return encoding.view(problem, np.where(problem.caps() > 0, problem.p_max, 0))

    def features(self, links: Links, uneven: bool) -> Array:
        gains = encoding.log10(encoding.gains(links))
        return encoding.in_a_row(gains, encoding.log10(links.p_max), links, uneven)

    def standard(self, links: Links, uneven: bool) -> Array:
        """Shared among the features that a renumbering would swap."""
        features, users = self.features(links, uneven), links.own.shape[1]
        places = np.arange(features.shape[1])
        is_own = places % (users + 1) == 0
        groups = np.where(places < users**2, is_own, 3 + (places - users**2 - 1) // users)
        return encoding.standard(features, groups)

    def loss(self, xp: Any, goal: Objective, parameters: Any, data: Data, order: Any) -> Any:
        """Renumbering the links in each batch teaches that their order is free."""
        outputs = neural.forward(xp, parameters, permuted(xp, data.inputs, order), _ACTIVATIONS)
        labels = xp.log10(xp.maximum(data.shares, 10**self.floor))[:, order]
        return ((outputs - labels) ** 2).mean()

    def outputs(self, policy: "Policy", inputs: Array, seed: int, first: int) -> Array:
        return 10 ** np.minimum(neural.forward(np, policy.network, inputs, _ACTIVATIONS), 0)


def permuted(xp: Any, rows: Any, order: Any) -> Any:
    """The features of the same networks with their links renumbered."""
    size = len(order)
    gains = (order[:, None] * size + order).ravel()
    traits = [first + order for first in range(size * size + 1, rows.shape[1], size)]
    return rows[:, xp.concatenate([gains, xp.array([size * size]), *traits])]
