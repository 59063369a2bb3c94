"""Seeded channel models. Sample i depends on the seed and on i, not on the number of samples."""

import math
import re
from typing import Any

import numpy as np

from bitjoule.core.seeds import complex_normal, draw_samples, generator, sample_range
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, as_numbers, check_size, number, whole_number
from bitjoule.ris.problem import Problem
from bitjoule.shapes import squarest
from bitjoule.units import from_db

_LIGHT = 299_792_458.0


def _sizes(samples: range, antennas: Any, elements: Any, users: Any) -> tuple[int, int, int]:
    m, n = (
        whole_number("antennas", antennas, 1, AXES["m"][1]),
        whole_number("elements", elements, 0, AXES["n"][1]),
    )
    k = whole_number("users", users, 1, AXES["k"][1])
    check_size("The scenario", (len(samples), max(n * m, n * k, k * m)), "s")
    return m, n, k


def _steering(angle: Array, size: int) -> Array:
    """A linear array at half-wavelength spacing."""
    return np.exp(1j * np.pi * np.sin(angle)[..., None] * np.arange(size))


def _mix(sight: Array, scatter: Array, kappa: float) -> Array:
    return math.sqrt(kappa / (1 + kappa)) * sight + math.sqrt(1 / (1 + kappa)) * scatter


def _budget(power: Any, snr_db: Any) -> dict[str, float]:
    watts = number("power", power, 1e-20, 1e20, "W")
    return {"power": watts, "noise": watts / from_db(number("snr_db", snr_db, -200, 200))}


def _problem(samples: int | None, first: int, fields: dict[str, Any]) -> Problem:
    problem = Problem(**fields)._with(first=first)
    return problem[0] if samples is None else problem


def rician(
    *,
    samples: int | None = 50,
    antennas: int = 4,
    elements: int = 32,
    users: int = 4,
    snr_db: float = 20,
    kappa: float = 10,
    power: float | str = 1000,
    direct_db: float | None = None,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """The scenario of the GMLB paper: both links Rician with factor `kappa`, at unit mean power.

    Lines of sight join half-wavelength linear arrays, at angles uniform in ±π/2. The noise is
    `power` over the SNR. The direct link is blocked, unless `direct_db` gives its Rayleigh gain.
    `first` numbers the first sample, and `settings` go to `Problem`.
    """
    span, kappa = sample_range(samples, first), number("kappa", kappa, 0, 1e30)
    m, n, k = _sizes(span, antennas, elements, users)
    fields: dict[str, Any] = _budget(power, snr_db)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array, ...]:
        angles = rng.uniform(-np.pi / 2, np.pi / 2, (count, k + 2))
        sight = _steering(angles[:, 0], n)[:, :, None] * _steering(angles[:, 1], m).conj()[:, None]
        bs_ris = _mix(sight, complex_normal(rng, count, n, m), kappa)
        return bs_ris, _mix(_steering(angles[:, 2:], n), complex_normal(rng, count, k, n), kappa)

    fields["bs_ris"], fields["ris_user"] = draw_samples(draw, seed, "rician", span, n * (m + k))
    if direct_db is not None:
        (fading,) = draw_samples(
            lambda rng, count: (complex_normal(rng, count, k, m),), seed, "direct", span, k * m
        )
        fields["direct"] = fading * from_db(number("direct_db", direct_db, -300, 300) / 2)
    return _problem(samples, first, fields | settings)


