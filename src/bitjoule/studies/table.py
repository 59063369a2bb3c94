"""A sweep's means, with a row for each point and method."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bitjoule.core import summary

if TYPE_CHECKING:
    import xarray


class Row(NamedTuple):
    point: dict[str, Any]
    algorithm: str
    mean: float | None
    half_width: float | None
    left_out: int  # of the mean
    tally: summary.Tally

    def columns(self) -> dict[str, Any]:
        """For CSV and JSON."""
        own = {name: getattr(self, name) for name in self._fields[1:-1]}
        return self.point | own | self.tally.columns()


def rows(results: "xarray.Dataset") -> Iterator[Row]:
    axes = [str(name) for name in results["value"].dims[:-2]]
    labels = itertools.product(*(results[name].values.tolist() for name in (*axes, "algorithm")))
    status, gaps, means, widths = (
        results[name].values for name in ("status", "gap", "mean", "half_width")
    )
    counts = summary.counted(status).sum(-1)
    for (*point, algorithm), at in zip(labels, np.ndindex(means.shape), strict=True):
        yield Row(
            dict(zip(axes, point, strict=True)),
            algorithm,
            float(means[at]) if counts[at] else None,
            float(widths[at]) if counts[at] > 1 else None,
            status.shape[-1] - int(counts[at]),
            summary.Tally.of(status[at], gaps[at]),
        )
