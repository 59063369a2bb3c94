"""Each method's mean and its difference from a reference, as the rows of tables hold them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bitjoule.core.scales import Decibels, Scale
from bitjoule.fields import Array
from bitjoule.statistics import means

IN_DECIBELS = (
    "mean_dbm",
    "half_width_db",
    "difference_db",
    "difference_half_width_db",
    "own_mean_dbm",
)


class Estimate(NamedTuple):
    """None where too few samples count. The last five are for values in watts alone."""

    mean: float | None
    half_width: float | None
    difference: float | None
    difference_half_width: float | None
    own_mean: float | None
    mean_dbm: float | None
    half_width_db: float | None
    difference_db: float | None
    difference_half_width_db: float | None
    own_mean_dbm: float | None

    def shown(self, unit: str) -> tuple[float | None, ...]:
        """The first five, or for watts the last five."""
        return self[5:] if unit == "W" else self[:5]

    def cells(self, unit: str, is_reference: bool) -> list[str]:
        """The mean, its interval, the difference and the own mean, for a table in plain text."""
        mean, width, difference, paired_width, own_mean = self.shown(unit)
        versus = ""
        if difference is not None and not is_reference:
            versus = f"{difference:+.4g} {_plus_minus(paired_width)}".strip()
        return [_number(mean), _plus_minus(width), versus, _number(own_mean)]


def _number(mean: float | None) -> str:
    return "" if mean is None else f"{mean:.6g}"


def _plus_minus(width: float | None) -> str:
    return "" if width is None else f"+/- {width:.3g}"


def estimates(
    values: Array, reference: Array, in_watts: Array | bool, own: Array | None = None
) -> Iterator[Estimate]:
    """One for each row of `values`, which has NaN for the samples that do not count.

    `own` also has the samples that count only for a method's own mean.
    """
    own = values if own is None else own
    columns: list[Array] = []
    for scale, applies in ((Scale(""), True), (Decibels(), in_watts)):
        shown = np.where(applies, values, np.nan)
        own_mean = scale.show(means(np.where(applies, own, np.nan)))
        columns += [*scale.mean(shown), *scale.difference(shown, reference), own_mean]
    for row in zip(*(column.ravel().tolist() for column in columns), strict=True):
        yield Estimate(*(None if math.isnan(each) else each for each in row))
