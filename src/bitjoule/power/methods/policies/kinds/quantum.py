"""What the quantum kinds share: their output is measured, and then decoded."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bitjoule.core.method import option
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.power.methods.policies.kinds.kind import Kind
from bitjoule.power.methods.policies.learner import Shape
from bitjoule.power.model import Links
from bitjoule.quantum.network import Network, check_widths

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy

_BIAS = 4.0  # a normalised state has no scale, so this entry carries it


@dataclass(frozen=True, kw_only=True)
class Quantum(Kind):
    """Its network has `probabilities`, `to_qiskit` and `resources`."""

    def outputs(self, policy: "Policy", inputs: Array, seed: int, first: int) -> Array:
        chances = policy.network.probabilities(
            inputs, policy.shots, seed, first, gate_error=policy.gate_error
        )
        return self.decode(policy, chances)

    def measured_qubits(self, network: Any) -> int:
        raise NotImplementedError

    def decode(self, policy: "Policy", chances: Array) -> Array:
        """Shares, from how often each outcome is measured."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Dissipative(Quantum):
    """A `quantum.Network`, with the qubits of each layer in `widths`."""

    format_version: ClassVar[int] = 1
    outcomes_per_link: ClassVar[int]

    widths: tuple[int, ...] | None = option(None, 1, 10**5)

    def hidden_widths(self, inputs: int, outputs: int) -> Shape:
        return ()

    def shape(self, features: int, users: int) -> Shape:
        inputs = features.bit_length()
        outputs = max(1, (self.outcomes_per_link * users - 1).bit_length())
        widths = self.widths or (inputs, *self.hidden_widths(inputs, outputs), outputs)
        if widths[0] < inputs or widths[-1] < outputs:
            raise InputError(
                f"{users} links need at least {inputs} input qubits and {outputs} output qubits. "
                f"Widen {list(widths)}."
            )
        return check_widths(widths, self.batch)

    def shape_of(self, network: Network) -> Shape:
        return network.widths

    def step_seconds(self, shape: Shape, users: int) -> float:
        """From the complex products for the first layer, the perceptrons and the later layers."""
        products = 2 * self.batch * 4 ** shape[0] * 2 ** shape[1]
        for place, (m, n) in enumerate(itertools.pairwise(shape)):
            products += 6 * n * 8 ** (m + 1)
            if place:
                products += 3 * 4 ** (m + n) * (2**m + self.batch)
        return 3e-10 * products

    def encode(self, links: Links, standard: Array, shape: Shape) -> Array:
        """The amplitudes of a state."""
        inputs = self.inputs(links, standard)
        states = np.zeros((len(inputs), 2 ** shape[0]))
        states[:, : inputs.shape[1]] = inputs
        states[:, inputs.shape[1]] = _BIAS
        return states / np.linalg.norm(states, axis=1, keepdims=True)

    def measured_qubits(self, network: Network) -> int:
        return network.widths[-1]

    def parts(self, network: Network) -> list[Array]:
        return list(network.unitaries)

    def assemble(self, parts: list[Array]) -> Network:
        return Network(parts)
