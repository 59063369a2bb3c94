"""Comparisons, convergence and training."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bitjoule.core import summary
from bitjoule.core.comparison import Comparison
from bitjoule.core.result import Result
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
from bitjoule.statistics import half_widths, means


def bars(axes: Axes, names: list[str], values: Any, errors: Any, marked: list[bool]) -> None:
    """A bar is hatched if it is `marked`, and absent if its value is NaN."""
    drawn = axes.barh(
        range(len(names)),
        np.nan_to_num(values),
        0.6,
        xerr=errors,
        color=COLOURS[6],
        edgecolor="black",
        linewidth=0.6,
        capsize=2,
    )
    for bar in itertools.compress(drawn, marked):
        bar.set(hatch="////", facecolor="white")
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.invert_yaxis()


def left_out_note(left_out: int, samples: int) -> str:
    return f"{left_out:,} of {samples:,} samples left out" if left_out else ""


def _comparison_note(compared: Comparison) -> str:
    rows = compared.rows
    return left_out_note(min(row.left_out for row in rows), rows[0].samples)


def comparison(compared: Comparison, path: Destination = None) -> Figure:
    """Each method's mean with its 95% confidence interval, and its time.

    A method that did not converge on every sample is hatched, and its label gives the count.
    """
    rows = compared.rows
    if not rows:
        raise InputError("Every method failed, so there is nothing to draw. See `failures`.")
    names = [tally.marked(name) for name, tally in compared.tallies.items()]
    marked = [not tally.all_converged for tally in compared.tallies.values()]
    averages = np.array([row.mean for row in rows], float)
    factor, unit = prefixed(averages, compared.unit)
    width = 3.6 + 0.03 * max(0, max(map(len, names)) - 16)
    figure, (left, right) = new_figure(2, width, 1.0 + 0.3 * len(rows))
    bars(left, names, averages / factor, [(row.half_width or 0) / factor for row in rows], marked)
    bars(right, [""] * len(rows), [row.cpu_seconds for row in rows], None, marked)
    right.set_xscale("log")
    label(left, summary.with_unit(compared.title, unit), "", _comparison_note(compared))
    label(right, "CPU time per sample (s)", "")
    return save(figure, path)


def convergence(
    results: Result | Sequence[Result] | Mapping[str, Result] | Comparison, path: Destination = None
) -> Figure:
    """The best value so far against the step, of results solved with `history=True`.

    Takes a result, a list or dict of them, or a comparison. A step is each method's own. The
    legend says which methods did not converge on every sample.
    """
    compared = results if isinstance(results, Comparison) else None
    labelled = _by_label(results)
    if not labelled or any(each.history is None for each in labelled.values()):
        raise InputError("There is no history to draw. Solve with history=True.")
    histories = {}
    for name, result in labelled.items():
        if compared:
            tally = compared.tallies[name]
            counted = compared.counted[name][compared.solved[name]]
        else:
            tally = summary.Tally.of(result.status, summary.gaps(result))
            counted = summary.counted(np.atleast_2d(result.status))[0]
        histories[tally.marked(name)] = np.atleast_2d(np.asarray(result.history))[counted]
    factor, unit = prefixed(
        [means(each[:, -1]) for each in histories.values()], next(iter(labelled.values())).unit
    )
    longest = max(2, *(each.shape[1] for each in histories.values()))
    steps = np.unique(np.geomspace(1, longest, 200).round().astype(int))
    series = []
    for name, history in histories.items():
        values = history[:, np.minimum(steps, history.shape[1]) - 1].T / factor
        series.append(Series(name, steps, means(values), half_widths(values)))
    title = " or ".join(dict.fromkeys(each.title for each in labelled.values()))
    figure = line_figure(
        series, "Step", summary.with_unit(f"{title}, best so far", unit), xscale="log"
    )
    if compared:
        figure.axes[0].set_title(_comparison_note(compared), fontsize=9)
    return save(figure, path)


def _by_label(
    results: Result | Sequence[Result] | Mapping[str, Result] | Comparison,
) -> Mapping[str, Result]:
    if isinstance(results, Comparison):
        return results.results
    if isinstance(results, Mapping):
        return results
    labelled: dict[str, Result] = {}
    for each in [results] if isinstance(results, Result) else results:
        taken = each.method in labelled
        labelled[f"{each.method} #{len(labelled) + 1}" if taken else each.method] = each
    return labelled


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
