"""How a quantity is spread over samples and users."""

import numpy as np
from matplotlib.figure import Figure

from bitjoule.fields import Array
from bitjoule.plots import quantities
from bitjoule.plots.canvas import Canvas, Panels
from bitjoule.plots.panels import axis_named, split
from bitjoule.plots.style import Destination, Series, draw, label

_MOST_STEPS = 1000  # finer ones cannot be seen, and make a file slow to open


def cdf(
    results: quantities.Source,
    path: Destination = None,
    *,
    of: str = "rates",
    hue: str | None = None,
    reference: str | None = None,
    notes: bool = True,
    legend: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    style: str | None = None,
    ax: Panels = None,
) -> Figure:
    """Each method's empirical distribution function, over the samples that every method solved.

    Takes a sweep, a comparison, or results. `rates` pools all users. A sweep gets a panel for each
    point of its axes but `hue`. The options are those of `sweep`.
    """
    quantity = quantities.read(results, of, reference)
    panels = split(quantity, hue=axis_named(quantity, hue))
    canvas = Canvas(len(panels), style, ax)
    for axes, panel in zip(canvas.panels, panels, strict=True):
        series = [
            Series(curve.name(notes), *_steps(panel.pooled(curve)), look=curve.look)
            for curve in panel.curves
        ]
        lines = draw(axes, series)
        for line in lines:
            line.set_drawstyle("steps-post")
        axes.set_ylim(0, 1)
        label(axes, xlabel or panel.label, ylabel or "CDF", panel.heading(notes))
    canvas.legend(lines, [each.label for each in series], legend)
    return canvas.finish(path)


def _steps(rising: Array) -> tuple[Array, Array]:
    """Values with the share at or below each, from 0 on."""
    count = len(rising)
    if not count:
        return rising, rising
    ranks = np.unique(np.linspace(1, count, _MOST_STEPS).round().astype(int))
    return np.r_[rising[0], rising[ranks - 1]], np.r_[0, ranks / count]
