"""What the scenarios share: their sizes, and the problem that their links make."""

import re
from typing import Any, NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, check_size, number, seal, whole_number
from bitjoule.ris.grids import COUNTED, Grid
from bitjoule.ris.problem import Problem
from bitjoule.ris.surfaces.active import Active

Settings = dict[str, Any]


class Sizes(NamedTuple):
    """None stands for an axis that the problem does not declare."""

    stations: int
    antennas: int  # of each station
    surfaces: int
    elements: int  # of each surface
    users: int
    user_antennas: int | None
    carriers: int | None

    @property
    def rows(self) -> int:
        """The antennas of all users."""
        return self.users * (self.user_antennas or 1)

    @property
    def all_antennas(self) -> int:
        return self.stations * self.antennas

    @property
    def all_elements(self) -> int:
        return self.surfaces * self.elements

    def checked(self, samples: int) -> "Sizes":
        sizes = Sizes(
            whole_number("stations", self.stations, 1, AXES["b"][1]),
            whole_number("antennas", self.antennas, 1, AXES["m"][1]),
            whole_number("surfaces", self.surfaces, 1, AXES["n"][1]),
            whole_number("elements", self.elements, 0, AXES["n"][1]),
            whole_number("users", self.users, 1, AXES["k"][1]),
            _declared("R", self.user_antennas),
            _declared("f", self.carriers),
        )
        m, n, rows = sizes.all_antennas, sizes.all_elements, sizes.rows
        check_size("The scenario", (n, m), "nm")
        check_size(
            "The scenario", (samples, sizes.carriers or 1, max(n * m, n * rows, rows * m)), "s"
        )
        return sizes

    def shaped(self, name: str, link: Array) -> Array:
        """From (…, F, ends, sources) to the axes that the problem declares."""
        if not self.carriers:
            link = link[..., 0, :, :]
        if name != "bs_ris" and self.user_antennas:
            link = link.reshape(*link.shape[:-2], self.users, self.user_antennas, link.shape[-1])
        return link


def _declared(axis: str, size: int | None) -> int | None:
    name, limit = AXES[axis]
    return None if size is None else whole_number(name, size, 1, limit)


def decibels(name: str, value: float | str, low: float, high: float) -> float:
    """A number of decibels, with or without the unit."""
    if isinstance(value, str):
        value = re.sub(r"\s*dB\s*$", "", value, flags=re.IGNORECASE)
    return number(name, value, low, high)


def needs_total_power(settings: Settings) -> bool:
    """Whether the problem would lack a budget that it needs, if `power` were left out."""
    return not (has_other_budget(settings) or seeks_least_power(settings))


def has_other_budget(settings: Settings) -> bool:
    return any(settings.get(name) is not None for name in ("antenna_power", "station_power"))


def seeks_least_power(settings: Settings) -> bool:
    objective = settings.get("objective")
    return isinstance(objective, str) and objective == "least-power"


def has_surface(settings: Settings, kind: str) -> bool:
    surface = settings.get("surface")
    return isinstance(surface, str) and surface == kind


def with_noise(settings: Settings, noise: float | Array) -> Settings:
    """With the noise that a scenario has worked out, which an active surface has too by default."""
    by_user = noise[:, None] if isinstance(noise, np.ndarray) else noise
    if has_surface(settings, Active.kind) and settings.get("surface_noise") is None:
        settings = settings | {"surface_noise": noise}
    return settings | {"noise": by_user}


def with_grids(
    settings: Settings, sizes: Sizes, station: Grid, surface: Grid, user: Grid
) -> Settings:
    """With the shapes of the arrays that the scenario lays out."""
    for name, noun in COUNTED.items():
        if settings.get(name) is not None:
            raise InputError(
                f"The scenario lays out its arrays itself, so {name} would have no effect. Leave "
                f'it out. In geometric, give the shape as {noun}, like {noun}="2x4".'
            )
    return settings | {
        "antenna_grid": station,
        "element_grid": surface if sizes.elements else None,
        "user_grid": user if sizes.user_antennas else None,
    }


def with_lines(settings: Settings, sizes: Sizes) -> Settings:
    """The same, for linear arrays."""
    counts = sizes.antennas, sizes.elements, sizes.user_antennas or 1
    return with_grids(settings, sizes, *(Grid(1, count) for count in counts))


def problem_of(
    sizes: Sizes, links: dict[str, Array], settings: Settings, **drawn: Array
) -> Problem:
    """From links (…, F, ends, sources), whatever else was drawn, and the user's fields."""
    drawn |= {name: sizes.shaped(name, seal(link)) for name, link in links.items()}
    for name in sorted(drawn):
        if settings.get(name) is not None:
            raise InputError(
                f"The scenario draws {name} itself, so its parameters for that would have no "
                f"effect. Leave {name} out, and set it afterwards with problem.replace({name}=…)."
            )
    fields: Settings = settings | drawn
    fields |= {"user_antennas": sizes.user_antennas, "carriers": sizes.carriers}
    if settings.get("station_power") is not None:
        fields["stations"] = sizes.stations
    return Problem(**fields)
