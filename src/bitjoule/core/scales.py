"""The unit that a quantity is shown in, and its means and paired differences in that unit.

Arrays end with the samples' axis, and NaN marks a sample to leave out.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from bitjoule.fields import Array
from bitjoule.statistics import half_widths, means

_DB_PER_SHARE = 10 / math.log(10)  # the slope of 10·log10(x) at 1
_TAKE_PREFIXES = ("bit/s", "bit/J", "Hz")


class Interval(NamedTuple):
    """NaN where no sample counts, and for the width also where only one does."""

    centre: Array
    half_width: Array  # at 95% confidence


def prefixed(values: ArrayLike, unit: str) -> tuple[float, str]:
    """A factor to divide by, and the unit that goes with it, such as Mbit/J."""
    if unit not in _TAKE_PREFIXES:
        return 1.0, unit
    largest = np.max(np.abs(np.nan_to_num(values)), initial=1)
    steps = min(int(math.log10(largest)) // 3, 3)
    return 1000.0**steps, ("", "k", "M", "G")[steps] + unit


def _widths(values: Array) -> Array:
    return np.where(np.isfinite(values).sum(-1) > 1, half_widths(values), np.nan)


def _positive(values: Array) -> Array:
    return np.where(values > 0, values, np.nan)


@dataclass(frozen=True)
class Scale:
    """Divides by a factor."""

    unit: str
    factor: float = 1.0

    @property
    def of_differences(self) -> str:
        """Their unit."""
        return self.unit

    def show(self, values: Array) -> Array:
        return values / self.factor

    def mean(self, values: Array) -> Interval:
        return Interval(self.show(means(values)), self.show(_widths(values)))

    def difference(self, values: Array, reference: Array) -> Interval:
        """Sample by sample, so that what the channels do to both cancels."""
        return self.mean(values - reference)

    @classmethod
    def plain(cls, unit: str, typical: ArrayLike = 0) -> Self:
        factor, shown = prefixed(typical, unit)
        return cls(shown, factor)


@dataclass(frozen=True)
class Decibels(Scale):
    """Watts in dBm. A mean is that of the watts, and its interval is carried over by the slope."""

    unit: str = "dBm"
    factor: float = 1e-3

    @property
    def of_differences(self) -> str:
        return "dB"

    def show(self, values: Array) -> Array:
        return 10 * np.log10(_positive(values) / self.factor)

    def mean(self, values: Array) -> Interval:
        return Interval(self.show(means(values)), _DB_PER_SHARE * _widths(_relative(values)))

    def difference(self, values: Array, reference: Array) -> Interval:
        """The ratio of the two means, on the samples that both have."""
        both = np.isfinite(values - reference)
        values = np.where(both, values, np.nan)
        reference = np.where(both, reference, np.nan)
        centre = self.show(means(values)) - self.show(means(reference))
        return Interval(centre, _DB_PER_SHARE * _widths(_relative(values) - _relative(reference)))


def _relative(values: Array) -> Array:
    return values / _positive(means(values))[..., None]


def scale_for(unit: str, typical: ArrayLike = 0) -> Scale:
    """Watts go to dBm. Other units take the prefix that suits the `typical` values."""
    return Decibels() if unit == "W" else Scale.plain(unit, typical)
