"""One look for every figure, set on the figure itself so that no global setting changes."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from bitjoule.errors import unknown
from bitjoule.files.atomic import check_output, replacing
from bitjoule.files.write import FIGURE_SUFFIXES
from bitjoule.plots.embedding import embed_truetype, savefig

Destination = str | os.PathLike[str] | None

# Okabe and Ito's colours. Dashes and markers differ too, so that lines survive printing in grey.
COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (2, 2)))
_MARKERS = "os^vDPX<>"
CROSS: dict[str, Any] = {"linestyle": "", "marker": "x", "markersize": 9, "markeredgewidth": 0.9}
_OWN_MEAN = "mean over all that the method solved"
_OWN_MARKER, _OWN_SIZE = "*", 7


class Style(NamedTuple):
    width: float | None  # of the whole figure in inches, where a page sets it
    columns: int  # of panels in that width
    family: str | None  # None leaves Matplotlib's
    math: str | None
    label_size: float  # in points
    letter_width: float  # in a legend, in inches


DEFAULT = Style(None, 0, None, None, 9, 0.06)
# STIX matches the journals' Times, and comes with Matplotlib on every platform.
_IEEE = Style(3.5, 1, "STIXGeneral", "stix", 8, 0.05)
STYLES = {"default": DEFAULT, "ieee": _IEEE, "ieee-wide": _IEEE._replace(width=7.16, columns=3)}
LEGENDS = ("below", "none", *Legend.codes)
_DPI = 300
_SMALL = 8  # points, for ticks and legends


def style_named(name: str | None) -> Style:
    key = "default" if name is None else str(name).lower()
    if key not in STYLES:
        raise unknown("style", name, STYLES)
    return STYLES[key]


class Series(NamedTuple):
    label: str
    x: Any
    y: Any
    half_width: Any = None  # of a confidence band
    marked: Any = None  # a mask of the points to cross, since not all of their samples converged
    look: tuple[int, int] | None = None  # which colour and marker, and which dashes
    own: Any = None  # the means before other methods kept samples out of them, and else NaN


def new_figure(
    panels: int = 1, width: float = 4.2, height: float = 3.2, style: Style = DEFAULT
) -> tuple[Figure, list[Axes]]:
    """`width` and `height` are a panel's, which a style with a width of its own scales."""
    columns = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    if style.width:
        columns = min(columns, style.columns if panels <= 3 else style.columns + 1)
        width = style.width / columns
        height *= 0.78 if panels <= columns else 0.6
    rows = math.ceil(panels / columns)
    figure = Figure((width * columns, height * rows), layout="constrained")
    embed_truetype(figure)
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(panels)]
    for each in axes:
        rule(each)
    return figure, axes


def rule(axes: Axes) -> None:
    axes.tick_params(which="both", direction="in", labelsize=_SMALL)
    axes.grid(color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)


def label(axes: Axes, x: str, y: str, title: str = "") -> None:
    """Text is never read as TeX, since it may be the user's."""
    axes.set_xlabel(x, fontsize=DEFAULT.label_size, parse_math=False)
    axes.set_ylabel(y, fontsize=DEFAULT.label_size, parse_math=False)
    axes.set_title(title, fontsize=DEFAULT.label_size, parse_math=False)


def set_type(axes: Axes, style: Style) -> None:
    """Give the axes' text the style's font."""
    if style.family is None:
        return
    axes.tick_params(which="both", labelfontfamily=style.family, labelsize=_SMALL, width=0.6)
    axes.spines[:].set_linewidth(0.6)
    offsets = axes.xaxis.offsetText, axes.yaxis.offsetText
    for text in (axes.xaxis.label, axes.yaxis.label, axes.title, *offsets):
        text.set(fontfamily=style.family, math_fontfamily=style.math, fontsize=style.label_size)


def draw(axes: Axes, series: Sequence[Series], joined: bool = True) -> list[Line2D]:
    """Points that are not `joined` by lines have bars in place of a band."""
    lines = []
    for i, (name, x, y, half_width, marked, look, own) in enumerate(series):
        shade, dashes = look or (i, i)
        colour = COLOURS[shade % len(COLOURS)]
        spacing = 1 if len(x) <= 16 or not joined else (i % 7 * len(x) // 56, len(x) // 8)
        lines += axes.plot(
            x,
            y,
            label=name,
            color=colour,
            linewidth=1.2,
            linestyle=_DASHES[dashes % len(_DASHES)] if joined else "",
            marker=_MARKERS[(shade if joined else i) % len(_MARKERS)],
            markevery=spacing,
            markersize=4.5,
            markerfacecolor="none",
        )
        if half_width is not None and joined:
            axes.fill_between(
                x, y - half_width, y + half_width, color=colour, alpha=0.15, linewidth=0
            )
        elif half_width is not None:
            axes.errorbar(x, y, half_width, fmt="none", color=colour, linewidth=0.8, capsize=2)
        if marked is not None and marked.any():
            axes.plot(x[marked], y[marked], color=colour, **CROSS)
        if own is not None and np.isfinite(own).any():
            axes.vlines(x, own, y, colour, linewidth=0.6)
            own_means(axes, x, own, colour)
    return lines


def own_means(axes: Axes, x: Any, y: Any, colour: str = "black") -> None:
    axes.scatter(x, y, _OWN_SIZE**2, colour, marker=_OWN_MARKER, linewidths=0, zorder=4)


def own_mean_key() -> Line2D:
    """What stands for those in a legend."""
    look: dict[str, Any] = {"marker": _OWN_MARKER, "markersize": _OWN_SIZE, "markeredgewidth": 0}
    return Line2D([], [], color="black", linestyle="", label=_OWN_MEAN, **look)


def legend(
    figure: Figure, lines: Sequence[Line2D], names: Sequence[str], style: Style = DEFAULT
) -> None:
    """Below the panels, where it hides no data."""
    entry = 0.55 + style.letter_width * max(map(len, names))
    most = max(1, int(figure.get_figwidth() / entry))
    rows = math.ceil(len(names) / most)
    box = figure.legend(
        lines,
        names,
        loc="outside lower center",
        ncols=math.ceil(len(names) / rows),
        frameon=False,
        **legend_options(style),
    )
    figure.set_figheight(figure.get_figheight() + 0.19 * rows)
    keep_as_text(box)


def legend_options(style: Style) -> dict[str, Any]:
    font = {"size": _SMALL, "family": style.family}
    return {"prop": font, "handlelength": 2.8, "columnspacing": 1.2, "labelspacing": 0.3}


def keep_as_text(box: Legend) -> None:
    for text in box.get_texts():
        text.set_parse_math(False)


def line_figure(series: Sequence[Series], x: str, y: str, **settings: Any) -> Figure:
    figure, (axes,) = new_figure()
    legend(figure, draw(axes, series), [each.label for each in series])
    label(axes, x, y)
    axes.set(**settings)
    return figure


def save(figure: Figure, path: Destination) -> Figure:
    if path is not None:
        path = check_output(path, FIGURE_SUFFIXES)
        with replacing(path) as temporary:
            savefig(figure, temporary, format=path.suffix[1:].lower(), dpi=_DPI)
    return figure


def save_each(figure: Figure, paths: Iterable[Destination]) -> None:
    for path in paths:
        save(figure, path)
        # It is laid out now, and doing so again takes as long as drawing.
        figure.set_layout_engine("none")


def save_both(figure: Figure, stem: os.PathLike[str]) -> None:
    """As PDF for the paper and PNG for a look."""
    save_each(figure, [f"{stem}.png", f"{stem}.pdf"])
