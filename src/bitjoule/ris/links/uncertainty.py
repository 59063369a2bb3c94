"""Rates on the true channels, when only estimates are known.

A user's rate depends on its own channel error alone, which is

    e_k = √user_k · z diag(φ) Ĝ + √(bs_ris · ‖(ĥ_k + √user_k · z) diag(φ)‖² + white_k) · z′

for standard complex normal z (N entries) and z′ (M entries). That is exact, and takes N + M random
numbers a draw where perturbing every entry would take N·M. Only |φ| matters to its distribution.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bitjoule.core.seeds import complex_normal, generator
from bitjoule.fields import Array
from bitjoule.ris.model import sinr, squared
from bitjoule.shapes import off_diagonal

_BLOCK = 256
_MOST_ENTRIES = 300_000  # in one array of draws, or of what the users hear in them


class Errors(NamedTuple):
    """Error variances, and the estimates with |φ| folded in. All lead with S samples."""

    incident: Array  # diag|φ| Ĝ, (N, M)
    reflected: Array  # Ĥ, (K, N)
    amplitude: Array  # |φ|, (N,)
    bs_ris: Array  # ()
    user: Array  # (K,)
    white: Array  # (K,): from the direct link and from a cascade


def describe(
    incident: Array, reflected: Array, direct: Array, error: Array, amplitude: Array, cascade: bool
) -> Errors:
    def variance(array: Array, *axes: int) -> Array:
        count = max(1, math.prod(array.shape[axis] for axis in axes))
        return np.asarray(error[:, None] * (np.abs(array.astype(complex)) ** 2).sum(axes) / count)

    by_path, user, white = variance(incident, 2, 3), variance(reflected, 2), variance(direct, 2)
    if cascade:
        white = white + by_path * (amplitude**2).sum(-1, keepdims=True)
        by_path, user = 0 * by_path, 0 * user
    parts = (
        incident[:, 0] * amplitude[..., None],
        reflected,
        amplitude,
        by_path[:, 0],
        user,
        white,
    )
    return Errors(*(np.broadcast_to(part, (len(amplitude), *part.shape[1:])) for part in parts))


@functools.lru_cache(maxsize=8)
def _block(seed: int, purpose: str, number: int, count: int, length: int) -> Array:
    half = complex_normal(generator(seed, purpose, number), (count + 1) // 2, length)
    return np.concatenate([half, -half])[:count]


def noise_draws(seed: int, purpose: str, count: int, length: int, block: int) -> Iterator[Array]:
    """`count` rows from CN(0, 1), at most `block` at a time. Opposite pairs cancel their mean."""
    block = min(block, 2 * max(1, _MOST_ENTRIES // (2 * length)))
    for number, first in enumerate(range(0, count, block)):
        yield _block(seed, purpose, number, min(block, count - first), length)


def expected_rates(
    errors: Errors, received: Array, precoder: Array, noise: Array, draws: int, seed: int
) -> Array:
    """Mean rates (S, K) over draws of the true channels. `received` is the estimated C·W."""
    users, (elements, antennas) = received.shape[1], errors.incident.shape[1:]
    rates, noise = np.zeros(received.shape[:2]), np.broadcast_to(noise, received.shape[:2])
    gains, arriving = errors.amplitude**2, errors.incident @ precoder
    weighted = errors.reflected.conj() * gains[:, None]
    estimated = (weighted * errors.reflected).real.sum(-1)
    block = min(_BLOCK, 2 * max(1, _MOST_ENTRIES // (2 * users**2)))
    for both in noise_draws(seed, "score", draws, elements + antennas, block):
        z, fresh = both[:, :elements], both[:, elements:]
        z_power = z.real**2 + z.imag**2
        for s, user in enumerate(errors.user):
            strength = estimated[s] + 2 * np.sqrt(user) * (z @ weighted[s].T).real
            strength += user * (z_power @ gains[s])[:, None]
            spread = np.sqrt(np.maximum(errors.bs_ris[s] * strength + errors.white[s], 0))
            heard = received[s] + np.sqrt(user)[:, None] * (z @ arriving[s])[:, None, :]
            heard += spread[..., None] * (fresh @ precoder[s])[:, None, :]
            rates[s] += np.log1p(sinr(squared(heard), noise[s], off_diagonal(users))).sum(0)
    return rates / (draws * math.log(2))
