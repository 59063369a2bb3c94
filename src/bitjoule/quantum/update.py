"""The training step of Beer et al. (2020), arranged as a few matrix products."""

import math

import numpy as np

from bitjoule.fields import Array
from bitjoule.quantum.layers import compose, perceptron_gradients, spread, traced, transfer

_BLOCK = 64  # samples at a time, so that their amplitudes stay in the cache
_TAYLOR = np.array([1 / math.factorial(power) for power in range(12)])

# Once glibc has seen a block this large freed, it stops handing smaller ones back to the system.
# Otherwise a third of a step goes on faulting the same temporaries in again.
np.empty(2**21)


def gradients(layers: list[Array], states: Array, targets: Array) -> tuple[list[Array], float]:
    """Each perceptron's Γ for the summed fidelity, and the mean fidelity."""
    maps = [compose(np, isometries) for isometries in layers]
    transfers = [transfer(each[-1]) for each in maps[1:]]
    # Fidelity is Σ projector·ρ. Past layer 1 everything is linear, so a batch larger than d² folds
    # into one term for each entry of the projector.
    count, projectors = (
        len(states),
        (targets.conj()[:, :, None] * targets[:, None]).reshape(len(states), -1),
    )
    folds = projectors.shape[1] < count
    observed = [np.eye(projectors.shape[1], dtype=complex) if folds else projectors]
    for matrix in reversed(transfers):
        observed.insert(0, observed[0] @ matrix.T)
    density, pull = _first_layer(
        maps[0][-1], states, projectors @ observed[0] if folds else observed[0]
    )
    density, pulls = projectors.T @ density if folds else density, [pull]
    fidelity = (observed[0] * density).sum().real / count
    for each, matrix, seen in zip(maps[1:], transfers, observed[1:], strict=True):
        size, outputs = each[-1].shape[:2]
        both = (seen.T @ density).reshape(outputs, outputs, size, size).transpose(0, 2, 1, 3)
        pulls.append(each[-1].reshape(size, -1) @ both.reshape(outputs * size, -1))
        density = density @ matrix
    return [perceptron_gradients(*parts) for parts in zip(layers, maps, pulls, strict=True)], float(
        fidelity
    )


def _first_layer(joint: Array, states: Array, observed: Array) -> tuple[Array, Array]:
    """Each sample's flattened ρ after layer 1, and the derivative by conj(V)."""
    size, outputs = joint.shape[:2]
    density, pull = (
        np.empty((len(states), outputs, outputs), complex),
        np.zeros((size * outputs, size), complex),
    )
    for first in range(0, len(states), _BLOCK):
        block = slice(first, first + _BLOCK)
        amplitudes = spread(joint, states[block])
        density[block] = traced(amplitudes)
        weighted = amplitudes @ observed[block].reshape(-1, outputs, outputs)
        pull += weighted.reshape(len(weighted), -1).T @ states[block].conj()
    return density.reshape(len(states), -1), pull


def rotate(unitary: Array, gradient: Array, size: float) -> Array:
    """exp(iεK)·U, where iεK = size·(Γ W† − W Γ†)."""
    half = (size * gradient) @ unitary[:, ::2].conj().T
    return _exponential(half - half.conj().T) @ unitary


def _exponential(matrix: Array) -> Array:
    """To rounding, by a Taylor series in threes. SciPy's `expm` takes twice as long."""
    square = matrix @ matrix
    norm = np.vdot(square, square).real ** 0.25
    halvings = max(0, math.ceil(math.log2(max(norm, 1e-300) / 0.25)))
    if halvings:
        matrix, square, norm = matrix * 0.5**halvings, square * 0.25**halvings, 0.25
    terms, cube = 6 if norm < 6e-3 else 9 if norm < 0.07 else 12, square @ matrix
    groups = _TAYLOR[:terms].reshape(-1, 3)[:, 1:] @ np.array([matrix, square]).reshape(2, -1).view(
        float
    )
    groups[:, :: 2 * len(matrix) + 2] += _TAYLOR[:terms:3, None]
    *lower, total = groups.view(complex).reshape(-1, *matrix.shape)
    for group in reversed(lower):
        total = cube @ total
        total += group
    for _ in range(halvings):
        total = total @ total
    return total
