"""Comparisons, convergence and training."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from bitjoule.core import summary
from bitjoule.core.comparison import Comparison
from bitjoule.core.scales import Interval, scale_for
from bitjoule.core.tables import with_prefix
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.plots import quantities
from bitjoule.plots.canvas import Canvas, Panels
from bitjoule.plots.panels import Panel, left_out_note, split
from bitjoule.plots.quantities import Results
from bitjoule.plots.style import COLOURS, Destination, Series, draw, label, own_mean_key, own_means
from bitjoule.statistics import means

_MOST_DECADES = 4  # with a label each


def bars(
    axes: Axes, names: list[str], interval: Interval, marked: Sequence[bool], from_zero: bool = True
) -> None:
    """A `marked` bar is hatched. Where a scale has no zero, points stand in, hollow if marked."""
    places = np.arange(len(names))
    errors = np.nan_to_num(interval.half_width) if np.isfinite(interval.half_width).any() else None
    if from_zero:
        look: dict[str, Any] = {"color": COLOURS[6], "edgecolor": "black", "linewidth": 0.6}
        drawn = axes.barh(
            places, np.nan_to_num(interval.centre), 0.6, xerr=errors, capsize=2, **look
        )
        for bar in itertools.compress(drawn, marked):
            bar.set(hatch="////", facecolor="white")
    else:
        axes.errorbar(interval.centre, places, xerr=errors, fmt="none", color="black", capsize=2)
        faces = ["white" if each else COLOURS[6] for each in marked]
        axes.scatter(interval.centre, places, 24, faces, edgecolors="black", zorder=3)
    axes.set_yticks(places, names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)


def method_bars(axes: Axes, panel: Panel, bands: bool, notes: bool) -> None:
    """A bar for each curve of a panel that has no x axis."""
    found = np.array([panel.interval(curve) for curve in panel.curves])
    widths = found[:, 1] if bands and panel.quantity.has_bands else np.full(len(found), np.nan)
    names = [curve.name(notes) for curve in panel.curves]
    marked = [notes and not curve.tally.all_converged for curve in panel.curves]
    bars(axes, names, Interval(found[:, 0], widths), marked, panel.unit != "dBm")
    own = np.array([panel.own_mean(curve) for curve in panel.curves])
    if notes and np.isfinite(own).any():
        own_means(axes, own, np.arange(len(own)))
    better = ", lower is better" if panel.less_is_better else ""
    label(axes, panel.label + better, "", panel.heading(notes))


def own_mean_keys(panels: Sequence[Panel]) -> list[Line2D]:
    """The legend's entry for own means, if any is drawn."""
    own = [panel.own_mean(curve) for panel in panels for curve in panel.curves]
    return [own_mean_key()] if np.isfinite(own).any() else []


def comparison(
    compared: Comparison,
    path: Destination = None,
    *,
    of: str = "value",
    reference: str | None = None,
    bands: bool = True,
    notes: bool = True,
    style: str | None = None,
    ax: Panels = None,
) -> Figure:
    """Each method's mean with its 95% confidence interval, and its time.

    A method that did not converge on every sample is hatched, and its label gives the count. On
    a single `ax`, the times are left out. The options are those of `sweep`.
    """
    (panel,) = split(quantities.read(compared, of, reference))
    names = [curve.name(notes) for curve in panel.curves]
    width = 3.6 + 0.03 * max(0, max(map(len, names)) - 16)
    canvas = Canvas(1 if isinstance(ax, Axes) else 2, style, ax, width, 1.5 + 0.3 * len(names))
    method_bars(canvas.panels[0], panel, bands, notes)
    for axes in canvas.panels[1:]:
        _times(axes, compared, notes, named=canvas.is_stacked)
    if notes and (keys := own_mean_keys([panel])):
        canvas.legend(keys, [str(key.get_label()) for key in keys])
    return canvas.finish(path)


