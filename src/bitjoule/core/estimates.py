"""Each method's mean and its difference from a reference, as the rows of tables hold them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bitjoule.core.scales import Decibels, Scale
from bitjoule.fields import Array

IN_DECIBELS = ("mean_dbm", "half_width_db", "difference_db", "difference_half_width_db")


class Estimate(NamedTuple):
    """None where too few samples count. The last four are for values in watts alone."""

    mean: float | None
    half_width: float | None
    difference: float | None
    difference_half_width: float | None
    mean_dbm: float | None
    half_width_db: float | None
    difference_db: float | None
    difference_half_width_db: float | None

    def shown(self, unit: str) -> tuple[float | None, ...]:
        """The first four, or for watts the last four."""
        return self[4:] if unit == "W" else self[:4]

    def cells(self, unit: str, is_reference: bool) -> list[str]:
        """The mean, its interval and the difference, for a table in plain text."""
        mean, width, difference, paired_width = self.shown(unit)
        versus = ""
        if difference is not None and not is_reference:
            versus = f"{difference:+.4g} {_plus_minus(paired_width)}".strip()
        return ["" if mean is None else f"{mean:.6g}", _plus_minus(width), versus]


def _plus_minus(width: float | None) -> str:
    return "" if width is None else f"+/- {width:.3g}"


def estimates(values: Array, reference: Array, in_watts: Array | bool) -> Iterator[Estimate]:
    """One for each row of `values`, which has NaN for the samples that do not count."""
    watts = np.where(in_watts, values, np.nan)
    columns: list[Array] = []
    for scale, shown in ((Scale(""), values), (Decibels(), watts)):
        columns += [*scale.mean(shown), *scale.difference(shown, reference)]
    for row in zip(*(column.ravel().tolist() for column in columns), strict=True):
        yield Estimate(*(None if math.isnan(each) else each for each in row))
