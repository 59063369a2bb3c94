"""Seeded channel models. Sample i depends on the seed and on i, not on the number of samples."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bitjoule.core.seeds import complex_normal, draw_samples, generator, sample_range
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, as_numbers, check_size, number, whole_number
from bitjoule.ris.problem import Problem
from bitjoule.shapes import squarest
from bitjoule.units import from_db

_LIGHT = 299_792_458.0
_BLOCK_ENTRIES = 2**16  # bounds the temporaries of a link's distances

Triple = Sequence[float] | Array
Layout = int | str | Sequence[int]


def _sizes(samples: range, antennas: int, elements: int, users: int) -> tuple[int, int, int]:
    m = whole_number("antennas", antennas, 1, AXES["m"][1])
    n = whole_number("elements", elements, 0, AXES["n"][1])
    k = whole_number("users", users, 1, AXES["k"][1])
    check_size("The scenario", (len(samples), max(n * m, n * k, k * m)), "s")
    return m, n, k


def _steering(angle: Array, size: int) -> Array:
    """A linear array at half-wavelength spacing."""
    return np.exp(1j * np.pi * np.sin(angle)[..., None] * np.arange(size))


def _rician_fading(sight: Array, scatter: Array, kappa: float) -> Array:
    """√(κ / (1 + κ)) · sight + √(1 / (1 + κ)) · scatter."""
    return math.sqrt(kappa / (1 + kappa)) * sight + math.sqrt(1 / (1 + kappa)) * scatter


def _gaussian(seed: int, purpose: str, samples: range, rows: int, columns: int) -> Array:
    """CN(0, 1) entries from a stream of their own, which no other size can disturb."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (complex_normal(rng, count, rows, columns),)

    return draw_samples(draw, seed, purpose, samples, rows * columns)[0]


def _power_and_noise(
    power: float | str | None, snr_db: float | None, settings: dict[str, Any]
) -> dict[str, Any]:
    """Rates depend on power over noise alone, so exactly one thing may set that ratio."""
    if settings.get("noise") is not None:
        if snr_db is not None:
            raise InputError(
                "snr_db and noise both set the noise, so one would have no effect. "
                "Give snr_db alone, or power and noise."
            )
        return {"power": 1000 if power is None else power, "noise": settings["noise"]}
    in_watts = {name for name, field in Problem.FIELDS.items() if field.unit == "W"}
    if power is not None and all(settings.get(name) is None for name in in_watts):
        raise InputError(
            "power has no effect on the rates here, because the noise follows it at snr_db. "
            "Give snr_db alone, or power and noise."
        )
    watts = number("power", 1000 if power is None else power, 1e-20, 1e20, "W")
    snr = from_db(number("snr_db", 20 if snr_db is None else snr_db, -200, 200))
    return {"power": watts, "noise": watts / snr}


def _problem(
    samples: int | None, first: int, channels: dict[str, Array], settings: dict[str, Any]
) -> Problem:
    for name in sorted(channels.keys() & settings.keys()):
        raise InputError(
            f"The scenario draws {name} itself, so its parameters for that would have no effect. "
            f"Leave {name} out, and set it afterwards with problem.replace({name}=…)."
        )
    fields: dict[str, Any] = channels | settings
    problem = Problem(**fields)._with(first=first)
    return problem[0] if samples is None else problem


