"""Reading the states that a user gives: pure ones as amplitudes, mixed ones as density matrices."""

from typing import Any, NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers

COMPLEX = Field("", "complex")
_ROUNDING = 1e-6


class States(NamedTuple):
    """Each state as a few vectors v, with ρ = Σ v v†. A pure state has one."""

    vectors: Array  # (S, rank, d)
    batched: bool  # whether they came with a sample axis


def read_states(name: str, given: Any, qubits: int) -> States:
    """From (d,) or (S, d) amplitudes, or from (d, d) or (S, d, d) density matrices."""
    array, size = as_numbers(name, given, COMPLEX).astype(complex, copy=False), 2**qubits
    if array.shape[-2:] == (size, size) and array.size and _holds_densities(array):
        return States(_factors(name, array.reshape(-1, size, size)), array.ndim == 3)
    if array.ndim not in (1, 2) or array.shape[-1] != size or not array.size:
        raise InputError(
            f"{name} has shape {array.shape}. It should be (samples, {size}), "
            f"or (samples, {size}, {size}) for mixed states."
        )
    rows = np.atleast_2d(array)
    norms = np.sqrt(np.vecdot(rows, rows).real)
    if (worst := np.abs(norms - 1)).max() > _ROUNDING:
        raise InputError(
            f"{name}[{worst.argmax()}] has length {norms[worst.argmax()]:.6g}, so it is not "
            "normalised. Divide each state by its length."
        )
    return States(rows[:, None], array.ndim == 2)


def read_pure(name: str, given: Any, qubits: int) -> Array:
    """(S, d) amplitudes."""
    vectors = read_states(name, given, qubits).vectors
    if vectors.shape[1] > 1:
        raise InputError(f"{name} must be pure, not mixed. Give amplitudes.")
    return vectors[:, 0]


def _holds_densities(array: Array) -> bool:
    if array.ndim != 2:
        return array.ndim == 3
    # The squares in a density matrix sum to at most 1, and those in d pure states to d.
    return bool(abs(array.trace() - 1) < _ROUNDING and np.vdot(array, array).real < 1.5)


def _factors(name: str, densities: Array) -> Array:
    values, vectors = np.linalg.eigh(densities)
    faults = {
        "is not Hermitian": np.abs(densities - densities.conj().swapaxes(1, 2)).max((1, 2)),
        "has a trace other than 1": np.abs(values.sum(1) - 1),
        "has a negative eigenvalue": -values[:, 0],
    }
    for words, excess in faults.items():
        if excess.max() > _ROUNDING:
            raise InputError(
                f"{name}[{excess.argmax()}] {words}. Give density matrices, or rows of amplitudes."
            )
    rank = (values > 1e-14).sum(1).max()
    scaled = vectors * np.sqrt(np.maximum(values, 0))[:, None]
    return scaled.swapaxes(1, 2)[:, -rank:]
