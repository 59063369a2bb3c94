"""The linear algebra of one layer. The forward functions serve NumPy and JAX alike.

A layer has m inputs and n outputs, and D = 2^m. The first qubit is the most significant.
Perceptron j acts on the previous layer and its own qubit, which starts in |0⟩, so only the
isometry W_j[a, b, a′] = U_j[2a + b, 2a′] matters.
"""

from typing import Any

import numpy as np

from bitjoule.fields import Array


def compose(xp: Any, isometries: Any) -> list[Any]:
    """V_j[a, β, c] for j = −1 … n − 1: the first perceptrons' joint map from c to (a, β)."""
    size = isometries.shape[-1]
    maps = [xp.eye(size, dtype=isometries.dtype)[:, None, :]]
    for j, isometry in enumerate(isometries):
        product = isometry @ maps[-1].reshape(size, -1) if j else isometry
        maps.append(product.reshape(size, 2, -1, size).swapaxes(1, 2).reshape(size, -1, size))
    return maps


def spread(joint: Any, states: Any) -> Any:
    """Ψ[x, a, β] = V·x for pure inputs."""
    return (states @ joint.reshape(-1, joint.shape[-1]).T).reshape(len(states), *joint.shape[:2])


def traced(spread_states: Any) -> Any:
    """ρ[x, β, β′], with the previous layer traced out."""
    return spread_states.swapaxes(1, 2) @ spread_states.conj()


def transfer(joint: Any) -> Any:
    """The layer as a matrix on flattened density matrices: T[(c, c′), (β, β′)]."""
    size, outputs = joint.shape[:2]
    flat = joint.reshape(size, -1)
    product = (flat.T @ flat.conj()).reshape(outputs, size, outputs, size)
    return product.transpose(1, 3, 0, 2).reshape(size * size, -1)


def passed_on(xp: Any, isometries: Any, density: Any) -> Any:
    """A layer's output density matrices, from those of its input."""
    size = 2 ** len(isometries)
    flat = density.reshape(len(density), -1) @ transfer(compose(xp, isometries)[-1])
    return flat.reshape(-1, size, size)


def forward(xp: Any, layers: Any, states: Any) -> Any:
    """Output density matrices (S, d, d), from each layer's isometries (n, 2D, D)."""
    density = traced(spread(compose(xp, layers[0])[-1], states))
    for isometries in layers[1:]:
        density = passed_on(xp, isometries, density)
    return density


def probabilities(xp: Any, layers: Any, states: Any) -> Any:
    """The diagonal of `forward`. A single layer needs no density matrix for it."""
    if len(layers) > 1:
        return forward(xp, layers, states).diagonal(0, 1, 2).real
    amplitudes = spread(compose(xp, layers[0])[-1], states)
    return (amplitudes.real**2 + amplitudes.imag**2).sum(1)


def perceptron_gradients(isometries: Array, maps: list[Array], pull: Array) -> Array:
    """Γ_j, the derivative by conj(W_j), given `pull`, the one by conj(V)."""
    size, gradients = isometries.shape[-1], np.empty(isometries.shape, complex)
    for j in reversed(range(len(isometries))):
        rows = pull.reshape(size, -1, 2, size).swapaxes(1, 2).reshape(2 * size, -1)
        gradients[j] = rows @ maps[j].reshape(size, -1).conj().T if j else rows
        if j:
            pull = isometries[j].conj().T @ rows
    return gradients
