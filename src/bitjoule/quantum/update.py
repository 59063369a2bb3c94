"""The training step of Beer et al. (2020), arranged as a few matrix products."""

import math

import numpy as np

from bitjoule.fields import Array
from bitjoule.quantum.layers import compose, perceptron_gradients, transfer

_BLOCK = 64  # samples at a time, so that their amplitudes stay in the cache
_TAYLOR = np.array([1 / math.factorial(power) for power in range(12)])


def gradients(layers: list[Array], states: Array, targets: Array) -> tuple[list[Array], float]:
    """Each perceptron's Γ for the summed fidelity, and the mean fidelity."""
    maps = [compose(np, isometries) for isometries in layers]
    transfers = [transfer(each[-1]) for each in maps[1:]]
    count = len(states)
    projectors = (targets.conj()[:, :, None] * targets[:, None]).reshape(count, -1)
    # Fidelity is Σ projector·ρ. Past layer 1 everything is linear, so a batch larger than d² folds
    # into one term for each entry of the projector.
    folds = projectors.shape[1] < count
    observed = [np.eye(projectors.shape[1], dtype=complex) if folds else projectors]
    for matrix in reversed(transfers):
        observed.insert(0, observed[0] @ matrix.T)
    each_observed = projectors @ observed[0] if folds else observed[0]
    density, pull = _first_layer(maps[0][-1], states, each_observed)
    if folds:
        density = projectors.T @ density
    fidelity = float((observed[0] * density).sum().real / count)
    pulls = [pull]
    for each, matrix, seen in zip(maps[1:], transfers, observed[1:], strict=True):
        size, outputs = each[-1].shape[:2]
        both = (seen.T @ density).reshape(outputs, outputs, size, size).transpose(0, 2, 1, 3)
        pulls.append(each[-1].reshape(size, -1) @ both.reshape(outputs * size, -1))
        density = density @ matrix
    found = [perceptron_gradients(*parts) for parts in zip(layers, maps, pulls, strict=True)]
    return found, fidelity


def _allocate_together(*shapes: tuple[int, ...]) -> list[Array]:
    """Complex arrays in one allocation. Apart, each step would pay a third more for fresh pages."""
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    parts = np.split(np.empty(ends[-1], complex), ends[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _first_layer(joint: Array, states: Array, observed: Array) -> tuple[Array, Array]:
    """Each sample's flattened ρ after layer 1, and the derivative by conj(V)."""
    size, outputs = joint.shape[:2]
    pull = np.zeros((size * outputs, size), complex)
    wide, square = (len(states), size, outputs), (len(states), outputs, outputs)
    amplitudes, conjugates, weighted, density = _allocate_together(wide, wide, wide, square)
    for first in range(0, len(states), _BLOCK):
        block = slice(first, first + _BLOCK)
        inputs, psi = states[block], amplitudes[block]
        np.matmul(inputs, joint.reshape(-1, size).T, out=psi.reshape(len(inputs), -1))
        np.matmul(psi.swapaxes(1, 2), np.conjugate(psi, out=conjugates[block]), out=density[block])
        np.matmul(psi, observed[block].reshape(-1, outputs, outputs), out=weighted[block])
        pull += weighted[block].reshape(len(inputs), -1).T @ inputs.conj()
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
    terms = 6 if norm < 6e-3 else 9 if norm < 0.07 else 12
    cube = square @ matrix
    powers = np.array([matrix, square]).reshape(2, -1).view(float)
    groups = _TAYLOR[:terms].reshape(-1, 3)[:, 1:] @ powers
    groups[:, :: 2 * len(matrix) + 2] += _TAYLOR[:terms:3, None]
    *lower, total = groups.view(complex).reshape(-1, *matrix.shape)
    for group in reversed(lower):
        total = cube @ total
        total += group
    for _ in range(halvings):
        total = total @ total
    return total
