"""A dissipative quantum neural network (Beer et al. 2020), simulated exactly."""

import functools
import itertools
import json
import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from bitjoule.core.seeds import complex_normal, generator, shuffled_batches
from bitjoule.errors import InputError
from bitjoule.fields import Array, as_numbers, whole_number
from bitjoule.files.atomic import check_output
from bitjoule.files.stored import load_arrays
from bitjoule.files.write import save_arrays
from bitjoule.quantum import noise, update
from bitjoule.quantum.devices import (
    Resources,
    add_measurement,
    import_qiskit,
    measured,
    read_gate_error,
)
from bitjoule.quantum.states import COMPLEX, read_pure, read_states
from bitjoule.quantum.training import Trainer

_MOST_ENTRIES = 2**26  # in one array; a step holds several of that size
_FORMAT = "quantum-network"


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
    training returns a new one. States are rows of amplitudes, of length 1, or density matrices.
    Targets are pure.
    """

    def __init__(self, unitaries: Sequence[Any]) -> None:
        self.unitaries = tuple(
            as_numbers(f"unitaries[{i}]", layer, COMPLEX).astype(complex)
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

    @property
    def resources(self) -> Resources:
        """What preparing a state and running the network take, in one-qubit and CX gates.

        The count is that of Qiskit's synthesis for a dense state and dense unitaries, between any
        two qubits. The depth is at most a layer of one-qubit gates around each CX.
        """
        gates = 2 ** self.widths[0] - self.widths[0] - 1
        for inputs, outputs in itertools.pairwise(self.widths):
            gates += outputs * _unitary_cx_count(inputs + 1)
        return Resources(sum(self.widths), gates, 2 * gates + 1, upper_bounds=True)

    def _pairs(self, states: Any, targets: Any) -> tuple[Array, Array]:
        vectors = read_states("states", states, self.widths[0]).vectors
        targets = read_pure("targets", targets, self.widths[-1])
        if len(vectors) != len(targets):
            raise InputError(
                f"There are {len(vectors)} states but {len(targets)} targets. "
                "Give one target for each."
            )
        return vectors, targets

    def _summed(self, function: Callable[[list[Array], Array], Array], vectors: Array) -> Array:
        """A linear function of each state, from its vectors, a chunk at a time."""
        widest = max(m + max(m, n) for n, m in itertools.pairwise(self.widths[::-1]))
        rows = max(64, 2**19 >> max(widest, 2 * max(self.widths[1:])))
        count, rank, size = vectors.shape
        step, isometries, chunks = max(1, rows // rank), self.isometries, []
        for low in range(0, count, step):
            each = function(isometries, vectors[low : low + step].reshape(-1, size))
            chunks.append(each.reshape(-1, rank, *each.shape[1:]).sum(1))
        return np.concatenate(chunks)

    def _outputs(self, vectors: Array, error: float) -> Array:
        return self._summed(functools.partial(noise.forward, error), vectors)

    def forward(self, states: Any, *, gate_error: float | None = None) -> Array:
        """The output density matrices, (S, d, d).

        `gate_error` is the chance that a perceptron leaves its qubits maximally mixed.
        """
        vectors, batched = read_states("states", states, self.widths[0])
        outputs = self._outputs(vectors, read_gate_error(gate_error))
        return outputs if batched else outputs[0]

    def probabilities(
        self,
        states: Any,
        shots: int | None = None,
        seed: int = 0,
        first: int = 0,
        *,
        gate_error: float | None = None,
    ) -> Array:
        """The chance of each outcome, (S, d), or with `shots` its share of that many measurements.

        A state's measurements depend on the seed and on its number, counted from `first`.
        """
        vectors, batched = read_states("states", states, self.widths[0])
        diagonals = functools.partial(noise.probabilities, read_gate_error(gate_error))
        chances = measured(self._summed(diagonals, vectors), shots, seed, first)
        return chances if batched else chances[0]

    def fidelity(self, states: Any, targets: Any) -> float:
        """The mean of ⟨target|ρ|target⟩."""
        vectors, targets = self._pairs(states, targets)
        total = np.einsum("xb,xbc,xc->", targets.conj(), self._outputs(vectors, 0), targets)
        return float(total.real / len(targets))

    def step(
        self, states: Any, targets: Any, eta: float = 1 / 3, epsilon: float = 0.1
    ) -> "Network":
        """One update U ← exp(iεK)·U of every perceptron, with K = iη(2^m / S)(W Γ† − Γ W†)."""
        vectors, targets = self._pairs(states, targets)
        check_widths(self.widths, len(vectors) * vectors.shape[1])
        trainer = Trainer(self, vectors, targets, eta, epsilon)
        trainer.learn(np.arange(len(vectors))[None])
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
        vectors, targets = self._pairs(states, targets)
        epochs, batch = whole_number("epochs", epochs, 1), whole_number("batch", batch, 1)
        check_widths(self.widths, min(batch, len(vectors)) * vectors.shape[1])
        rng = generator(seed, "batches")
        trainer = Trainer(self, vectors, targets, eta, epsilon, rounds, seed)
        history = [trainer.learn(shuffled_batches(rng, len(vectors), batch)) for _ in range(epochs)]
        return trainer.network, np.concatenate(history)

    def to_qiskit(self, state: Any = None, measure: bool = False) -> Any:
        """A Qiskit circuit with a register for each layer. It needs the `qiskit` extra.

        It prepares the pure `state` if given. Measured bit strings read as the index of our
        outcome.
        """
        qiskit = import_qiskit()
        registers = [
            qiskit.QuantumRegister(width, f"layer{i}") for i, width in enumerate(self.widths)
        ]
        circuit = qiskit.QuantumCircuit(*registers)
        if state is not None:
            amplitudes = read_pure("state", state, self.widths[0])[0]
            circuit.prepare_state(amplitudes, registers[0], normalize=True)
        for layer, (before, own) in zip(self.unitaries, itertools.pairwise(registers), strict=True):
            for j, unitary in enumerate(layer):  # Qiskit lists the least significant qubit first
                circuit.unitary(unitary, [own[len(own) - 1 - j], *before])
        if measure:
            add_measurement(circuit, registers[-1])
        return circuit

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .npz file of plain arrays, for `load_network`."""
        arrays = {f"layer_{i}": layer for i, layer in enumerate(self.unitaries)}
        record = {"settings": {"widths": self.widths}}
        save_arrays(check_output(path, (".npz",)), arrays, (), _FORMAT, record, format_version=2)

    def __repr__(self) -> str:
        return f"Network(widths={list(self.widths)})"


def _unitary_cx_count(qubits: int) -> int:
    """Of the block-ZXZ decomposition, (22/48)·4^n − (3/2)·2^n + 5/3."""
    return (22 * 4**qubits - 72 * 2**qubits + 80) // 48


def load_network(path: str | os.PathLike[str]) -> Network:
    """Open a file that `Network.save` wrote. Nothing in it is run or unpickled."""
    arrays, record = load_arrays(path, _FORMAT)
    try:
        widths = json.loads(record["settings"])["widths"]
        return Network([arrays[f"layer_{i}"] for i in range(len(widths) - 1)])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged network ({error}). Copy or save it again.") from None
