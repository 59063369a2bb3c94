"""A circuit of one- and two-qubit gates, for qubits in a line.

Every qubit is turned by RY. Then, in each layer, CZ joins all neighbours and RY turns every qubit
again. All amplitudes stay real. The first qubit is the most significant, and in simulation the
samples come last.
"""

from typing import Any

import numpy as np

from bitjoule.core.loops import in_turn
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers
from bitjoule.quantum.devices import (
    Resources,
    add_measurement,
    import_qiskit,
    measured,
    read_gate_error,
)

MOST_QUBITS = 12
_MOST_NOISY_QUBITS = 10  # a density matrix has the square of a state's entries
_CHUNK_ENTRIES = 2**17
_REAL = Field("", low=-1e30)


def bits(qubits: int) -> Array:
    """(2^qubits, qubits): what each qubit reads in each outcome."""
    return (np.arange(2**qubits)[:, None] >> np.arange(qubits)[::-1]) & 1


def _neighbours(qubits: int) -> list[int]:
    """The first qubit of each CZ, in an order that runs in two rounds."""
    return [*range(0, qubits - 1, 2), *range(1, qubits - 1, 2)]


def _signs(qubits: int, firsts: list[int]) -> Array:
    """The diagonal of these CZ gates."""
    read = bits(qubits)
    both = sum((read[:, first] & read[:, first + 1] for first in firsts), np.zeros(2**qubits))
    return (1 - 2 * (both % 2)).astype(np.float32)


def _turned(xp: Any, state: Any, angles: Any) -> Any:
    """After RY on each qubit. `angles` is (qubits, S)."""
    for qubit, (cos, sin) in enumerate(zip(xp.cos(angles / 2), xp.sin(angles / 2), strict=True)):
        halves = state.reshape(2**qubit, 2, -1, state.shape[-1])
        zero, one = halves[:, 0], halves[:, 1]
        state = xp.stack([cos * zero - sin * one, sin * zero + cos * one], 1)
    return state.reshape(-1, state.shape[-1])


def _ground(xp: Any, size: int, angles: Any) -> Any:
    return xp.eye(size, 1, dtype=angles.dtype) * xp.ones_like(angles[0, 0])


def angles_of(xp: Any, weights: Any, inputs: Any) -> Any:
    """(layers + 1, qubits, S)."""
    return xp.einsum("lqf,sqf->lqs", weights, inputs)


def chances(xp: Any, angles: Any) -> Any:
    """(S, 2^qubits), without noise, for NumPy and JAX alike."""
    qubits = angles.shape[1]
    signs = _signs(qubits, _neighbours(qubits))[:, None]

    def layer(state: Any, turns: Any) -> Any:
        return _turned(xp, signs * state, turns)  # CZ leaves the first layer's |0…0⟩ as it is

    return in_turn(xp, layer, _ground(xp, 2**qubits, angles), angles).T ** 2


def _noisy_chances(angles: Array, error: float) -> Array:
    """From the density matrix, held as a state of twice the qubits."""
    _, qubits, count = angles.shape
    doubled = np.tile(angles, (1, 2, 1))
    density = _turned(np, _ground(np, 4**qubits, angles), doubled[0])
    for turns in doubled[1:]:
        for first in _neighbours(qubits):
            signs = _signs(qubits, [first])
            density *= np.outer(signs, signs).reshape(-1, 1)
            around = (2**first, 4, 2 ** (qubits - first - 2))
            _depolarise(density.reshape(*around, *around, count), error)
        density = _turned(np, density, turns)
    return density[:: 2**qubits + 1].T


def _depolarise(density: Array, error: float) -> None:
    """ρ ← (1 − e)·ρ + e·tr(ρ) ⊗ I/4 in place, for the pair of qubits on axes 1 and 4."""
    mixed = error / 4 * density.trace(axis1=1, axis2=4)
    density *= 1 - error
    for pair in range(4):
        density[:, pair, :, :, pair] += mixed


class Circuit:
    """Each angle is linear in its qubit's inputs, by `weights` (layers + 1, qubits, inputs)."""

    def __init__(self, weights: Any) -> None:
        self.weights = as_numbers("weights", weights, _REAL)
        if self.weights.ndim != 3 or not self.weights.size or self.qubits > MOST_QUBITS:
            raise InputError(
                f"weights has shape {self.weights.shape}. It should be (layers + 1, qubits, "
                f"inputs), with at most {MOST_QUBITS} qubits."
            )

    @property
    def qubits(self) -> int:
        return self.weights.shape[1]

    @property
    def layers(self) -> int:
        """Of CZ gates."""
        return len(self.weights) - 1

    @property
    def resources(self) -> Resources:
        rounds = min(2, self.qubits - 1)
        gates = self.layers * (self.qubits - 1)
        return Resources(self.qubits, gates, 1 + self.layers * (1 + rounds))

    def contrast(self, gate_error: float | None) -> Array:
        """(qubits,): the chance that none of a qubit's own CZ gates fails."""
        place = np.arange(self.qubits)
        neighbours = np.minimum(place, 1) + np.minimum(place[::-1], 1)
        return (1 - read_gate_error(gate_error)) ** (self.layers * neighbours)

    def check_noise(self, gate_error: float | None) -> None:
        if gate_error and self.qubits > _MOST_NOISY_QUBITS:
            raise InputError(
                f"gate_error is simulated for up to {_MOST_NOISY_QUBITS} qubits, and this circuit "
                f"has {self.qubits}. Leave it out."
            )

    def _angles(self, inputs: Any) -> Array:
        inputs = as_numbers("inputs", inputs, _REAL)
        if inputs.shape[1:] != self.weights.shape[1:] or not inputs.size:
            raise InputError(
                f"inputs has shape {inputs.shape}. It should be (samples, {self.qubits}, "
                f"{self.weights.shape[2]})."
            )
        return angles_of(np, self.weights, inputs)

    def probabilities(
        self,
        inputs: Any,
        shots: int | None = None,
        seed: int = 0,
        first: int = 0,
        *,
        gate_error: float | None = None,
    ) -> Array:
        """As `Network.probabilities`. `gate_error` is the chance that a CZ depolarises its pair."""
        error, angles = read_gate_error(gate_error), self._angles(inputs)
        self.check_noise(error)
        step = max(1, _CHUNK_ENTRIES // (4 if error else 2) ** self.qubits)
        chunks = [angles[..., low : low + step] for low in range(0, angles.shape[-1], step)]
        exact = [_noisy_chances(each, error) if error else chances(np, each) for each in chunks]
        return measured(np.concatenate(exact), shots, seed, first)

    def to_qiskit(self, inputs: Any, measure: bool = False) -> Any:
        """For one sample's inputs. Measured bit strings read as the index of our outcome."""
        qiskit = import_qiskit()
        register = qiskit.QuantumRegister(self.qubits, "link")
        circuit = qiskit.QuantumCircuit(register)
        line = register[::-1]  # Qiskit lists the least significant qubit first
        for layer, turns in enumerate(self._angles([inputs])[..., 0]):
            if layer:
                for first in _neighbours(self.qubits):
                    circuit.cz(line[first], line[first + 1])
            for qubit, angle in zip(line, turns, strict=True):
                circuit.ry(angle, qubit)
        if measure:
            add_measurement(circuit, register)
        return circuit

    def __repr__(self) -> str:
        return f"Circuit(qubits={self.qubits}, layers={self.layers})"
