"""What running on a device involves: gates to count, measurements to make, and Qiskit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bitjoule.core.seeds import generator
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers, number, whole_number

MOST_SHOTS = 10**15


class Resources(NamedTuple):
    """The size of a circuit of one- and two-qubit gates, without its measurements."""

    qubits: int
    two_qubit_gates: int
    depth: int
    upper_bounds: bool = False  # whether the last two wait on a compiler, which may do better


def read_gate_error(gate_error: float | None) -> float:
    return 0.0 if gate_error is None else number("gate_error", gate_error, 0, 1)


def measured(chances: Array, shots: int | None, seed: int, first: int) -> Array:
    """Each outcome's share of `shots` measurements, drawn from the seed and the row's number."""
    chances = np.maximum(chances, 0)
    if shots is None:
        return chances
    shots = whole_number("shots", shots, 1, MOST_SHOTS)
    counts = [
        generator(seed, "shots", first + i).multinomial(shots, row / row.sum())
        for i, row in enumerate(chances)
    ]
    return np.array(counts) / shots


def frequencies(counts: Any, qubits: int) -> Array:
    """(S, 2^qubits), from one sample's counts or a list of them, each a mapping or a full row."""
    if isinstance(counts, Mapping):
        counts = [counts]
    if isinstance(counts, list | tuple):
        counts = [_row(each, qubits) if isinstance(each, Mapping) else each for each in counts]
    rows = np.atleast_2d(as_numbers("counts", counts, Field("")))
    if rows.ndim != 2 or rows.shape[1] != 2**qubits:
        raise InputError(
            f"counts has shape {rows.shape}. Give each sample a count for each of the "
            f"{2**qubits} outcomes, or a dict like {{'{'0' * qubits}': 12}}."
        )
    totals = rows.sum(1, keepdims=True)
    if not totals.all():
        raise InputError(f"Sample {totals.argmin()} has no counts. Measure it at least once.")
    return rows / totals


def _row(counts: Mapping[Any, Any], qubits: int) -> Array:
    row = np.zeros(2**qubits)
    for key, count in counts.items():
        row[_outcome(key, qubits)] += number(f"counts[{key!r}]", count, 0, 1e30)
    return row


def _outcome(key: object, qubits: int) -> int:
    if isinstance(key, str) and len(key) == qubits and set(key) <= {"0", "1"}:
        return int(key, 2)
    if isinstance(key, int | np.integer) and 0 <= key < 2**qubits:
        return int(key)
    raise InputError(
        f"counts has the outcome {key!r}, but the circuit measures {qubits} qubits. "
        f"Give strings of {qubits} bits, or whole numbers below {2**qubits}."
    )


def import_qiskit() -> Any:
    try:
        import qiskit
    except ImportError:
        raise InputError(
            'Exporting needs Qiskit. Install it with: pip install ".[qiskit]"'
        ) from None
    return qiskit


def add_measurement(circuit: Any, register: Any) -> None:
    bits = import_qiskit().ClassicalRegister(len(register), "outcome")
    circuit.add_register(bits)
    circuit.measure(register, bits)
