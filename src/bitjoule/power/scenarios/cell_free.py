"""The uplink of cell-free massive MIMO, with matched filters and estimated channels."""

import math
from typing import Any

import numpy as np

from bitjoule.core.seeds import draw_samples
from bitjoule.fields import Array, check_size, number, whole_number
from bitjoule.power.problem import Problem
from bitjoule.power.scenarios.drawing import (
    checked_bandwidth,
    checked_sizes,
    noise_divisor,
    problem_of,
)
from bitjoule.units import from_db

_NEAR, _FAR = 10.0, 50.0  # metres, between the three slopes
_NOISE_DENSITY = 1.380649e-23 * 290 * from_db(9)  # W/Hz, with a noise figure of 9 dB
_MOST_USUAL_PILOTS = 20


def _loss_at_one_km() -> float:
    """COST 231 Hata, in dB, at 1,900 MHz with access points 15 m and users 1.65 m high."""
    carrier = math.log10(1900)
    user_height = (1.1 * carrier - 0.7) * 1.65 - (1.56 * carrier - 0.8)
    return 46.3 + 33.9 * carrier - 13.82 * math.log10(15) - user_height


def path_gain(distance: Array) -> Array:
    """Flat up to 10 m, then falling by 20 dB a decade, and from 50 m on by 35."""
    square_law = (np.maximum(distance, _NEAR) / 1000) ** 2
    return from_db(-_loss_at_one_km()) / (square_law * (np.maximum(distance, _FAR) / 1000) ** 1.5)


def matched_filter_gains(fading: Array, shares_pilot: Array, pilot_snr: float) -> dict[str, Array]:
    """The terms of the use-and-then-forget SINR, from the mean gains β (S, access points, users).

    The estimate of a channel has the power γ_mk = β_mk² / (Σ β_mj + 1 / pilot_snr), over the j on
    k's pilot. Receiver k gets (Σ_m γ_mk β_mj / β_mk)² coherently from those j, Σ_m γ_mk β_mj from
    every j, and Σ_m γ_mk times the noise.
    """
    quality = fading / (fading @ shares_pilot + 1 / pilot_snr)
    estimated = quality * fading
    noise_gain = estimated.sum(1)[..., None]
    coherent = shares_pilot * (quality.swapaxes(1, 2) @ fading) ** 2 / noise_gain
    scattered = estimated.swapaxes(1, 2) @ fading / noise_gain
    return {
        "gains": coherent + scattered * (1 - np.eye(len(shares_pilot))),
        "self_interference": scattered.diagonal(0, 1, 2),
    }


def cell_free(
    *,
    samples: int | None = 2000,
    users: int = 20,
    stations: int = 100,
    pilots: int | None = None,
    pilot_power: float | str = 0.1,
    side: float = 1000.0,
    shadowing_db: float = 8.0,
    bandwidth: float | str = 20e6,
    seed: int = 0,
    first: int = 0,
    **fields: Any,
) -> Problem:
    """The uplink of Ngo et al. (2017), at 1.9 GHz.

    Users and `stations`, the access points of one antenna, fall uniformly in a square of `side`
    metres that wraps around. Path loss has three slopes, with independent shadowing beyond 50 m.
    The users take the `pilots` (one each, up to 20) in turn. To take the time spent on pilots off
    the rates, give `pre_log`. `p_max` is 100 mW, and the objective is `max-min`. `first` numbers
    the first sample, and `fields` go to `Problem`.

    By default the noise is thermal with a 9 dB figure, and the gains come divided by it. A `noise`
    of your own, which is one number, takes its place, and then the gains are the physical ones.
    """
    span, users = checked_sizes(samples, first, users)
    stations = whole_number("stations", stations, 1, 100_000)
    check_size("One sample of the scenario", (stations, users, 8))
    usual_pilots = min(users, _MOST_USUAL_PILOTS)
    pilots = whole_number("pilots", usual_pilots if pilots is None else pilots, 1, 100_000)
    side = number("side", side, 1, 1e6)
    spread = number("shadowing_db", shadowing_db, 0, 30)
    bandwidth = checked_bandwidth(bandwidth, fields)
    noise = _NOISE_DENSITY * bandwidth
    scale = noise_divisor(fields, noise)
    if fields.get("noise") is not None:
        noise = number("noise", fields["noise"], 1e-40, 1e30, "W")
    pilot_snr = pilots * number("pilot_power", pilot_power, 1e-15, 1e15, "W") / noise
    pilot = np.arange(users) % pilots
    shares_pilot = (pilot[:, None] == pilot).astype(float)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array, ...]:
        apart = np.abs(rng.random((count, stations, 1, 2)) - rng.random((count, 1, users, 2)))
        distance = side * np.linalg.norm(np.minimum(apart, 1 - apart), axis=-1)
        shadow_db = np.where(distance > _FAR, spread * rng.standard_normal(distance.shape), 0)
        fading = path_gain(distance) * 10 ** (shadow_db / 10)
        terms = matched_filter_gains(fading, shares_pilot, pilot_snr)
        return terms["gains"] / scale, terms["self_interference"] / scale

    gains, leaked = draw_samples(draw, seed, "cell_free", span, users * max(stations, users))
    drawn = {"gains": gains, "self_interference": leaked}
    defaults = {"bandwidth": bandwidth, "p_max": "100mW", "objective": "max-min"}
    return problem_of(drawn, fields, **defaults).as_drawn(samples, first)
