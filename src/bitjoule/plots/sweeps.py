"""A sweep's value against one of its axes."""

import itertools
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bitjoule.core import summary
from bitjoule.core.method import Status
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array
from bitjoule.plots.curves import bars, left_out_note
from bitjoule.plots.style import (
    CROSS,
    Destination,
    Series,
    draw,
    label,
    legend,
    new_figure,
    prefixed,
    save,
)
from bitjoule.statistics import half_widths, means

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

MOST_PANELS = 16
_TITLES = {
    "snr_db": "SNR (dB)",
    "elements": "Surface elements N",
    "antennas": "Antennas",
    "users": "Users",
    "p_max": "Power limit",
    "power": "Transmit power",
    "csi_error": "Channel error variance",
    "phase_bits": "Phase bits",
}


def axes_of(results: "Dataset") -> list[str]:
    return [str(name) for name in results["value"].dims if name not in ("algorithm", "sample")]


def _shown(coordinate: "DataArray") -> tuple[Array, str]:
    """An axis's values and unit, in decibels if the study wrote them so."""
    values = coordinate.values
    unit = coordinate.attrs.get("written_in") or coordinate.attrs.get("units", "")
    if unit in ("dBW", "dBm"):
        values = np.round(10 * np.log10(values) + (30 if unit == "dBm" else 0), 9)
    return values, unit


def _lay_out(axes: Axes, coordinate: "DataArray") -> tuple[Array, str]:
    """Set the x axis's scale and ticks. Returns where the points lie, and the axis's title."""
    name = str(coordinate.name)
    places, unit = _shown(coordinate)
    if places.dtype.kind in "UO":
        axes.set_xticks(range(len(places)), places, parse_math=False)
        places = np.arange(len(places))
    elif (
        len(places) > 2
        and places.min() > 0
        and "dB" not in unit
        and name != "snr_db"
        and places.max() >= 16 * places.min()
        and np.median(places) < places.max() / 3
    ):
        axes.set_xscale("log")
        if places.dtype.kind == "i" and len(places) <= 10:
            axes.set_xticks(places, [str(each) for each in places])
            axes.minorticks_off()
    title = _TITLES.get(name, name)
    return places, f"{title} ({unit})" if unit else title


def _panel_title(results: "Dataset", point: dict[str, int], status: Array) -> str:
    settings = []
    for name, place in point.items():
        values, unit = _shown(results[name])
        settings.append(f"{name} = {values[place]} {unit}".strip())
    left_out = summary.left_out(status)
    note = left_out_note(left_out.sum(), left_out.size * status.shape[-1])
    return "\n".join(filter(None, [", ".join(settings), note]))


def sweep(results: "Dataset", x: str | None = None, path: Destination = None) -> Figure:
    """Each method's mean with its 95% band, against the axis `x`; a panel for each other point.

    `x` is by default the longest axis. A point's means are over the samples that every method in
    `results` solved there. A cross marks a point at which not every sample converged.
    """
    if "algorithm" not in results.dims:
        results = results.expand_dims("algorithm")
    dimensions = axes_of(results)
    x = x or max(dimensions, key=results.sizes.__getitem__, default=None)
    if x is not None and x not in dimensions:
        raise unknown("axis", x, dimensions)
    others = [name for name in dimensions if name != x]
    points = list(itertools.product(*(range(results.sizes[name]) for name in others)))
    if len(points) > MOST_PANELS:
        raise InputError(
            f"That takes {len(points)} panels. "
            f"Select at most {MOST_PANELS} points of the other axes first."
        )
    results = results.transpose(*others, ..., "algorithm", "sample")
    status, gaps = results["status"].values, results["gap"].values
    values = summary.comparable(results["value"].values, status)
    factor, unit = prefixed(means(values), results["value"].attrs["units"])
    averages, widths = means(values) / factor, half_widths(values) / factor
    quantity = f"{results['value'].attrs['long_name']} ({unit})"
    names = [
        summary.Tally.of(status[..., column, :], gaps[..., column, :]).marked(str(name))
        for column, name in enumerate(results["algorithm"].values)
    ]
    marked = (status != Status.CONVERGED).any(-1)
    figure, panels = new_figure(len(points))
    if x is None:
        bars(panels[0], names, averages, widths, marked.tolist())
        label(panels[0], quantity, "", _panel_title(results, {}, status))
        return save(figure, path)
    for axes, point in zip(panels, points, strict=True):
        places, x_title = _lay_out(axes, results[x])
        order = np.argsort(places)
        curves = (each[point][order].T for each in (averages, widths, marked))
        series = [
            Series(name, places[order], *curve) for name, *curve in zip(names, *curves, strict=True)
        ]
        lines = draw(axes, series)
        title = _panel_title(results, dict(zip(others, point, strict=True)), status[point])
        label(axes, x_title, quantity, title)
    if marked.any():
        lines.append(Line2D([], [], color="black", **CROSS))
        names.append("not every sample converged")
    legend(figure, lines, names)
    return save(figure, path)
