"""A sweep's means against one of its axes."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bitjoule.core.method import Status
from bitjoule.fields import Array
from bitjoule.plots import quantities
from bitjoule.plots.canvas import Canvas, Panels
from bitjoule.plots.curves import method_bars, own_mean_keys
from bitjoule.plots.panels import Index, Panel, axis_named, choose_x, split
from bitjoule.plots.style import CROSS, Destination, Series, draw, label
from bitjoule.plots.sweep_axes import Axis

if TYPE_CHECKING:
    from xarray import Dataset


def sweep(
    results: "Dataset",
    x: str | None = None,
    path: Destination = None,
    *,
    of: str = "value",
    hue: str | None = None,
    reference: str | None = None,
    bands: bool = True,
    notes: bool = True,
    legend: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    style: str | None = None,
    ax: Panels = None,
) -> Figure:
    """Each method's mean against an axis, with a panel for each point of the other axes.

    A point's means are over the samples that every method in `results` solved there.

    Args:
        x: By default the longest axis.
        of: "value", "sum_rate", "rates", "spent", "feasible", "seconds" or a metric. "difference"
            is the value's from the study's reference method. Watts are drawn in dBm.
        hue: An axis whose values share one plot.
        reference: Draw each other method's paired difference from this one.
        bands: Draw the 95% confidence intervals.
        notes: Say where samples did not converge, were infeasible or were left out. Where
            other methods kept samples out of a mean, a star shows it with them.
        legend: "below", "none", or one of Matplotlib's places inside, such as "upper left".
        style: "ieee" for a column of 3.5 in, or "ieee-wide" for a page.
        ax: Matplotlib axes to draw on, one for each panel.
    """
    quantity = quantities.read(results, of, reference)
    along = choose_x(quantity, x, hue)
    panels = split(quantity, along, axis_named(quantity, hue))
    canvas = Canvas(len(panels), style, ax)
    for axes, panel in zip(canvas.panels, panels, strict=True):
        if along is None:
            method_bars(axes, panel, bands, notes)
        else:
            lines = _draw(axes, panel, along, bands and quantity.has_bands, notes)
        label(axes, xlabel or axes.get_xlabel(), ylabel or axes.get_ylabel(), axes.get_title())
    keys = own_mean_keys(panels) if notes else []
    if along is not None:
        keys = lines + keys
        crossed = np.array(
            [_crossed(each, curve.index).any() for each in panels for curve in each.curves]
        )
        if notes and crossed.any():
            missed = (quantity.status == Status.INFEASIBLE).any() and quantity.name != "feasible"
            words = f"not every sample {'feasible and converged' if missed else 'converged'}"
            keys.append(Line2D([], [], color="black", label=words, **CROSS))
    if keys:
        canvas.legend(keys, [str(key.get_label()) for key in keys], legend)
    return canvas.finish(path)


def _crossed(panel: Panel, index: Index) -> Array:
    status = panel.quantity.status[index]
    if panel.quantity.name == "feasible":  # which the curve itself shows
        status = np.where(status == Status.INFEASIBLE, Status.CONVERGED, status)
    return (status != Status.CONVERGED).any(-1)


def _draw(axes: Axes, panel: Panel, along: Axis, bands: bool, notes: bool) -> list[Line2D]:
    order = along.order()
    places = along.lay_out(axes)[order]
    joined = along.places is not None
    count = len(panel.curves)
    shifts = (np.arange(count) - (count - 1) / 2) * (0 if joined else min(0.15, 0.7 / count))
    series = []
    for curve, shift in zip(panel.curves, shifts, strict=True):
        centre, width = panel.interval(curve)
        series.append(
            Series(
                label=curve.name(notes),
                x=places if joined else places + shift,
                y=centre[order],
                half_width=width[order] if bands else None,
                marked=_crossed(panel, curve.index)[order] if notes else None,
                look=curve.look,
                own=panel.own_mean(curve)[order] if notes else None,
            )
        )
    lines = draw(axes, series, joined)
    if panel.quantity.reference is not None:
        axes.axhline(0, color="0.4", linewidth=0.8, zorder=1.5)
    elif panel.quantity.name == "seconds":
        axes.set_yscale("log")
    elif panel.quantity.name == "feasible":
        axes.set_ylim(-4, 104)
    label(axes, along.label, panel.label, panel.heading(notes))
    return lines
