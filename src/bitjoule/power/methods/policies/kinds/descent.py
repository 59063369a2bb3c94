"""What the kinds that learn by Adam share."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.method import option
from bitjoule.core.parts import Objective
from bitjoule.power.design import LinksDesign
from bitjoule.power.methods.policies.kinds.kind import Kind
from bitjoule.power.methods.policies.learner import Data, Learner, Lesson
from bitjoule.power.model import Links


@dataclass(frozen=True, kw_only=True)
class Descent(Kind):
    """`rate` is Adam's at its peak. Parameters are trees of arrays."""

    cost_name: ClassVar[str]
    largest_gradient: ClassVar[float] = 1  # its norm is clipped to this
    setback: ClassVar[float | None] = None  # a relative loss that is undone, as a sign of collapse

    rate: float = option(3e-3, 1e-12, 10)

    def learner(self, lesson: Lesson) -> Learner:
        from bitjoule.power.methods.policies.adam import AdamLearner

        return AdamLearner(self, lesson)

    def initial(self, lesson: Lesson, rng: np.random.Generator) -> Any:
        raise NotImplementedError

    def varied(self, data: Data, lesson: Lesson, rng: np.random.Generator) -> Data:
        """The samples of some batches, as they are learnt from."""
        return data

    def loss(self, xp: Any, goal: Objective, parameters: Any, data: Data, order: Any) -> Any:
        """`order` is a random renumbering of the links, for a kind that has a use for one."""
        raise NotImplementedError

    def network(self, parameters: Any) -> Any:
        return parameters


@dataclass(frozen=True, kw_only=True)
class Direct(Descent):
    """Trained on the objective's own formula, with noise of spread `jitter` on ln(gains)."""

    cost_name: ClassVar[str] = "Loss: −value / selfish value"

    jitter: float = option(0.3, 0, 10)

    def varied(self, data: Data, lesson: Lesson, rng: np.random.Generator) -> Data:
        if not self.jitter:
            return data
        links = self.shaken(data.links, rng)
        return Data(lesson.encode(links), links, None)

    def shaken(self, links: Links, rng: np.random.Generator) -> Links:
        """Without labels to spoil, shaken gains are new channels for free."""
        own, cross = links.own, links.cross
        own = own * np.exp(self.jitter / 4 * rng.standard_normal(own.shape, np.float32))
        cross = cross * np.exp(self.jitter * rng.standard_normal(cross.shape, np.float32))
        return links._replace(own=own, cross=cross)

    def loss(self, xp: Any, goal: Objective, parameters: Any, data: Data, order: Any) -> Any:
        shares = self.shares(xp, goal, parameters, data)
        return -goal.value(LinksDesign(xp, data.links, shares)).mean() / data.selfish_value

    def shares(self, xp: Any, goal: Objective, parameters: Any, data: Data) -> Any:
        raise NotImplementedError
