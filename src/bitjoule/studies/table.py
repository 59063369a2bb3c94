"""A sweep's means, with a row for each point and method."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bitjoule.core import summary
from bitjoule.core.estimates import IN_DECIBELS, Estimate, estimates
from bitjoule.plots import quantities

if TYPE_CHECKING:
    import xarray


class Row(NamedTuple):
    point: dict[str, Any]
    algorithm: str
    estimate: Estimate
    unit: str
    left_out: int  # of the mean
    tally: summary.Tally
    changes: str  # of the problem, for this method alone

    def columns(self, decibels: bool) -> dict[str, Any]:
        """For CSV and JSON. A key of the study keeps its column where one of ours has its name."""
        numbers = self.estimate._asdict()
        shown = {name: numbers[name] for name in numbers if decibels or name not in IN_DECIBELS}
        counts = {"left_out": self.left_out, **self.tally.columns()}
        own = {
            "algorithm": self.algorithm,
            **shown,
            **counts,
            "unit": self.unit,
            "changes": self.changes,
        }
        return self.point | own | self.point


def rows(results: "xarray.Dataset") -> Iterator[Row]:
    value = quantities.read(results, "value")
    names = [axis.name for axis in value.axes]
    points = itertools.product(*(results[name].values.tolist() for name in names))
    reference = value.values[..., [value.methods.index(results.attrs["reference"])], :]
    found = estimates(
        value.values, reference, (value.units == "W")[..., None, None], value.own_values
    )
    left_out = np.isnan(value.values).sum(-1)
    for point, place in zip(points, np.ndindex(value.units.shape), strict=True):
        for column, algorithm in enumerate(value.methods):
            at = (*place, column)
            yield Row(
                point=dict(zip(names, point, strict=True)),
                algorithm=algorithm,
                estimate=next(found),
                unit=str(value.units[place]),
                left_out=int(left_out[at]),
                tally=summary.Tally.of(value.status[at], value.gaps[at]),
                changes=value.changes.get(algorithm, ""),
            )


def as_columns(every: list[Row]) -> list[dict[str, Any]]:
    decibels = any(row.unit == "W" for row in every)
    return [row.columns(decibels) for row in every]
