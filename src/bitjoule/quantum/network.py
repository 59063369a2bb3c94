"""A dissipative quantum neural network (Beer et al. 2020), simulated exactly."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from bitjoule.core.seeds import complex_normal, generator, shuffled_batches
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers, whole_number
from bitjoule.quantum import layers, update
from bitjoule.quantum.training import Trainer

_MOST_ENTRIES = 2**26  # in one array; a step holds several of that size
_NUMBERS = Field("", "complex")


def check_widths(widths: Any, batch: int = 1) -> tuple[int, ...]:
    if not isinstance(widths, list | tuple | np.ndarray) or not 2 <= len(widths) <= 256:
        raise InputError(
            f"widths is {widths!r}. "
            "Give the qubits in each of two or more layers, like [5, 4, 3, 2]."
        )
    checked = tuple(whole_number("A width", width, 1, 1000) for width in widths)
    for place, (m, n) in enumerate(itertools.pairwise(checked)):
        largest = max(4**m * max(2**n, 4 * n), batch * 2 ** (n + max(m, n)))
        if place > 0:  # later layers act on density matrices
            largest = max(largest, 4 ** (m + n))
        if largest > _MOST_ENTRIES:
            gigabytes = 16 * _MOST_ENTRIES >> 30
            raise InputError(
                f"A layer from {m} to {n} qubits needs arrays of over {gigabytes} GB, with batches "
                f"of {batch}. Use narrower layers or smaller batches."
            )
    return checked


class Network:
    """Layers of qubits. Each qubit has a perceptron: a unitary on the previous layer and itself.

    `unitaries[layer][perceptron]` has size 2^(m+1) for m qubits in the previous layer. The first
    qubit is the most significant and the perceptron's own the least. A network never changes:
    training returns a new one. States are rows of amplitudes, of length 1.
    """

    def __init__(self, unitaries: Sequence[Any]) -> None:
        self.unitaries = tuple(
            as_numbers(f"unitaries[{i}]", layer, _NUMBERS).astype(complex)
            for i, layer in enumerate(unitaries)
        )
        if not self.unitaries or any(layer.ndim != 3 for layer in self.unitaries):
            raise InputError(
                "unitaries should be a list of layers, each a list of square matrices."
            )
        for i, (layer, inputs) in enumerate(
            zip(self.unitaries, check_widths(self.widths), strict=False)
        ):
            size = 2 ** (inputs + 1)
            if layer.shape[1:] != (size, size):
                raise InputError(
                    f"unitaries[{i}] follows {inputs} qubits, so its matrices should be "
                    f"{size}×{size}, not {layer.shape[1:]}."
                )
            if np.abs(layer @ layer.conj().swapaxes(1, 2) - np.eye(size)).max() > 1e-6:
                raise InputError(
                    f"A matrix in unitaries[{i}] is not unitary. Give matrices with U U† = I."
                )
            layer.flags.writeable = False

    @classmethod
    def random(cls, widths: Sequence[int], seed: int = 0) -> Self:
        """Perceptrons drawn from the Haar measure."""
        rng, unitaries = generator(seed, "unitaries"), []
        for inputs, outputs in itertools.pairwise(check_widths(widths)):
            q, r = np.linalg.qr(complex_normal(rng, outputs, 2 ** (inputs + 1), 2 ** (inputs + 1)))
            unitaries.append(q * np.exp(1j * np.angle(r.diagonal(0, 1, 2)))[:, None])
        return cls(unitaries)

    @classmethod
    def from_isometries(cls, isometries: Sequence[Array]) -> Self:
        """Complete each layer's (n, 2D, D) isometries, the columns for an own qubit in |0⟩."""
        unitaries = []
        for layer in isometries:
            rest = np.linalg.qr(layer, "complete")[0][..., layer.shape[-1] :]
            unitaries.append(np.stack([layer, rest], -1).reshape(len(layer), layer.shape[1], -1))
        return cls(unitaries)

    @property
    def widths(self) -> tuple[int, ...]:
        return (self.unitaries[0].shape[-1].bit_length() - 2, *map(len, self.unitaries))

    @property
    def isometries(self) -> list[Array]:
        return [np.ascontiguousarray(layer[:, :, ::2]) for layer in self.unitaries]

    def _states(self, name: str, given: Any, layer: int) -> Array:
        states = as_numbers(name, given, _NUMBERS).astype(complex, copy=False)
        size = 2 ** self.widths[layer]
        if states.ndim not in (1, 2) or states.shape[-1] != size or not states.size:
            raise InputError(f"{name} has shape {states.shape}. It should be (samples, {size}).")
        states = np.atleast_2d(states)
        norms = np.sqrt(np.vecdot(states, states).real)
        if (worst := np.abs(norms - 1)).max() > 1e-6:
            raise InputError(
                f"{name}[{worst.argmax()}] has length {norms[worst.argmax()]:.6g}, so it is not "
                "normalised. Divide each state by its length."
            )
        return states

    def _pairs(self, states: Any, targets: Any) -> tuple[Array, Array]:
        states, targets = self._states("states", states, 0), self._states("targets", targets, -1)
        if len(states) != len(targets):
            raise InputError(
                f"There are {len(states)} states but {len(targets)} targets. "
                "Give one target for each."
            )
        return states, targets

    def _in_chunks(self, function: Any, states: Array) -> Array:
        widest = max(m + max(m, n) for n, m in itertools.pairwise(self.widths[::-1]))
        step, isometries = max(64, 2**19 >> max(widest, 2 * max(self.widths[1:]))), self.isometries
        return np.concatenate(
            [function(np, isometries, states[i : i + step]) for i in range(0, len(states), step)]
        )

    def forward(self, states: Any) -> Array:
        """The output density matrices, (S, d, d)."""
        outputs = self._in_chunks(layers.forward, self._states("states", states, 0))
        return outputs if np.ndim(states) == 2 else outputs[0]

    def probabilities(
        self, states: Any, shots: int | None = None, seed: int = 0, first: int = 0
    ) -> Array:
        """The chance of each outcome, (S, d), or with `shots` its share of that many measurements.

        A state's measurements depend on the seed and on its number, counted from `first`.
        """
        chances = np.maximum(
            self._in_chunks(layers.probabilities, self._states("states", states, 0)), 0
        )
        if shots is not None:
            shots = whole_number("shots", shots, 1, 10**15)
            counts = [
                generator(seed, "shots", first + i).multinomial(shots, row / row.sum())
                for i, row in enumerate(chances)
            ]
            chances = np.array(counts) / shots
        return chances if np.ndim(states) == 2 else chances[0]

    def fidelity(self, states: Any, targets: Any) -> float:
        """The mean of ⟨target|ρ|target⟩."""
        states, targets = self._pairs(states, targets)
        return float(
            np.einsum("xb,xbc,xc->", targets.conj(), self.forward(states), targets).real
            / len(states)
        )

    def step(
        self, states: Any, targets: Any, eta: float = 1 / 3, epsilon: float = 0.1
    ) -> "Network":
        """One update U ← exp(iεK)·U of every perceptron, with K = iη(2^m / S)(W Γ† − Γ W†)."""
        states, targets = self._pairs(states, targets)
        check_widths(self.widths, len(states))
        trainer = Trainer(self, states, targets, eta, epsilon)
        trainer.learn(np.arange(len(states))[None])
        return trainer.network

    def rotated(self, gradients: Sequence[Array], rate: float) -> "Network":
        """After the update for each perceptron's Γ, with `rate` = ηε / S."""
        unitaries = []
        for layer, gradient in zip(self.unitaries, gradients, strict=True):
            size = rate * gradient.shape[-1]
            pairs = zip(layer, gradient, strict=True)
            unitaries.append(np.array([update.rotate(*pair, size) for pair in pairs]))
        network = object.__new__(Network)  # unitary by construction, so spared the checks
        network.unitaries = tuple(unitaries)
        return network

    def train(
        self,
        states: Any,
        targets: Any,
        *,
        epochs: int = 5,
        batch: int = 128,
        eta: float = 1 / 3,
        epsilon: float = 0.1,
        rounds: int = 1,
        seed: int = 0,
    ) -> tuple["Network", Array]:
        """Step through reshuffled batches. Returns the network and each batch's fidelity.

        Each of `rounds` re-initialises the unitaries and runs the first 100 batches, and training
        goes on from the round that ends best.
        """
        states, targets = self._pairs(states, targets)
        epochs, batch = whole_number("epochs", epochs, 1), whole_number("batch", batch, 1)
        check_widths(self.widths, min(batch, len(states)))
        rng = generator(seed, "batches")
        trainer = Trainer(self, states, targets, eta, epsilon, rounds, seed)
        history = [trainer.learn(shuffled_batches(rng, len(states), batch)) for _ in range(epochs)]
        return trainer.network, np.concatenate(history)

    def to_qiskit(self, state: Any = None, measure: bool = False) -> Any:
        """A Qiskit circuit with a register for each layer. It needs the `qiskit` extra.

        It prepares `state` if given. Measured bit strings read as the index of our outcome.
        """
        try:
            from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
        except ImportError:
            raise InputError(
                'Exporting needs Qiskit. Install it with: pip install ".[qiskit]"'
            ) from None
        registers = [QuantumRegister(width, f"layer{i}") for i, width in enumerate(self.widths)]
        circuit = QuantumCircuit(*registers)
        if state is not None:
            circuit.prepare_state(self._states("state", state, 0)[0], registers[0], normalize=True)
        for layer, (before, own) in zip(self.unitaries, itertools.pairwise(registers), strict=True):
            for j, unitary in enumerate(layer):  # Qiskit lists the least significant qubit first
                circuit.unitary(unitary, [own[len(own) - 1 - j], *before])
        if measure:
            circuit.add_register(bits := ClassicalRegister(self.widths[-1], "outcome"))
            circuit.measure(registers[-1], bits)
        return circuit

    def __repr__(self) -> str:
        return f"Network(widths={list(self.widths)})"
