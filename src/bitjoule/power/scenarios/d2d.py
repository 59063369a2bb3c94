"""Device-to-device links under the short-range outdoor model of ITU-R P.1411."""

import math
from typing import Any

import numpy as np

from bitjoule.core.seeds import draw_samples
from bitjoule.fields import Array, number
from bitjoule.power.problem import Problem
from bitjoule.power.scenarios.drawing import (
    checked_bandwidth,
    checked_sizes,
    noise_divisor,
    problem_of,
)
from bitjoule.units import from_db

_WAVELENGTH = 299_792_458 / 2.4e9
_HEIGHT = 1.5  # metres, at both ends
_SHORTEST, _LONGEST = 2.0, 65.0  # metres from a transmitter to its receiver
_NEAREST = 1.0  # metres. The model does not hold closer in.
_AREA_PER_LINK = 5000.0  # m²: 50 links in a square of 500 m
_ANTENNA_GAIN = from_db(2.5)  # toward a link's own receiver
_NOISE_DENSITY = from_db(-169 - 30)  # W/Hz


def path_gain(distance: Array) -> Array:
    """The median line-of-sight curve: 20 dB a decade up to the breakpoint, and 40 beyond."""
    breakpoint_at = 4 * _HEIGHT**2 / _WAVELENGTH
    at_breakpoint = (_WAVELENGTH**2 / (8 * math.pi * _HEIGHT**2)) ** 2 * from_db(-6)
    ratio = np.maximum(distance, _NEAREST) / breakpoint_at
    return at_breakpoint / ratio ** np.where(ratio > 1, 4, 2)


def _receivers(rng: np.random.Generator, transmitters: Array, side: float) -> Array:
    """Each is redrawn until it lies in the square."""
    places = np.empty_like(transmitters)
    outside = np.ones(places.shape, bool)
    while count := np.count_nonzero(outside):
        reach = rng.uniform(_SHORTEST, _LONGEST, count)
        places[outside] = transmitters[outside] + reach * np.exp(2j * np.pi * rng.random(count))
        outside = np.maximum(np.abs(places.real), np.abs(places.imag)) > side / 2
    return places


def d2d(
    *,
    samples: int | None = 2000,
    users: int = 10,
    side: float | None = None,
    shadowing_db: float = 0.0,
    bandwidth: float | str = 5e6,
    seed: int = 0,
    first: int = 0,
    **fields: Any,
) -> Problem:
    """The device-to-device network of Shen and Yu (2017), at 2.4 GHz.

    Transmitters fall uniformly in a square of `side` metres, by default at 200 to the km², and
    each receiver 2 to 65 m from its own. Gains follow ITU-R P.1411 with antennas 1.5 m high,
    plus 2.5 dB on a link's own path and log-normal shadowing of `shadowing_db`. `p_max` is 40 dBm,
    and the objective is the sum rate. `first` numbers the first sample, and `fields` go to
    `Problem`.

    Rates have no SNR gap unless you give one. The public code for FPLinQ scores with
    `snr_gap="6dB"`. For rates in bit/s/Hz, give `per_hertz=True`.

    By default the noise is −169 dBm/Hz, and the gains come divided by it. A `noise` of your own
    takes its place, and then the gains are the physical ones.
    """
    span, users = checked_sizes(samples, first, users)
    width = math.sqrt(_AREA_PER_LINK * users) if side is None else number("side", side, 10, 1e6)
    spread = number("shadowing_db", shadowing_db, 0, 30)
    bandwidth = checked_bandwidth(bandwidth, fields)
    antennas = np.where(np.eye(users), _ANTENNA_GAIN, 1.0)
    scale = antennas / noise_divisor(fields, _NOISE_DENSITY * bandwidth)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        transmitters = width * (rng.random((count, users, 2)) - 0.5).view(complex)[..., 0]
        receivers = _receivers(rng, transmitters, width)
        gains = scale * path_gain(np.abs(receivers[:, :, None] - transmitters[:, None]))
        return (gains * 10 ** (spread / 10 * rng.standard_normal(gains.shape)),)

    (gains,) = draw_samples(draw, seed, "d2d", span, users * users)
    defaults = {"bandwidth": bandwidth, "p_max": "40dBm", "objective": "sum-rate"}
    return problem_of({"gains": gains}, fields, **defaults).as_drawn(samples, first)
