"""Rician links of mean gain 1 between linear arrays."""

from typing import Any

import numpy as np

from bitjoule.core.seeds import draw_samples, sample_range
from bitjoule.fields import Array
from bitjoule.ris.problem import Problem
from bitjoule.ris.scenarios.drawing import Sizes, decibels, with_lines
from bitjoule.ris.scenarios.fading import (
    TappedLine,
    Taps,
    check_scattered,
    rician_factor,
    rician_fading,
    scattered,
    tapped_line,
)
from bitjoule.ris.scenarios.snr import problem_at_snr
from bitjoule.units import from_db


def _steering(angle: Array, size: int) -> Array:
    """A linear array at half-wavelength spacing."""
    return np.exp(1j * np.pi * np.sin(angle)[..., None] * np.arange(size))


def _by_blocks(ends: Array, sources: Array) -> Array:
    """(S, 1, rows, columns), from each pair's steering vectors (S, ends, sources, size)."""
    blocks = ends.swapaxes(2, 3)[..., None] * sources[:, :, None]
    count, receivers, rows, transmitters, columns = blocks.shape
    return blocks.reshape(count, 1, receivers * rows, transmitters * columns)


def sight_to_users(sizes: Sizes, leaving: Array, arriving: Array) -> Array:
    """The lines of sight of `ris_user`, from their angles (S, K, surfaces) at both ends."""
    at_users = _steering(arriving, sizes.user_antennas or 1)
    return _by_blocks(at_users, _steering(leaving, sizes.elements))


def draw_hops(
    sizes: Sizes, line: TappedLine, kappa: float, seed: int, samples: range
) -> tuple[Array, ...]:
    """`bs_ris` and `ris_user`, as (S, F, ends, sources)."""
    m, n = sizes.all_antennas, sizes.all_elements
    pairs = sizes.surfaces * sizes.stations

    def draw(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        angles = rng.uniform(
            -np.pi / 2, np.pi / 2, (count, 2 * pairs + sizes.users * sizes.surfaces)
        )
        to_surfaces = angles[:, : 2 * pairs].reshape(count, 2, sizes.surfaces, sizes.stations)
        at_surfaces = _steering(to_surfaces[:, 0], sizes.elements)
        sight = _by_blocks(at_surfaces, _steering(to_surfaces[:, 1], sizes.antennas).conj())
        bs_ris = rician_fading(sight, line.scatter(rng, count, n, m), kappa)
        scatter = line.scatter(rng, count, sizes.rows, n)
        leaving = angles[:, 2 * pairs :].reshape(count, sizes.users, sizes.surfaces)
        arriving = rng.uniform(-np.pi / 2, np.pi / 2, leaving.shape)
        return bs_ris, rician_fading(sight_to_users(sizes, leaving, arriving), scatter, kappa)

    return draw_samples(draw, seed, "rician", samples, line.carriers * n * (m + sizes.rows))


def rician(
    *,
    samples: int | None = 50,
    antennas: int = 4,
    elements: int = 32,
    users: int = 4,
    user_antennas: int | None = None,
    stations: int = 1,
    surfaces: int = 1,
    carriers: int | None = None,
    taps: Taps | None = None,
    snr_db: float | None = None,
    kappa: float | str = 10,
    power: float | str | None = None,
    direct_db: float | None = None,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """The scenario of the GMLB paper: both links Rician with factor `kappa`, at unit mean power.

    Lines of sight join half-wavelength linear arrays, at angles uniform in ±π/2. Each pair of
    arrays has its own angles and fading. `first` numbers the first sample, and `settings` go to
    `Problem`.

    Args:
        antennas: Of each of the `stations`.
        elements: Of each of the `surfaces`.
        taps: With `carriers`, the scattered part's delay taps: a count of equal ones (4 by
            default), or their relative powers. The line of sight joins the first.
        snr_db: The budget over the noise of all carriers; 20 by default. Or else give `noise`. The
            budget is `power`, or else the sum of `antenna_power` or `station_power`, or else
            1,000 W, to which least power is not held.
        kappa: A ratio, text such as "3dB", or inf.
        power: It goes with `snr_db` only if another setting is in watts, such as `p_circuit`:
            else it changes no rate.
        direct_db: The mean gain of a Rayleigh direct link, which is blocked by default.
    """
    span, factor = sample_range(samples, first), rician_factor("kappa", kappa)
    sizes = Sizes(stations, antennas, surfaces, elements, users, user_antennas, carriers)
    sizes = sizes.checked(len(span))
    settings = with_lines(settings, sizes)
    line = tapped_line(taps, sizes.carriers)
    bs_ris, ris_user = draw_hops(sizes, line, factor, seed, span)
    links = {"bs_ris": bs_ris, "ris_user": ris_user}
    if direct_db is None:
        check_scattered([factor], taps=taps)
    else:
        links["direct"] = scattered(line, seed, "direct", span, sizes.rows, sizes.all_antennas)
        links["direct"] *= from_db(decibels("direct_db", direct_db, -300, 300) / 2)
    return problem_at_snr(sizes, links, power, snr_db, settings).as_drawn(samples, first)
