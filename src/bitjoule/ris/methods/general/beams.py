"""A precoder from free numbers.

At high SNR a plain precoder must follow every move of the surface to many digits, or its users
interfere, and a climb crawls. So its main part is the MMSE beams of the channel at hand:

    W ∝ unit columns of (Λ + Bᴴ diag(q) B)⁻¹ Bᴴ · diag(amplitudes) + free

B has a row vᴴ C_k for each stream, and Λ prices the antennas. That form holds the optimum of
every objective that rises with the rates. `free` holds the rest.
"""

from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.general.algebra import inverse
from bitjoule.general.coordinates import Blocks
from bitjoule.ris.design import Design
from bitjoule.ris.model import squared
from bitjoule.ris.problem import Problem
from bitjoule.shares import share_of


def unit(xp: Any, array: Tensor, axis: int | tuple[int, ...]) -> Tensor:
    return array / xp.sqrt(squared(array).sum(axis, keepdims=True) + 1e-200)


def block_sizes(problem: Problem) -> dict[str, int]:
    carriers, users, user_antennas, streams, antennas = problem.shape
    count = carriers * users * streams
    return {
        "amplitudes": count,
        "tilt": count,  # sets q apart from amplitudes²
        "combiners": 2 * count * user_antennas if user_antennas > 1 else 0,
        "prices": 0 if problem.has_one_budget() else antennas,
        "free": 2 * count * antennas,
        "backoff": 1,
    }


def as_complex(block: Tensor, *shape: int) -> Tensor:
    parts = block.reshape(len(block), 2, *shape)
    return parts[:, 0] + 1j * parts[:, 1]


def as_block(array: Tensor) -> Tensor:
    return np.stack([array.real, array.imag], 1).reshape(len(array), -1)


def _mmse_beams(xp: Any, rows: Tensor, uplink: Tensor) -> Tensor:
    """(…, M, streams), for rows scaled to unit noise and their uplink powers."""
    streams, antennas = rows.shape[-2:]
    matched, loaded = rows.conj().swapaxes(-1, -2), uplink[..., None] * rows
    if streams <= antennas:
        return matched @ inverse(xp, np.eye(streams) + loaded @ matched)
    return inverse(xp, np.eye(antennas) + matched @ loaded) @ matched


def white_rows(surface: Design) -> Tensor:
    """(starts, F, K, R, M): the channel over the root of each row's noise."""
    rows = surface.rows.reshape(-1, *surface.shape[:3], surface.shape.antennas)
    return rows / surface.xp.sqrt(surface.row_noise)[..., None]


def transmit_power(xp: Any, problem: Problem, backoff: Tensor) -> Tensor:
    return problem.unit_power(xp) * problem.headroom() * share_of(xp, backoff)


def precoder(surface: Design, point: Blocks) -> Tensor:
    xp, problem = surface.xp, surface.problem
    carriers, users, user_antennas, streams, antennas = surface.shape
    by_stream = (-1, carriers, users * streams)
    root = xp.sqrt(transmit_power(xp, problem, point["backoff"]))[..., None, None]
    rows = white_rows(surface)
    if user_antennas > 1:
        combiners = as_complex(point["combiners"], carriers, users, streams, user_antennas)
        rows = unit(xp, combiners, -1) @ rows
    cheap = (
        xp.exp(-point["prices"])[:, None, None] if point["prices"].size else xp.ones((1, 1, 1, 1))
    )
    live = problem.live_antennas(xp)[:, None, None]
    rows = rows.reshape(*by_stream, antennas) * (root * cheap * live)
    amplitudes = unit(xp, point["amplitudes"], -1)
    uplink = unit(xp, amplitudes * xp.exp(point["tilt"]), -1).reshape(by_stream) ** 2
    main = unit(xp, _mmse_beams(xp, rows, uplink) * cheap.swapaxes(-1, -2), -2)
    free = as_complex(point["free"], carriers, antennas, users * streams)
    free = free * live.swapaxes(-1, -2)
    beams = unit(xp, main * amplitudes.reshape(by_stream)[:, :, None] + free, (1, 2, 3)) * root
    return beams.reshape(-1, *problem.shape_of(problem.VARIABLES["precoder"]))
