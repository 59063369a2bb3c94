"""Networks from channel vectors: the user's own, or the published multi-cell scenario."""

from typing import Any

import numpy as np

from bitjoule.core.seeds import complex_normal, draw_samples
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array, Field, as_numbers, check_size, whole_number
from bitjoule.power.problem import Problem
from bitjoule.power.scenarios.drawing import (
    checked_bandwidth,
    checked_sizes,
    noise_divisor,
    problem_of,
)
from bitjoule.shapes import squarest
from bitjoule.units import from_db

_CELL = 1000.0  # metres between stations
_NOISE_DENSITY = from_db(-174 - 30 + 3)  # W/Hz, with a noise figure of 3 dB
_MOST_REDRAWS = 3000


def _strongest(channels: Array) -> Array:
    return np.vecdot(channels, channels).real.argmax(1)


def _matched_gains(channels: Array, stations: Array) -> Array:
    """|h_iᴴ h_j|² / ‖h_i‖², both at i's station. `channels` is (S, stations, L, antennas)."""
    count, _, users, _ = channels.shape
    own = channels[np.arange(count)[:, None], stations, np.arange(users)]
    filters = own.conj() / np.maximum(np.linalg.norm(own, axis=-1, keepdims=True), 1e-300)
    gains = np.zeros((count, users, users))
    for station in np.unique(stations):
        heard = np.abs(filters @ channels[:, station].swapaxes(1, 2)) ** 2
        np.copyto(gains, heard, where=(stations == station)[..., None])
    return gains


def from_channels(channels: Any, *, stations: Any = None, **fields: Any) -> Problem:
    """An uplink problem from complex channel vectors, received by matched filtering.

    Args:
        channels: (B, L, A) or (S, B, L, A): from each of L users to each of B stations' A antennas.
        stations: (L,) or (S, L): each user's station, from 0. By default its strongest.
        fields: The other fields of `Problem`. `noise` is per antenna, in the channels' scale.
    """
    vectors = as_numbers("channels", channels, Field("", "complex")).astype(complex)
    if vectors.ndim not in (3, 4) or not vectors.size:
        raise InputError(
            f"channels has shape {vectors.shape}. It should be (stations, users, antennas), with "
            "or without a leading sample axis."
        )
    batch = vectors if vectors.ndim == 4 else vectors[None]
    count, most, users, _ = batch.shape
    check_size("channels", (count, users, users), "srt")
    serving = (
        _strongest(batch)
        if stations is None
        else as_numbers("stations", stations, Field("", high=most - 1))
    )
    if serving.shape not in ((users,), (count, users)) or (serving % 1).any():
        raise InputError(
            f"stations has shape {serving.shape}. Give a whole number for each of the {users} "
            "users."
        )
    gains = _matched_gains(batch, np.broadcast_to(serving.astype(int), (count, users)))
    return problem_of({"gains": gains if vectors.ndim == 4 else gains[0]}, fields)


def multicell(
    *,
    samples: int | None = 2000,
    users: int = 4,
    stations: int = 4,
    antennas: int | None = None,
    drops: str = "uniform",
    bandwidth: float | str = 180e3,
    seed: int = 0,
    first: int = 0,
    **fields: Any,
) -> Problem:
    """The uplink of Matthiesen et al. (2020).

    Stations stand in the middle of 1 km squares, with 2 antennas for up to 4 users and 4 for more.
    Users fall uniformly and join their strongest station. The mean path gain is
    2·10^−8.4 / (1 + (d / 35 m)^4.5) under Rayleigh fading. "balanced" `drops` are redrawn until
    every station serves 1 to 3 users. `first` numbers the first sample, and `fields` go to
    `Problem`.

    By default the noise is −174 dBm/Hz with a 3 dB figure, and the gains come divided by it.
    A `noise` of your own takes its place, and then the gains are the physical ones.
    """
    span, users = checked_sizes(samples, first, users)
    stations = whole_number("stations", stations, 1, 4096)
    antennas = whole_number(
        "antennas", (2 if users <= 4 else 4) if antennas is None else antennas, 1, 4096
    )
    bandwidth = checked_bandwidth(bandwidth, fields)
    check_size("One sample of the scenario", (stations, users, antennas, 8))
    if drops not in ("uniform", "balanced"):
        raise unknown("kind of drops", drops, ("uniform", "balanced"))
    rows, columns = squarest(stations)
    sites = _CELL * ((np.arange(columns) + 0.5) + 1j * (np.arange(rows)[:, None] + 0.5)).ravel()

    def drop(rng: np.random.Generator, count: int) -> Array:
        places = _CELL * (
            columns * rng.random((count, 1, users)) + 1j * rows * rng.random((count, 1, users))
        )
        gain = 2 * 10**-8.4 / (1 + (np.abs(places - sites[:, None]) / 35) ** 4.5)
        return np.sqrt(gain)[..., None] * complex_normal(rng, count, stations, users, antennas)

    def balanced(rng: np.random.Generator, count: int) -> Array:
        kept: list[Array] = []
        for _ in range(_MOST_REDRAWS):
            if not stations <= users <= 3 * stations:
                break
            channels = drop(rng, count)
            load = (_strongest(channels)[..., None] == np.arange(stations)).sum(1)
            kept.extend(channels[((load >= 1) & (load <= 3)).all(-1)])
            if len(kept) >= count:
                return np.array(kept[:count])
        raise InputError(
            f"{users} users hardly ever fall 1 to 3 to each of {stations} stations. "
            "Use uniform drops, or about two users for each station."
        )

    scale = noise_divisor(fields, _NOISE_DENSITY * bandwidth)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        channels = (drop if drops == "uniform" else balanced)(rng, count)
        return (_matched_gains(channels, _strongest(channels)) / scale,)

    (gains,) = draw_samples(draw, seed, "multicell", span, stations * users * antennas)
    return problem_of({"gains": gains}, fields, bandwidth=bandwidth).as_drawn(samples, first)
