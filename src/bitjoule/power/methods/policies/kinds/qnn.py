"""The QNN paper's network, which learns the optimum's powers by the paper's update."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bitjoule.core.method import option
from bitjoule.fields import Array
from bitjoule.power.methods.policies.kinds.quantum import Dissipative
from bitjoule.power.methods.policies.learner import Data, Learner, Lesson, Shape
from bitjoule.quantum.network import Network
from bitjoule.quantum.training import ROUND_BATCHES, Trainer

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy


@dataclass(frozen=True, kw_only=True)
class QNN(Dissipative):
    """`eta`, `epsilon` and `rounds` are as for `quantum.Network.train`."""

    name: ClassVar[str] = "qnn"
    steps: ClassVar[int] = 2900
    supervised: ClassVar[bool] = True
    outcomes_per_link: ClassVar[int] = 1

    batch: int = option(128, 1, 10**6)
    eta: float = option(1 / 3, 1e-12, 1e3)
    epsilon: float = option(0.1, 1e-12, 1e3)
    rounds: int = option(1, 1, 10_000)

    def hidden_widths(self, inputs: int, outputs: int) -> Shape:
        return tuple(range(inputs - 1, outputs, -1))

    def learner(self, lesson: Lesson) -> Learner:
        return _FidelityLearner(self, lesson)

    def decode(self, policy: "Policy", chances: Array) -> Array:
        """The likeliest link sends at its cap, and the others in proportion."""
        votes = chances[:, : policy.users]
        return votes / np.maximum(votes.max(1, keepdims=True), 1e-300)


class _FidelityLearner:
    cost_name = "Fidelity"

    def __init__(self, kind: QNN, lesson: Lesson) -> None:
        self.stretch = ROUND_BATCHES if kind.rounds > 1 else lesson.stretch
        self._outcomes = 2 ** lesson.shape[-1]
        network = Network.random(lesson.shape, lesson.seed)
        states = lesson.data.inputs.astype(complex)[:, None]
        options = kind.eta, kind.epsilon, kind.rounds, lesson.seed
        self._trainer = Trainer(network, states, self._targets(lesson.data), *options)

    def _targets(self, data: Data) -> Array:
        """States whose outcome i is as likely as link i's share is large."""
        assert data.shares is not None
        targets = np.zeros((len(data.shares), self._outcomes))
        targets[:, : data.shares.shape[1]] = np.sqrt(data.shares + 1e-30)
        return (targets / np.linalg.norm(targets, axis=1, keepdims=True)).astype(complex)

    def learn(self, batches: Array) -> Array:
        return self._trainer.learn(batches)

    def cost(self, data: Data) -> float:
        return self.network().fidelity(data.inputs, self._targets(data))

    def network(self) -> Network:
        return self._trainer.network