def rician(
    *,
    samples: int | None = 50,
    antennas: int = 4,
    elements: int = 32,
    users: int = 4,
    snr_db: float | None = None,
    kappa: float = 10,
    power: float | str | None = None,
    direct_db: float | None = None,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """The scenario of the GMLB paper: both links Rician with factor `kappa`, at unit mean power.

    Lines of sight join half-wavelength linear arrays, at angles uniform in ±π/2. The direct link
    is blocked, unless `direct_db` gives its Rayleigh gain. `first` numbers the first sample, and
    `settings` go to `Problem`.

    Give `snr_db` (20 by default), or else `noise` and `power` (1,000 W by default). `power` goes
    with `snr_db` only if another setting is in watts, such as `p_circuit`: else it changes no rate.
    """
    span, kappa = sample_range(samples, first), number("kappa", kappa, 0, 1e30)
    m, n, k = _sizes(span, antennas, elements, users)
    settings |= _power_and_noise(power, snr_db, settings)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array, ...]:
        angles = rng.uniform(-np.pi / 2, np.pi / 2, (count, k + 2))
        sight = _steering(angles[:, 0], n)[:, :, None] * _steering(angles[:, 1], m).conj()[:, None]
        bs_ris = _rician_fading(sight, complex_normal(rng, count, n, m), kappa)
        return bs_ris, _rician_fading(
            _steering(angles[:, 2:], n), complex_normal(rng, count, k, n), kappa
        )

    bs_ris, ris_user = draw_samples(draw, seed, "rician", span, n * (m + k))
    channels = {"bs_ris": bs_ris, "ris_user": ris_user}
    if direct_db is not None:
        amplitude = from_db(number("direct_db", direct_db, -300, 300) / 2)
        channels["direct"] = _gaussian(seed, "direct", span, k, m) * amplitude
    return _problem(samples, first, channels, settings)


