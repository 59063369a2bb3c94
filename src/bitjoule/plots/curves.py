"""Comparisons, convergence and training."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bitjoule.errors import InputError
from bitjoule.plots.style import (
    COLOURS,
    Destination,
    Series,
    draw,
    label,
    legend,
    line_figure,
    new_figure,
    prefixed,
    save,
)
from bitjoule.statistics import half_widths


def bars(axes: Any, names: list[str], values: Any, errors: Any = None) -> None:
    axes.barh(
        range(len(names)),
        values,
        0.6,
        xerr=errors,
        color=COLOURS[6],
        edgecolor="black",
        linewidth=0.6,
        capsize=2,
    )
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.invert_yaxis()


def comparison(compared: Any, path: Destination = None) -> Figure:
    """Each method's mean with its 95% confidence interval, and its time."""
    rows = compared.rows
    figure, (left, right) = new_figure(2, 3.6, 1.0 + 0.3 * len(rows))
    factor, unit = prefixed([row.mean for row in rows], compared.unit)
    bars(
        left,
        [row.method for row in rows],
        [row.mean / factor for row in rows],
        [(row.half_width or 0) / factor for row in rows],
    )
    bars(right, [""] * len(rows), [row.cpu_seconds for row in rows])
    right.set_xscale("log")
    label(left, f"Mean value ({unit})", "")
    label(right, "CPU time per sample (s)", "")
    return save(figure, path)


def convergence(results: Any, path: Destination = None) -> Figure:
    """The best value so far against the step, of results solved with `history=True`.

    Takes a result, a list or dict of them, or a comparison. A step is each method's own.
    """
    results = getattr(results, "results", results)
    if not isinstance(results, Mapping):
        results = {
            each.method: each
            for each in (results if isinstance(results, list | tuple) else [results])
        }
    if not results or any(each.history is None for each in results.values()):
        raise InputError("There is no history to draw. Solve with history=True.")
    factor, unit = prefixed(
        [np.mean(each.value) for each in results.values()], next(iter(results.values())).unit
    )
    longest = max(2, *(each.history.shape[-1] for each in results.values()))
    steps, series = np.unique(np.geomspace(1, longest, 200).round().astype(int)), []
    for name, result in results.items():
        history = np.atleast_2d(result.history)
        values = history[:, np.minimum(steps, history.shape[1]) - 1].T / factor
        series.append(Series(name, steps, values.mean(1), half_widths(values)))
    return save(line_figure(series, "Step", f"Best value so far ({unit})", xscale="log"), path)


def training(report: Any, path: Destination = None) -> Figure:
    """A policy's cost and its distance from the optimal powers, against the epoch."""
    figure, panels = new_figure(2)
    names = ["training", "validation"]
    for axes, measure, title in zip(
        panels, ("cost", "mse"), (report.cost_name, "MSE of p / p_max"), strict=True
    ):
        curves = [report.history[f"{name}_{measure}"] for name in names]
        lines = draw(
            axes,
            [
                Series(name, np.arange(len(curve)), curve)
                for name, curve in zip(names, curves, strict=True)
            ],
        )
        axes.locator_params(axis="x", integer=True)
        label(axes, "Epoch", title)
    legend(figure, lines, names)
    return save(figure, path)
