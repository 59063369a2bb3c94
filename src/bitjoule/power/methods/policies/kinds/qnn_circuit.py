"""A qubit for each link, in a circuit that a device could run, trained on the objective."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import option
from bitjoule.core.parts import Objective
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.power.methods.policies.kinds.descent import Direct
from bitjoule.power.methods.policies.kinds.kind import Kind
from bitjoule.power.methods.policies.kinds.quantum import Quantum
from bitjoule.power.methods.policies.learner import Data, Lesson, Shape
from bitjoule.power.model import Links
from bitjoule.quantum import circuit
from bitjoule.quantum.circuit import MOST_QUBITS, Circuit

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy

_STEEPNESS = 10  # of the decoder. A steeper one gains little, and needs more shots.
_LEAST_CONTRAST = 0.01
_MOST_AMPLITUDES = 2**27  # kept for the gradient of one batch


@dataclass(frozen=True, kw_only=True)
class CircuitQNN(Quantum, Direct):
    """Each of its `layers` has a CZ gate for each pair of neighbours."""

    name: ClassVar[str] = "qnn-circuit"
    steps: ClassVar[int] = 6000

    rate: float = option(0.02, 1e-12, 10)
    layers: int = option(4, 0, 1000)

    def shape(self, features: int, users: int) -> Shape:
        if users > MOST_QUBITS:
            raise InputError(
                f"{self.name} is simulated for up to {MOST_QUBITS} links, and the problem has "
                f"{users}. Train a gnn."
            )
        if self._amplitudes(users) > _MOST_AMPLITUDES:
            raise InputError(
                f"{self.layers} layers on {users} qubits need over 1 GB, with batches of "
                f"{self.batch}. Use fewer layers or smaller batches."
            )
        return (self.layers + 1, users, _places(users, features).shape[1] + 1)

    def shape_of(self, network: Circuit) -> Shape:
        return network.weights.shape

    def _amplitudes(self, users: int) -> int:
        return self.batch * 2**users * users * (self.layers + 1)

    def step_seconds(self, shape: Shape, users: int) -> float:
        return 3e-4 + 6e-9 * self._amplitudes(users)

    def controls(self) -> dict[str, Kind]:
        """Without the CZ gates between them, a qubit's turns add up to one."""
        return {"without entangling gates": self.replace(layers=0)} if self.layers else {}

    def encode(self, links: Links, standard: Array, shape: Shape) -> Array:
        """(S, L, inputs), of which the last is 1."""
        inputs = self.inputs(links, standard)[:, _places(shape[1], standard.shape[1])]
        return np.concatenate([inputs, np.ones_like(inputs[..., :1])], -1)

    def initial(self, lesson: Lesson, rng: np.random.Generator) -> Array:
        weights = rng.normal(0, 0.05, lesson.shape)
        weights[-1, :, -1] = math.pi / 2  # halfway between off and on
        return weights

    def shares(self, xp: Any, goal: Objective, parameters: Any, data: Data) -> Any:
        chances = circuit.chances(xp, circuit.angles_of(xp, parameters, data.inputs))
        return _read_qubits(xp, chances, parameters.shape[1], 1.0)

    def network(self, parameters: Any) -> Circuit:
        return Circuit(parameters)

    def measured_qubits(self, network: Circuit) -> int:
        return network.qubits

    def decode(self, policy: "Policy", chances: Array) -> Array:
        contrast = np.maximum(policy.network.contrast(policy.gate_error), _LEAST_CONTRAST)
        return _read_qubits(np, chances, policy.users, contrast)

    def parts(self, network: Circuit) -> list[Array]:
        return [network.weights]

    def assemble(self, parts: list[Array]) -> Circuit:
        (weights,) = parts
        return Circuit(weights)


def _places(users: int, features: int) -> Array:
    """The features of each link's qubit: its row and column of the gains, and all that follow."""
    gains, rest = np.arange(users**2).reshape(users, users), np.arange(users**2, features)
    return np.array([[*gains[i], *np.delete(gains[:, i], i), *rest] for i in range(users)])


def _read_qubits(xp: Any, chances: Any, users: int, contrast: Array | float) -> Any:
    """A link sends as far as its qubit reads 1. Noise shrinks that lead by about `contrast`."""
    lead = chances @ (2 * circuit.bits(users) - 1).astype(np.float32)
    return neural.sigmoid(xp, _STEEPNESS * lead / contrast)
