"""Depolarising noise on the perceptrons of a dissipative network.

After each perceptron, with chance e, its qubits (the previous layer and its own) are replaced by
the maximally mixed state. If the last such error strikes perceptron j, the earlier outputs keep
their state τ_j, output j is I/2, and the later ones see a mixed layer and give a fixed state κ_j.
So the first k outputs are in

    τ_k = (1 − e)^k ρ_k + Σ_{j<k} e (1 − e)^(k−1−j) τ_j ⊗ I/2 ⊗ κ_j,

where ρ_k is their state without noise, and no register larger than a layer is ever simulated.
"""

import numpy as np

from bitjoule.fields import Array
from bitjoule.quantum import layers


def forward(error: float, network: list[Array], states: Array) -> Array:
    """`layers.forward` under noise."""
    if not error:
        return layers.forward(np, network, states)
    density = _depolarised(layers.forward(np, network[:1], states), network[0], error)
    for isometries in network[1:]:
        density = _depolarised(layers.passed_on(np, isometries, density), isometries, error)
    return density


def probabilities(error: float, network: list[Array], states: Array) -> Array:
    """`layers.probabilities` under noise."""
    if not error:
        return layers.probabilities(np, network, states)
    return forward(error, network, states).diagonal(0, 1, 2).real


def _depolarised(outputs: Array, isometries: Array, error: float) -> Array:
    """A layer's output density matrices (S, d, d) under noise, given those without."""
    tails = [_after_error(isometries[j + 1 :]) for j in range(len(isometries))]
    heads = [_first_qubits(outputs, 0)]  # the trace, below 1 for a part of a mixed state
    for k in range(1, len(isometries) + 1):
        state = (1 - error) ** k * _first_qubits(outputs, k)
        for j in range(k):
            chance = error * (1 - error) ** (k - 1 - j)
            state += np.kron(heads[j], chance * _first_qubits(tails[j], k - j))
        heads.append(state)
    return heads[-1]


def _after_error(later: Array) -> Array:
    """I/2 ⊗ κ, as (1, d, d), where κ is what the `later` perceptrons make of a mixed layer."""
    joint = layers.compose(np, later)[-1]
    state = np.einsum("abc,adc->bd", joint, joint.conj()) / len(joint)
    return np.kron(np.eye(2) / 2, state)[None]


def _first_qubits(density: Array, count: int) -> Array:
    """With the other qubits traced out."""
    kept, rest = 2**count, density.shape[-1] >> count
    return np.einsum("xarbr->xab", density.reshape(-1, kept, rest, kept, rest))