def moving(
    *,
    samples: int = 1000,
    antennas: int = 4,
    elements: int = 32,
    users: int = 4,
    snr_db: float = 20,
    kappa: float = 10,
    power: float | str = 1000,
    correlation: float = 0.99,
    drift: float | str = 0.001,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """`rician` over time: the samples are successive steps of users who move past the surface.

    Each user's scattered part keeps `correlation` from one step to the next (Gauss–Markov), and
    its line of sight turns by `drift` radians a step, in its own direction. `bs_ris` stays put.
    """
    span, kappa = sample_range(samples, first), number("kappa", kappa, 0, 1e30)
    m, n, k = _sizes(range(span.stop), antennas, elements, users)
    correlation, drift = (
        number("correlation", correlation, -1, 1),
        number("drift", drift, 0, 1, "rad"),
    )
    rng = generator(seed, "moving")
    start, heading = rng.uniform(-np.pi / 2, np.pi / 2, k), rng.choice([-drift, drift], k)
    scatter = complex_normal(rng, span.stop, k, n)
    for step in range(1, span.stop):
        scatter[step] = (
            correlation * scatter[step - 1] + math.sqrt(1 - correlation**2) * scatter[step]
        )
    sight = _steering(start + heading * np.array(span)[:, None], n)
    bs_ris = rician(samples=None, antennas=m, elements=n, users=k, kappa=kappa, seed=seed).bs_ris
    fields = {"bs_ris": bs_ris, "ris_user": _mix(sight, scatter[first:], kappa)}
    return _problem(samples, first, fields | _budget(power, snr_db) | settings)


def _grid(name: str, layout: Any) -> tuple[int, int]:
    """Rows and columns, from a pair, "8x4", or a count to lay out squarely."""
    if isinstance(layout, str) and re.fullmatch(r"\d{1,9}\s*[xX]\s*\d{1,9}", layout):
        layout = [int(side) for side in re.split("[xX]", layout)]
    if isinstance(layout, list | tuple) and len(layout) == 2:
        return whole_number(name, layout[0], 1), whole_number(name, layout[1], 1)
    return squarest(whole_number(name, layout, 1, AXES["n"][1]))


def _panel(centre: Array, grid: tuple[int, int], across: int, spacing: float) -> Array:
    """Positions on an upright panel, row by row. Its rows run along the axis `across`."""
    places = np.tile(centre, (*grid, 1))
    places[..., 2] += spacing * (np.arange(grid[0]) - (grid[0] - 1) / 2)[:, None]
    places[..., across] += spacing * (np.arange(grid[1]) - (grid[1] - 1) / 2)
    return places.reshape(-1, 3)


def _triples(name: str, value: Any, *leading: int) -> Array:
    array = as_numbers(name, value, Field("", low=-1e9, high=1e9))
    if array.shape != (*leading, 3):
        raise InputError(f"{name} has shape {array.shape}. It should be {(*leading, 3)}.")
    return array


def geometric(
    *,
    samples: int | None = 50,
    antennas: Any = 8,
    elements: Any = 64,
    users: int = 4,
    frequency: float | str = "3.5GHz",
    bs_position: Any = (0, 0, 10),
    ris_position: Any = (50, 10, 5),
    user_centre: Any = (50, 0, 1.5),
    user_radius: float = 8,
    user_positions: Any = None,
    exponents: Any = (2.0, 2.2, 3.5),
    kappas: Any = (10, 10, 0),
    blockage_db: float = 20,
    power: Any = "30dBm",
    noise: Any = "-90dBm",
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """A base station, a surface and users at positions in metres, with physical magnitudes.

    A link of length d has mean gain (λ / 4π)² / d^exponent, with d at least 1 m. `exponents` and
    the Rician factors `kappas` are for bs_ris, ris_user and direct; the direct link also loses
    `blockage_db`. Lines of sight use exact distances, so they hold in the near field too.

    Both arrays are upright planes at half-wavelength spacing: the base station's faces along x
    and the surface along y. `antennas` and `elements` are a count, (rows, columns) or "8x4".
    Users fall uniformly in a level disc, unless `user_positions` (K, 3) fixes them.
    """
    span, grids = (
        sample_range(samples, first),
        (_grid("antennas", antennas), _grid("elements", elements)),
    )
    m, n, k = _sizes(span, math.prod(grids[0]), math.prod(grids[1]), users)
    wavelength = _LIGHT / number("frequency", frequency, 1e6, 1e15, "Hz")
    station = _panel(_triples("bs_position", bs_position), grids[0], 1, wavelength / 2)
    surface = _panel(_triples("ris_position", ris_position), grids[1], 0, wavelength / 2)
    centre, radius = (
        _triples("user_centre", user_centre),
        number("user_radius", user_radius, 0, 1e9),
    )
    fixed = None if user_positions is None else _triples("user_positions", user_positions, k)
    exponents = [number("exponents", each, 0, 10) for each in _triples("exponents", exponents)]
    kappas = [number("kappas", each, 0, 1e9) for each in _triples("kappas", kappas)]
    blocked = from_db(-number("blockage_db", blockage_db, -300, 1000) / 2)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array, ...]:
        def link(ends: Array, sources: Array, which: int) -> Array:
            distance = np.linalg.norm(ends[..., None, :] - sources, axis=-1)
            loss = wavelength / (4 * np.pi) * np.maximum(distance, 1) ** (-exponents[which] / 2)
            scatter = complex_normal(rng, count, *distance.shape[-2:])
            return np.asarray(
                loss * _mix(np.exp(-2j * np.pi * distance / wavelength), scatter, kappas[which])
            )

        spot = (
            radius * np.sqrt(rng.random((count, k))) * np.exp(2j * np.pi * rng.random((count, k)))
        )
        places = (
            centre + np.stack([spot.real, spot.imag, 0 * spot.real], -1) if fixed is None else fixed
        )
        return (
            link(surface, station, 0),
            link(places, surface, 1),
            blocked * link(places, station, 2),
        )

    links = draw_samples(draw, seed, "geometric", span, n * (m + k) + k * m)
    fields = dict(zip(("bs_ris", "ris_user", "direct"), links, strict=True))
    return _problem(samples, first, fields | {"power": power, "noise": noise} | settings)
