"""What the training loop needs from a kind of policy, and the paper's quantum learner."""

from typing import Any, NamedTuple, Protocol

from bitjoule.fields import Array
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds import QNN
from bitjoule.power.model import Links
from bitjoule.quantum.network import Network
from bitjoule.quantum.training import Trainer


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
        self._output_qubits = widths[-1]
        network = Network.random(widths, seed)
        states, targets = data.inputs.astype(complex), self._as_targets(data)
        self._trainer = Trainer(network, states, targets, kind.eta, kind.epsilon, kind.rounds, seed)

    def _as_targets(self, data: Data) -> Array:
        assert data.shares is not None
        return encoding.as_targets(data.shares, self._output_qubits).astype(complex)

    def learn(self, batches: Array) -> Array:
        return self._trainer.learn(batches)

    def cost(self, data: Data) -> float:
        return self.network().fidelity(data.inputs, self._as_targets(data))

    def network(self) -> Network:
        return self._trainer.network