def _times(axes: Axes, compared: Comparison, notes: bool, named: bool) -> None:
    seconds = np.array([row.cpu_seconds for row in compared.rows])
    marked = [notes and not tally.all_converged for tally in compared.tallies.values()]
    names = list(compared.results) if named else [""] * len(seconds)
    bars(axes, names, Interval(seconds, np.full(len(seconds), np.nan)), marked)
    # Over less than whole decades, Matplotlib labels the minor ticks too, on top of each other.
    measured = seconds[seconds > 0] if seconds.any() else np.ones(1)
    low = math.floor(math.log10(measured.min() / 1.5))
    high = math.ceil(math.log10(measured.max()))
    ticks = 10.0 ** np.arange(low, high + 1, math.ceil((high - low) / _MOST_DECADES))
    axes.set_xlim(10.0**low, 10.0**high)
    axes.set_xscale("log")
    axes.set_xticks(ticks, [with_prefix(each, "s").replace("u", "µ") for each in ticks])
    axes.xaxis.set_minor_formatter(NullFormatter())
    label(axes, "CPU time per sample", "")


def convergence(
    results: Results,
    path: Destination = None,
    *,
    bands: bool = True,
    notes: bool = True,
    legend: str | None = None,
    style: str | None = None,
    ax: Panels = None,
) -> Figure:
    """The best value so far against the step, of results solved with `history=True`.

    Takes a result, a list or dict of them, or a comparison. A step is each method's own. The
    legend says which methods did not converge on every sample.
    """
    compared = results if isinstance(results, Comparison) else None
    labelled = quantities.by_label(results)
    if not labelled or any(each.history is None for each in labelled.values()):
        raise InputError("There is no history to draw. Solve with history=True.")
    histories: dict[str, Array] = {}
    for name, result in labelled.items():
        if compared:
            tally = compared.tallies[name]
            counted = compared.counted[name][compared.solved[name]]
        else:
            tally = summary.Tally.of(result.status, summary.gaps(result))
            counted = summary.counted(np.atleast_2d(result.status))[0]
        shown = tally.marked(name) if notes else name
        histories[shown] = np.atleast_2d(np.asarray(result.history))[counted]
    unit = quantities.one_unit(each.unit for each in labelled.values())
    scale = scale_for(unit, [means(each[:, -1]) for each in histories.values()])
    longest = max(2, *(each.shape[1] for each in histories.values()))
    steps = np.unique(np.geomspace(1, longest, 200).round().astype(int))
    series = []
    for name, history in histories.items():
        centre, width = scale.mean(history[:, np.minimum(steps, history.shape[1]) - 1].T)
        series.append(Series(name, steps, centre, width if bands else None))
    title = " or ".join(dict.fromkeys(each.title for each in labelled.values()))
    canvas = Canvas(1, style, ax)
    (axes,) = canvas.panels
    canvas.legend(draw(axes, series), list(histories), legend)
    axes.set_xscale("log")
    if longest < 20:
        ticks = [each for each in (1, 2, 3, 5, 10) if each <= longest]
        axes.set_xticks(ticks, [str(each) for each in ticks])
        axes.xaxis.set_minor_formatter(NullFormatter())
    heading = left_out_note(compared.status) if compared and notes else ""
    label(axes, "Step", summary.with_unit(f"{title}, best so far", scale.unit), heading)
    return canvas.finish(path)


def training(
    report: Any, path: Destination = None, *, style: str | None = None, ax: Panels = None
) -> Figure:
    """A policy's cost and its distance from the optimal powers, against the epoch."""
    canvas = Canvas(2, style, ax)
    names = ["training", "validation"]
    titles = {"cost": report.cost_name, "mse": "MSE of p / p_max"}
    for axes, (measure, title) in zip(canvas.panels, titles.items(), strict=True):
        curves = {name: report.history[f"{name}_{measure}"] for name in names}
        series = [Series(name, np.arange(len(curve)), curve) for name, curve in curves.items()]
        lines = draw(axes, series)
        axes.locator_params(axis="x", integer=True)
        label(axes, "Epoch", title)
    canvas.legend(lines, names)
    return canvas.finish(path)
