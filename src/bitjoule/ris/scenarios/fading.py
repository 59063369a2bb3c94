"""Small-scale fading: a line of sight, and echoes whose delays set the carriers apart."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bitjoule.core.seeds import complex_normal, draw_samples
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers, number, whole_number

Taps = int | str | Sequence[float | str]

_USUAL_TAPS = 4
_ECHOES = 24  # about as many as the clusters of a measured channel


def is_infinite(value: object) -> bool:
    if isinstance(value, str):
        return value.lower().removesuffix("db").strip() in ("inf", "infinity", "infinite", "∞")
    return isinstance(value, float) and value == math.inf


def rician_factor(name: str, value: float | str) -> float:
    """κ, from a ratio, text such as "3dB", or infinity."""
    if is_infinite(value):
        return math.inf
    if isinstance(value, int | float) and value < 0:
        raise InputError(
            f'{name} is {value:g}, but cannot be negative. For decibels write "{value:g}dB".'
        )
    return number(name, value, 0, 1e30, "ratio")


def rician_fading(sight: Array, scatter: Array, kappa: float) -> Array:
    """√(κ / (1 + κ)) · sight + √(1 / (1 + κ)) · scatter."""
    direct_share = kappa / (1 + kappa) if kappa < math.inf else 1
    return math.sqrt(direct_share) * sight + math.sqrt(1 / (1 + kappa)) * scatter


def carrier_offsets(carriers: int) -> Array:
    """Each carrier's distance from the centre frequency, as a share of the bandwidth."""
    return (np.arange(carriers) - carriers // 2) / carriers


def _delayed(carriers: int, delays: Array) -> Array:
    """(…, F, echoes): each echo's phase on each carrier, for delays in units of 1 / bandwidth."""
    return np.exp(-2j * np.pi * carrier_offsets(carriers)[:, None] * delays[..., None, :])


class Profile(Protocol):
    """How a link's scattered power is spread over delays."""

    @property
    def carriers(self) -> int: ...

    def scatter(self, rng: np.random.Generator, count: int, rows: int, columns: int) -> Array:
        """(count, F, rows, columns), with CN(0, 1) entries."""


class TappedLine(NamedTuple):
    """Independent taps, 1 / bandwidth apart."""

    carriers: int
    powers: Array  # which sum to 1

    def response(self, taps: Array) -> Array:
        """From CN(0, 1) taps (S, L, rows, columns) to carriers (S, F, rows, columns)."""
        if self.carriers == 1:
            return taps
        mixing = _delayed(self.carriers, np.arange(len(self.powers))) * np.sqrt(self.powers)
        mixed = mixing @ taps.reshape(*taps.shape[:2], math.prod(taps.shape[2:]))
        return mixed.reshape(len(taps), self.carriers, *taps.shape[2:])

    def scatter(self, rng: np.random.Generator, count: int, rows: int, columns: int) -> Array:
        return self.response(complex_normal(rng, count, len(self.powers), rows, columns))


class ExponentialDelays(NamedTuple):
    """Equal echoes at exponential delays. Carriers Δf apart correlate by 1 / (1 + j2π·Δf·spread).

    The antennas of one receiver share the delays.
    """

    carriers: int
    spread: float  # in units of 1 / bandwidth
    receivers: int = 1

    def scatter(self, rng: np.random.Generator, count: int, rows: int, columns: int) -> Array:
        delays = rng.exponential(self.spread, (count, self.receivers, _ECHOES))
        echoes = complex_normal(rng, *delays.shape, rows // self.receivers * columns)
        mixed = _delayed(self.carriers, delays) @ echoes / math.sqrt(_ECHOES)
        return mixed.swapaxes(1, 2).reshape(count, self.carriers, rows, columns)


def tapped_line(taps: Taps | None, carriers: int | None) -> TappedLine:
    """From a count of equal taps, or their relative powers."""
    if taps is None:
        taps = min(_USUAL_TAPS, carriers or 1)
    elif carriers is None:
        raise InputError("taps has no effect without carriers. Give that too, like carriers=64.")
    powers = as_numbers("taps", taps, Field("", unit="ratio", hint='For decibels write "-3dB".'))
    count = len(powers) if powers.ndim else whole_number("taps", powers.item(), 1)
    if count > (carriers or 1):
        raise InputError(
            f"{carriers} carriers cannot tell {count} taps apart. Give no more taps than carriers."
        )
    powers = powers if powers.ndim else np.ones(count)
    if powers.ndim > 1 or not powers.any():
        raise InputError("taps should be a count, or a list of powers like [1, 0.5, 0.25].")
    return TappedLine(carriers or 1, powers / powers.sum())


def check_scattered(kappas: Sequence[float], **delays: object) -> None:
    """Refuse delays where no link has echoes."""
    for name, value in delays.items():
        if value is not None and min(kappas) == math.inf:
            raise InputError(
                f"{name} delays the scattered waves, and with an infinite kappa there are none, so "
                f"it would have no effect. Leave {name} out, or give a finite kappa."
            )


def scattered(
    profile: Profile, seed: int, purpose: str, samples: range, rows: int, columns: int
) -> Array:
    """(S, F, rows, columns), from a stream of its own, which no other size can disturb."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (profile.scatter(rng, count, rows, columns),)

    return draw_samples(draw, seed, purpose, samples, profile.carriers * rows * columns)[0]
