"""Stations, surfaces and users at positions in metres, with physical magnitudes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.seeds import sample_range
from bitjoule.errors import InputError
from bitjoule.fields import Array, number
from bitjoule.ris.behind import BLOCKED, read_behind
from bitjoule.ris.problem import Problem
from bitjoule.ris.scenarios.drawing import (
    Sizes,
    has_surface,
    needs_total_power,
    problem_of,
    with_grids,
)
from bitjoule.ris.scenarios.fading import (
    ExponentialDelays,
    Profile,
    Taps,
    carrier_offsets,
    check_scattered,
    rician_fading,
    scattered,
    tapped_line,
)
from bitjoule.ris.scenarios.link_budget import (
    ByLink,
    Law,
    link_laws,
    unblocked_amplitude,
    with_receiver_noise,
)
from bitjoule.ris.scenarios.places import (
    Face,
    Layout,
    Point,
    Points,
    X,
    Y,
    centres,
    check_reflecting,
    check_transmitting,
    count_of,
    grid,
    panel,
    user_region,
)
from bitjoule.ris.surfaces.star import Star

_LIGHT = 299_792_458.0
_BLOCK_ENTRIES = 2**16  # bounds the temporaries of a link's distances
_USUAL_USERS = 4


@dataclass(frozen=True)
class _Medium:
    """Draws the links between arrays, which are given by their antennas' positions."""

    laws: dict[str, Law]
    profile: Profile
    wavelength: float
    bandwidth: float | None
    seed: int
    samples: range

    def link(self, name: str, ends: list[Array], sources: list[Array]) -> Array:
        """(S, F, ends, sources). Each pair of arrays has a random stream of its own."""
        blocks = [
            [
                self._block(name, f" {i} {j}" if i or j else "", end, source)
                for j, source in enumerate(sources)
            ]
            for i, end in enumerate(ends)
        ]
        return blocks[0][0] if len(ends) == len(sources) == 1 else np.block(blocks)

    def _block(self, name: str, pair: str, ends: Array, sources: Array) -> Array:
        """`ends` is (1 or S, receivers, their antennas, 3), and `sources` (antennas, 3)."""
        profile, law = self.profile, self.laws[name]
        if isinstance(profile, ExponentialDelays):
            profile = profile._replace(receivers=ends.shape[1])
        ends = ends.reshape(len(ends), 1, -1, 1, 3)
        purpose = f"geometric {name}{pair}"
        link = scattered(profile, self.seed, purpose, self.samples, ends.shape[2], len(sources))
        step = max(1, _BLOCK_ENTRIES // link[0].size)
        for low in range(0, len(link), step):
            block = slice(low, low + step)
            distance = np.linalg.norm((ends[block] if len(ends) > 1 else ends) - sources, axis=-1)
            sight = np.exp(-2j * np.pi * distance / self.wavelength)
            faded = rician_fading(sight, link[block], law.kappa)
            link[block] = law.amplitude(distance) * faded
            if self.bandwidth and profile.carriers > 1:
                offsets = self.bandwidth * carrier_offsets(profile.carriers)
                link[block] *= np.exp(-2j * np.pi * offsets[:, None, None] * distance / _LIGHT)
        return link


def _profile(
    carriers: int | None,
    taps: Taps | None,
    delay_spread_ns: float | None,
    bandwidth: float | None,
) -> Profile:
    if delay_spread_ns is None:
        return tapped_line(taps, carriers)
    if taps is not None:
        raise InputError("taps would have no effect beside delay_spread_ns. Give either, not both.")
    if carriers is None or bandwidth is None:
        raise InputError(
            "delay_spread_ns has no effect without carriers and a bandwidth. "
            'Give both, like carriers=64, bandwidth="20MHz".'
        )
    seconds = 1e-9 * number("delay_spread_ns", delay_spread_ns, 1e-3, 1e6)
    return ExponentialDelays(carriers, seconds * bandwidth)


def _cut_off_behind(
    links: dict[str, Array], faces: list[Face], stations: Array, users: Array
) -> None:
    """A surface that only reflects has no link with what lies behind it."""
    samples, carriers, elements, _ = links["bs_ris"].shape
    each = elements // len(faces)
    bs_ris = links["bs_ris"].reshape(samples, carriers, len(faces), each, len(stations), -1)
    ris_user = links["ris_user"].reshape(samples, carriers, users.shape[1], -1, len(faces), each)
    for i, face in enumerate(faces):
        bs_ris[:, :, i][..., face.hides(stations), :] = 0
        ris_user[..., i, :].swapaxes(1, 2)[face.hides(users)] = 0


def geometric(
    *,
    samples: int | None = 50,
    antennas: Layout = 8,
    elements: Layout = 64,
    users: int | None = None,
    user_antennas: Layout | None = None,
    frequency: float | str = "3.5GHz",
    bs_position: Point | None = None,
    bs_positions: Points | None = None,
    ris_position: Point | None = None,
    ris_positions: Points | None = None,
    user_centre: Point | None = None,
    user_radius: float | None = None,
    user_positions: Points | None = None,
    behind: str | None = None,
    reference_loss_db: ByLink | None = None,
    exponents: ByLink = (2.0, 2.2, 3.5),
    kappas: ByLink = (10, 10, 0),
    blockage_db: float | str | None = None,
    carriers: int | None = None,
    taps: Taps | None = None,
    delay_spread_ns: float | None = None,
    bandwidth: float | str | None = None,
    noise_figure_db: float | str | None = None,
    noise_density: float | str | None = None,
    power: float | str | None = None,
    noise: float | str | None = None,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """Base stations, surfaces and users at positions in metres, with physical magnitudes.

    A link of length d has the mean gain C₀ / d^exponent, with d at least 1 m. Lines of sight use
    exact distances, so they hold in the near field too. Arrays are upright planes at
    half-wavelength spacing: a station's faces along x, a surface's and a user's along y.

    A surface faces the stations' side, or the users' if the stations are in its plane or on both
    sides. If `surface` is "star", the users' positions set `sides`. Neither those positions nor
    the direct link depend on the surface. `first` numbers the first sample, and `settings` go to
    `Problem`.

    Args:
        antennas: Of each station: a count, (rows, columns) or "8x4". So are `elements`, of each
            surface, and `user_antennas`. A count makes the squarest grid, so 8 is "2x4".
        users: 4 by default, or as many as `user_positions`.
        bs_position: (0, 0, 10) by default. `bs_positions` lists several stations.
        ris_position: (50, 10, 5) by default. `ris_positions` lists several surfaces.
        user_centre: Users fall uniformly in a level disc, by default of `user_radius` 8 around
            (50, 0, 1.5), unless `user_positions` (K, 3) fixes them.
        behind: Needed if a user or station can be behind a surface that only reflects. "reached"
            ignores the side, as most papers do, and "blocked" leaves it no link with that surface.
        reference_loss_db: The loss at 1 m, with either sign. By default C₀ = (λ / 4π)². Like
            `exponents` and `kappas`, it is one value, or three: for bs_ris, ris_user and direct.
        kappas: Rician factors: ratios, text such as "3dB", or inf.
        blockage_db: A further loss on the direct link, or inf for no such link. By default 20, and
            0 with `reference_loss_db`.
        taps: With `carriers`, the scattered part's delay taps: a count of equal ones (4 by
            default), or their relative powers.
        delay_spread_ns: In place of `taps`, the RMS delay spread of an exponential profile.
        bandwidth: Of all carriers. It spaces them, so that each link's length delays it. It also
            sets the noise, with `noise_figure_db` (0) and `noise_density` ("-174dBm/Hz").
        power: 30 dBm by default, unless there is another budget or the least power is sought.
        noise: Of one carrier. Without a `bandwidth`, −90 dBm by default.
    """
    span = sample_range(samples, first)
    stations = centres("bs_position", bs_position, bs_positions, (0, 0, 10))
    surfaces = centres("ris_position", ris_position, ris_positions, (50, 10, 5))
    region = user_region(user_centre, user_radius, user_positions)
    if user_positions is not None:
        users = count_of("users", users, "user_positions", region.centre)
    station_grid = grid("antennas", antennas)
    surface_grid = grid("elements", elements)
    user_grid = grid("user_antennas", 1 if user_antennas is None else user_antennas)
    sizes = Sizes(
        count_of("stations", settings.pop("stations", None), "bs_positions", stations),
        station_grid.size,
        len(surfaces),
        surface_grid.size,
        _USUAL_USERS if users is None else users,
        None if user_antennas is None else user_grid.size,
        carriers,
    ).checked(len(span))

    faces = [Face.of(surface, stations, region) for surface in surfaces]
    behind = read_behind(behind)
    transmits = has_surface(settings, Star.kind)
    if transmits:
        check_transmitting(faces, stations)
    else:
        check_reflecting(faces, stations, region, behind)

    wavelength = _LIGHT / number("frequency", frequency, 1e6, 1e15, "Hz")
    band = None if bandwidth is None else number("bandwidth", bandwidth, 1, 1e15, "Hz")
    laws = link_laws(wavelength, reference_loss_db, exponents, kappas)
    unblocked = unblocked_amplitude(blockage_db, reference_loss_db)
    factors = [law.kappa for name, law in laws.items() if unblocked or name != "direct"]
    check_scattered(factors, taps=taps, delay_spread_ns=delay_spread_ns)
    profile = _profile(sizes.carriers, taps, delay_spread_ns, band)
    if power is None and needs_total_power(settings):
        power = "30dBm"
    settings = with_grids(settings, sizes, station_grid, surface_grid, user_grid)
    settings |= {"power": power, "noise": noise}
    settings = with_receiver_noise(settings, band, sizes.carriers, noise_density, noise_figure_db)

    spots, spacing = region.places(seed, span, sizes.users), wavelength / 2
    at_stations = list(stations[:, None] + panel(station_grid, Y, spacing))
    at_surfaces = list(surfaces[:, None] + panel(surface_grid, X, spacing))
    at_users = [spots[:, :, None] + panel(user_grid, X, spacing)]
    medium = _Medium(laws, profile, wavelength, band, seed, span)
    links = {
        "bs_ris": medium.link("bs_ris", [each[None, None] for each in at_surfaces], at_stations),
        "ris_user": medium.link("ris_user", at_users, at_surfaces),
        "direct": medium.link("direct", at_users, at_stations),
    }
    links["direct"] *= unblocked
    if transmits:
        problem = problem_of(sizes, links, settings, sides=faces[0].hides(spots))
    else:
        if behind == BLOCKED:
            _cut_off_behind(links, faces, stations, spots)
        problem = problem_of(sizes, links, settings)
    return problem.as_drawn(samples, first)
