"""What the training loop needs from a kind of policy, and the paper's quantum learner."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from bitjoule.fields import Array
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds import QNN
from bitjoule.power.model import Links
from bitjoule.quantum.network import ROUND_BATCHES, Network


class Data(NamedTuple):
    """Samples as a network sees them."""

    inputs: Array
    links: Links
    shares: Array | None  # the labels


class Learner(Protocol):
    cost_name: str

    def learn(self, batches: Array) -> Array:
        """Step on each row of training samples' numbers. Returns each one's cost."""

    def cost(self, data: Data) -> float: ...

    def network(self) -> Any: ...


class FidelityLearner:
    cost_name = "Fidelity"

    def __init__(self, kind: QNN, widths: tuple[int, ...], data: Data, seed: int) -> None:
        self._kind, self._seed, self._rounds = kind, seed, kind.rounds
        self._network = Network.random(widths, seed)
        self._states, self._targets = data.inputs.astype(complex), self._as_targets(data)

    def _as_targets(self, data: Data) -> Array:
        assert data.shares is not None
        return encoding.as_targets(data.shares, self._network.widths[-1]).astype(complex)

    def learn(self, batches: Array) -> Array:
        pairs, sizes, costs = (
            (self._states, self._targets),
            (self._kind.eta, self._kind.epsilon),
            [],
        )
        self._network = self._network.best_round(
            *pairs, batches[:ROUND_BATCHES], *sizes, self._rounds, self._seed
        )
        self._rounds = 1
        for network, fidelity in self._network.steps(*pairs, batches, *sizes):
            self._network = network
            costs.append(fidelity)
        return np.array(costs)

    def cost(self, data: Data) -> float:
        return self._network.fidelity(data.inputs, self._as_targets(data))

    def network(self) -> Network:
        return self._network