def moving(
    *,
    samples: int = 1000,
    antennas: int = 4,
    elements: int = 32,
    users: int = 4,
    snr_db: float | None = None,
    kappa: float = 10,
    power: float | str | None = None,
    correlation: float = 0.99,
    drift: float | str | None = None,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """`rician` over time: the samples are successive steps of users who move past the surface.

    Each user's scattered part keeps `correlation` from one step to the next (Gauss–Markov), and
    its line of sight turns by `drift` radians a step (0.001 by default), in its own direction.
    `bs_ris` stays put.
    """
    span, kappa = sample_range(samples, first), number("kappa", kappa, 0, 1e30)
    m, n, k = _sizes(range(span.stop), antennas, elements, users)
    settings |= _power_and_noise(power, snr_db, settings)
    correlation = number("correlation", correlation, -1, 1)
    if drift is not None and kappa == 0:
        raise InputError(
            "drift turns the line of sight, and with kappa 0 there is none. "
            "Leave drift out, or give a positive kappa."
        )
    drift = number("drift", 0.001 if drift is None else drift, 0, 1, "rad")
    rng = generator(seed, "moving")
    start, heading = rng.uniform(-np.pi / 2, np.pi / 2, k), rng.choice([-drift, drift], k)
    scatter = complex_normal(rng, span.stop, k, n)
    for step in range(1, span.stop):
        scatter[step] = (
            correlation * scatter[step - 1] + math.sqrt(1 - correlation**2) * scatter[step]
        )
    sight = _steering(start + heading * np.array(span)[:, None], n)
    bs_ris = rician(samples=None, antennas=m, elements=n, users=k, kappa=kappa, seed=seed).bs_ris
    ris_user = _rician_fading(sight, scatter[first:], kappa)
    return _problem(samples, first, {"bs_ris": bs_ris, "ris_user": ris_user}, settings)


def _grid(name: str, layout: Layout) -> tuple[int, int]:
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


def _triples(name: str, value: Triple | Sequence[Triple], *leading: int) -> Array:
    array = as_numbers(name, value, Field("", low=-1e9, high=1e9))
    if array.shape != (*leading, 3):
        raise InputError(f"{name} has shape {array.shape}. It should be {(*leading, 3)}.")
    return array


class _Users(NamedTuple):
    """Where users can be: in a level disc around one centre (3,), or around each one's (K, 3)."""

    centre: Array
    radius: float

    def places(self, seed: int, samples: range, users: int) -> Array:
        """(S, K, 3)."""

        def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
            area, turn = rng.random((2, count, users))
            spot = self.radius * np.sqrt(area) * np.exp(2j * np.pi * turn)
            return (self.centre + np.stack([spot.real, spot.imag, np.zeros_like(area)], -1),)

        return draw_samples(draw, seed, "geometric users", samples, users)[0]


def _users(
    count: int, centre: Triple | None, radius: float | None, positions: Sequence[Triple] | None
) -> _Users:
    if positions is None:
        return _Users(
            _triples("user_centre", (50, 0, 1.5) if centre is None else centre),
            number("user_radius", 8 if radius is None else radius, 0, 1e9),
        )
    if centre is not None or radius is not None:
        raise InputError(
            "user_positions fixes the users, so user_centre and user_radius would have no effect. "
            "Give either, not both."
        )
    return _Users(_triples("user_positions", positions, count), 0)


def _facing(plane: float, station: float, users: _Users) -> float:
    """+1 or −1: which way along y the surface at y = `plane` faces, given the station's y."""
    offsets = users.centre[..., 1] - plane
    facing = float(np.sign(station - plane) or np.sign(offsets.mean()) or 1)
    if (facing * offsets + users.radius < 0).all():
        raise InputError(
            f"The surface lies in the plane y = {plane:g} with the base station on one side and "
            "all users on the other, so it reflects to none of them. Move ris_position along y "
            "until they are on the same side."
        )
    return facing


def _propagate(
    scatter: Array, ends: Array, sources: Array, wavelength: float, exponent: float, kappa: float
) -> Array:
    """Turn `scatter` (S, ends, sources) into a link, in place. `ends` may have a sample axis."""
    step = max(1, _BLOCK_ENTRIES // scatter[0].size)
    for low in range(0, len(scatter), step):
        block = slice(low, low + step)
        here = ends[block] if ends.ndim == 3 else ends
        distance = np.linalg.norm(here[..., None, :] - sources, axis=-1)
        loss = wavelength / (4 * np.pi) * np.maximum(distance, 1) ** (-exponent / 2)
        sight = np.exp(-2j * np.pi * distance / wavelength)
        scatter[block] = loss * _rician_fading(sight, scatter[block], kappa)
    return scatter


def geometric(
    *,
    samples: int | None = 50,
    antennas: Layout = 8,
    elements: Layout = 64,
    users: int = 4,
    frequency: float | str = "3.5GHz",
    bs_position: Triple = (0, 0, 10),
    ris_position: Triple = (50, 10, 5),
    user_centre: Triple | None = None,
    user_radius: float | None = None,
    user_positions: Sequence[Triple] | None = None,
    exponents: Triple = (2.0, 2.2, 3.5),
    kappas: Triple = (10, 10, 0),
    blockage_db: float = 20,
    power: float | str = "30dBm",
    noise: float | str = "-90dBm",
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
    The surface reflects to the base station's side, or to the users' if the station is in its
    plane. A user behind it has the direct link only.

    Users fall uniformly in a level disc, by default of `user_radius` 8 around the `user_centre`
    (50, 0, 1.5), unless `user_positions` (K, 3) fixes them. Neither their positions nor the direct
    link depend on the surface.
    """
    span = sample_range(samples, first)
    station_grid, surface_grid = _grid("antennas", antennas), _grid("elements", elements)
    *_, k = _sizes(span, math.prod(station_grid), math.prod(surface_grid), users)
    wavelength = _LIGHT / number("frequency", frequency, 1e6, 1e15, "Hz")
    station = _panel(_triples("bs_position", bs_position), station_grid, 1, wavelength / 2)
    surface = _panel(_triples("ris_position", ris_position), surface_grid, 0, wavelength / 2)
    region = _users(k, user_centre, user_radius, user_positions)
    plane = surface[0, 1]
    facing = _facing(plane, _triples("bs_position", bs_position)[1], region)
    exponents = [number("exponents", each, 0, 10) for each in _triples("exponents", exponents)]
    kappas = [number("kappas", each, 0, 1e9) for each in _triples("kappas", kappas)]
    blocked = from_db(-number("blockage_db", blockage_db, -300, 1000) / 2)

    places = region.places(seed, span, k)
    links = {
        "bs_ris": (surface, station),
        "ris_user": (places, surface),
        "direct": (places, station),
    }
    channels = {}
    for (name, (ends, sources)), *law in zip(links.items(), exponents, kappas, strict=True):
        scatter = _gaussian(seed, f"geometric {name}", span, ends.shape[-2], len(sources))
        channels[name] = _propagate(scatter, ends, sources, wavelength, *law)
    channels["ris_user"][facing * (places[..., 1] - plane) < 0] = 0
    channels["direct"] *= blocked
    return _problem(samples, first, channels, {"power": power, "noise": noise} | settings)
