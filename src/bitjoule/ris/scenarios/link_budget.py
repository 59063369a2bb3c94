"""Path loss and thermal noise, as papers tabulate them."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.core.physics import check_noise_band
from bitjoule.errors import InputError
from bitjoule.fields import Array, number
from bitjoule.ris.scenarios.drawing import Settings, decibels, with_noise
from bitjoule.ris.scenarios.fading import is_infinite, rician_factor
from bitjoule.units import from_db

ByLink = float | str | Sequence[float | str] | Array

LINKS = ("bs_ris", "ris_user", "direct")
_USUAL_BLOCKAGE_DB = 20
_USUAL_NOISE = "-90dBm"
_THERMAL_DENSITY = "-174dBm/Hz"


class Law(NamedTuple):
    """A link of length d has the mean gain reference² / d^exponent, with d at least 1 m."""

    reference: float
    exponent: float
    kappa: float

    def amplitude(self, distance: Array) -> Array:
        return self.reference * np.maximum(distance, 1) ** (-self.exponent / 2)


def _by_link(name: str, given: ByLink) -> list[float | str]:
    """One value for all links, or one for each."""
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str):
        given = given.split(",")
    values = list(given) if isinstance(given, Sequence) else [given]
    if len(values) not in (1, len(LINKS)):
        raise InputError(
            f"{name} has {len(values)} values. Give one, or one for each of {', '.join(LINKS)}."
        )
    return values * (len(LINKS) // len(values))


def link_laws(
    wavelength: float, reference_loss_db: ByLink | None, exponents: ByLink, kappas: ByLink
) -> dict[str, Law]:
    references = [wavelength / (4 * np.pi)] * len(LINKS)
    if reference_loss_db is not None:
        name = "reference_loss_db"
        losses = [decibels(name, each, -300, 300) for each in _by_link(name, reference_loss_db)]
        references = [from_db(-abs(loss) / 2) for loss in losses]  # papers write either sign
    slopes = [number("exponents", each, 0, 10) for each in _by_link("exponents", exponents)]
    factors = [rician_factor("kappas", each) for each in _by_link("kappas", kappas)]
    return dict(zip(LINKS, map(Law, references, slopes, factors), strict=True))


def unblocked_amplitude(blockage_db: float | str | None, reference_loss_db: ByLink | None) -> float:
    """What is left of the direct link. A reference loss states a paper's whole law."""
    if blockage_db is None:
        blockage_db = _USUAL_BLOCKAGE_DB if reference_loss_db is None else 0
    if is_infinite(blockage_db):
        return 0.0
    return from_db(-decibels("blockage_db", blockage_db, -300, 1000) / 2)


def _watts_per_hertz(density: float | str) -> float:
    if isinstance(density, str):
        density = re.sub(r"\s*/\s*Hz\s*$", "", density, flags=re.IGNORECASE)
    elif isinstance(density, int | float) and density < 0:
        raise InputError(
            f"noise_density is {density:g}, but cannot be negative. "
            f'For decibels write "{density:g}dBm/Hz".'
        )
    return number("noise_density", density, 1e-40, math.inf, "W")


def with_receiver_noise(
    settings: Settings,
    bandwidth: float | None,
    carriers: int | None,
    density: float | str | None,
    figure_db: float | str | None,
) -> Settings:
    """A carrier's noise is the density times its share of the bandwidth, times the noise figure."""
    noise = settings.get("noise")
    thermal = {"noise_density": density, "noise_figure_db": figure_db}
    if carriers is None:  # else the bandwidth also spaces the carriers
        thermal["bandwidth"] = bandwidth
    for name in (name for name, value in thermal.items() if value is not None):
        if noise is not None:
            raise InputError(f"{name} would have no effect beside noise. Give either, not both.")
        if bandwidth is None:
            raise InputError(
                f'{name} has no effect without bandwidth. Give that too, like "10MHz".'
            )
    if noise is not None:
        return settings
    if bandwidth is None:
        return with_noise(settings, number("noise", _USUAL_NOISE, 0, 1, "W"))
    check_noise_band(bandwidth, "The rates are in bit/s/Hz with any bandwidth.")
    figure = from_db(decibels("noise_figure_db", 0 if figure_db is None else figure_db, 0, 100))
    per_hertz = _watts_per_hertz(_THERMAL_DENSITY if density is None else density)
    return with_noise(settings, per_hertz * figure * bandwidth / (carriers or 1))
