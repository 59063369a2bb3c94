"""One look for every figure, set on the figure itself so that no global setting changes."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from bitjoule.files.atomic import check_output, replacing
from bitjoule.files.write import FIGURE_SUFFIXES

Destination = str | os.PathLike[str] | None

# Okabe and Ito's colours. Dashes and markers differ too, so that lines survive printing in grey.
COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (2, 2)))
_MARKERS = "os^vDPX<>"
CROSS: dict[str, Any] = {"linestyle": "", "marker": "x", "markersize": 9, "markeredgewidth": 0.9}


class Series(NamedTuple):
    label: str
    x: Any
    y: Any
    half_width: Any = None  # of a confidence band
    marked: Any = None  # a mask of the points to cross, since not all of their samples converged


def new_figure(
    panels: int = 1, width: float = 4.2, height: float = 3.2
) -> tuple[Figure, list[Any]]:
    columns = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    rows = math.ceil(panels / columns)
    figure = Figure((width * columns, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(panels)]
    for each in axes:
        each.tick_params(which="both", direction="in", labelsize=8)
        each.grid(color="0.9", linewidth=0.6)
        each.set_axisbelow(True)
    return figure, axes


def label(axes: Any, x: str, y: str, title: str = "") -> None:
    """Text is never read as TeX, since it may be the user's."""
    axes.set_xlabel(x, fontsize=9, parse_math=False)
    axes.set_ylabel(y, fontsize=9, parse_math=False)
    axes.set_title(title, fontsize=9, parse_math=False)


def draw(axes: Any, series: Sequence[Series]) -> list[Any]:
    lines = []
    for i, (name, x, y, half_width, marked) in enumerate(series):
        colour = COLOURS[i % len(COLOURS)]
        spacing = 1 if len(x) <= 14 else (i * len(x) // 56, len(x) // 8)
        look = {
            "linestyle": _DASHES[i % len(_DASHES)],
            "marker": _MARKERS[i % len(_MARKERS)],
            "markevery": spacing,
        }
        lines += axes.plot(
            x,
            y,
            label=name,
            color=colour,
            linewidth=1.2,
            markersize=4.5,
            markerfacecolor="none",
            **look,
        )
        if half_width is not None:
            axes.fill_between(
                x, y - half_width, y + half_width, color=colour, alpha=0.15, linewidth=0
            )
        if marked is not None and marked.any():
            axes.plot(x[marked], y[marked], color=colour, **CROSS)
    return lines


def legend(figure: Figure, lines: Sequence[Any], names: Sequence[str]) -> None:
    """Below the panels, where it hides no data."""
    columns = max(
        1, min(len(names), int(figure.get_figwidth() / (0.65 + 0.06 * max(map(len, names)))))
    )
    box = figure.legend(
        lines,
        names,
        loc="outside lower center",
        ncols=columns,
        fontsize=8,
        frameon=False,
        handlelength=3,
    )
    figure.set_figheight(figure.get_figheight() + 0.19 * math.ceil(len(names) / columns))
    for text in box.get_texts():
        text.set_parse_math(False)


def line_figure(series: Sequence[Series], x: str, y: str, **settings: Any) -> Figure:
    figure, (axes,) = new_figure()
    legend(figure, draw(axes, series), [each.label for each in series])
    label(axes, x, y)
    axes.set(**settings)
    return figure


def prefixed(values: Any, unit: str) -> tuple[float, str]:
    """A factor to divide by, and the unit that goes with it, such as Mbit/J."""
    largest = np.max(np.abs(np.nan_to_num(values)), initial=0)
    steps = int(np.clip(math.log10(max(largest, 1)) // 3, 0, 3)) if "Hz" not in unit else 0
    return 1000.0**steps, ("", "k", "M", "G")[steps] + unit


def save(figure: Figure, path: Destination) -> Figure:
    if path is not None:
        path = check_output(path, FIGURE_SUFFIXES)
        # Publishers reject Matplotlib's default Type 3 fonts.
        with replacing(path) as temporary, matplotlib.rc_context({"pdf.fonttype": 42}):
            figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=200)
    return figure


def save_both(figure: Figure, stem: os.PathLike[str]) -> None:
    """As PDF for the paper and PNG for a look."""
    save(figure, f"{stem}.png")
    # It is laid out now, and doing so again takes as long as drawing.
    figure.set_layout_engine("none")
    save(figure, f"{stem}.pdf")
