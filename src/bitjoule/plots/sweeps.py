"""A sweep's value against one of its axes."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bitjoule.errors import InputError, unknown
from bitjoule.plots.curves import bars
from bitjoule.plots.style import (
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


def axes_of(results: Any) -> list[str]:
    return [name for name in results["value"].dims if name not in ("method", "sample")]


def _shown(coordinate: Any) -> tuple[Any, str]:
    """An axis's values and unit, in decibels if the study wrote them so."""
    values, unit = (
        coordinate.values,
        coordinate.attrs.get("written_in") or coordinate.attrs.get("units", ""),
    )
    if unit in ("dBW", "dBm"):
        values = np.round(10 * np.log10(values) + 30 * (unit == "dBm"), 9)
    return values, unit


def _against(axes: Any, values: Any, x: str, names: list[str]) -> tuple[list[Any], str]:
    places, unit = _shown(values[x])
    if places.dtype.kind in "UO":
        axes.set_xticks(range(len(places)), places, parse_math=False)
        places = np.arange(len(places))
    elif (
        len(places) > 2
        and places.min() > 0
        and "dB" not in unit
        and x != "snr_db"
        and places.max() >= 16 * places.min()
        and np.median(places) < places.max() / 3
    ):
        axes.set_xscale("log")
        if places.dtype.kind == "i" and len(places) <= 10:
            axes.set_xticks(places, [str(each) for each in places])
            axes.minorticks_off()
    order = np.argsort(places)
    table = values.transpose("method", x, "sample").values[:, order]
    lines = draw(
        axes,
        [
            Series(name, places[order], means(rows), half_widths(rows))
            for name, rows in zip(names, table, strict=True)
        ],
    )
    return lines, _TITLES.get(x, x) + f" ({unit})" * bool(unit)


def sweep(results: Any, x: str | None = None, path: Destination = None) -> Figure:
    """Each method's mean with its 95% band, against the axis `x`; a panel for each other point.

    `x` is by default the longest axis. Failed samples are left out of the means.
    """
    dimensions = axes_of(results)
    x = x or max(dimensions, key=results.sizes.get, default=None)
    if x is not None and x not in dimensions:
        raise unknown("axis", x, dimensions)
    others = [name for name in dimensions if name != x]
    points = list(itertools.product(*(range(results.sizes[name]) for name in others)))
    if len(points) > MOST_PANELS:
        raise InputError(
            f"That takes {len(points)} panels. Select at most {MOST_PANELS} points of the other "
            "axes first."
        )
    factor, unit = prefixed(means(results["value"].values), results["value"].attrs["units"])
    names, quantity = (
        [str(name) for name in results["method"].values],
        f"{results['value'].attrs['long_name']} ({unit})",
    )
    figure, panels = new_figure(len(points))
    for axes, point in zip(panels, points, strict=True):
        values = results["value"].isel(dict(zip(others, point, strict=True))) / factor
        if x is None:
            bars(axes, names, np.nan_to_num(means(values.values)), half_widths(values.values))
            label(axes, quantity, "")
            return save(figure, path)
        lines, title = _against(axes, values.assign_coords({x: results[x]}), x, names)
        shown = (
            (name, *_shown(results[name]), place) for name, place in zip(others, point, strict=True)
        )
        label(
            axes,
            title,
            quantity,
            ", ".join(
                f"{name} = {each[place]} {unit}".strip() for name, each, unit, place in shown
            ),
        )
    legend(figure, lines, names)
    return save(figure, path)
