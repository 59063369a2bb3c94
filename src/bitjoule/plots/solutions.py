"""Pictures of one solution."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bitjoule.core.scales import prefixed
from bitjoule.errors import InputError
from bitjoule.fields import Array, whole_number
from bitjoule.plots import surface_maps
from bitjoule.plots.canvas import Canvas, Panels
from bitjoule.plots.style import COLOURS, Destination, Series, draw, label
from bitjoule.ris.grids import Grid

_MOST_USERS = 8
_FAINTEST_DB = -50  # a user whose beam stays below this is not served


def _one(problem: Any, result: Any, sample: int) -> list[Any]:
    """The sample's problem and variables."""
    sample = whole_number("sample", sample, 0, len(problem) - 1)
    return [problem[sample], *(each[sample] for each in problem.read_answer(result, "result"))]


def surface(
    problem: Any,
    result: Any,
    path: Destination = None,
    *,
    sample: int = 0,
    rows: int | None = None,
    style: str | None = None,
    ax: Panels = None,
) -> Figure:
    """The surface's phases, gains, splits or blocks, and each served user's power by angle.

    The elements lie half a wavelength apart: in `rows` rows, or else as the problem's
    `element_grid` says, or else in one line. The angle is the one along the rows. The powers of
    rows, streams and carriers add. Without `bs_ris`, the pattern is the base station's.
    """
    if result.phases is not None and not np.size(result.phases):
        problem = problem.without_surface()
    one, precoder, setting = _one(problem, result, sample)
    if rows is not None and one.elements % whole_number("rows", rows, 1):
        raise InputError(f"{one.elements} elements do not fill {rows} rows. Give a divisor.")
    element_grid = Grid(rows, one.elements // rows) if rows else one.element_grid
    maps = surface_maps.maps(one, setting, _all_rows(one.elements, element_grid))
    if one.bs_ris is None:
        source, count, grid = "base station", one.antennas, one.antenna_grid
    else:
        source, count, grid = "surface", one.elements, element_grid
    canvas = Canvas(len(maps) + 1, style, ax)
    *map_panels, axes = canvas.panels
    for panel, shown in zip(map_panels, maps, strict=True):
        _draw_map(canvas, panel, shown)
    angles, decibels = _pattern(one, precoder, setting, _all_rows(count, grid))
    peaks = decibels.max(0)
    users = sorted(k for k in np.argsort(-peaks)[:_MOST_USERS] if peaks[k] > _FAINTEST_DB) or [0]
    series = [Series(_user_name(one, k), angles, decibels[:, k]) for k in users]
    canvas.legend(draw(axes, series), [each.label for each in series])
    axes.set(ylim=(min(-30, peaks[users].min() - 15), 2), xlim=(-90, 90), xticks=range(-90, 91, 30))
    label(
        axes,
        "Angle (degrees)",
        "Power (dB below the peak)",
        f"Beam pattern of {_array_name(source, count, grid)}",
    )
    return canvas.finish(path)


def _all_rows(count: int, grid: Grid | None) -> int:
    """Several arrays follow one another, so their rows do too."""
    return count // grid.columns if grid and count else 1


def _array_name(source: str, count: int, grid: Grid | None) -> str:
    if grid is None or not count:
        return f"the {source}, taken as a line"
    shape = f"{grid.rows}×{grid.columns}"
    if count > grid.size:
        return f"{count // grid.size} {source}s of {shape}"
    return f"the {shape} {source}"


def _user_name(problem: Any, user: int) -> str:
    if problem.sides is None:
        return f"user {user}"
    return f"user {user}, {'transmitted' if problem.sides[user] else 'reflected'}"


def _draw_map(canvas: Canvas, axes: Axes, shown: surface_maps.Map) -> None:
    low, high = shown.limits
    image = axes.imshow(
        shown.values, shown.colours, vmin=low, vmax=high, aspect="auto", interpolation="nearest"
    )
    bar = canvas.figure.colorbar(image, ticks=shown.ticks)
    bar.ax.tick_params(labelsize=8)
    label(bar.ax, "", shown.quantity)
    axes.grid(False)
    axes.locator_params(integer=True)
    label(axes, *shown.directions, shown.title)


def _pattern(one: Any, precoder: Array, setting: Array, rows: int) -> tuple[Array, Array]:
    """The angles, and each user's power at them in dB below the highest."""
    design = one[:].design(precoder[None], setting[None])
    carriers, users, _, streams, _ = one.shape
    field = design.beams[0]
    if one.bs_ris is not None:
        arriving = (design.paths[0][0] @ field).reshape(carriers, -1, users, streams)
        field = surface_maps.leaving(one, design.coefficients[0], arriving)
    lines = field.reshape(carriers * rows, -1, users, streams)
    points = max(1024, 4 * lines.shape[1])
    power = np.zeros((points, users))
    for line in lines:
        power += (np.abs(np.fft.ifft(line, points, 0)) ** 2).sum(-1)
    angles = np.degrees(np.arcsin(np.arange(points) * 2 / points - 1))
    return angles, 10 * np.log10(np.fft.fftshift(power, 0) / max(power.max(), 1e-300) + 1e-12)


def links(
    problem: Any,
    result: Any,
    path: Destination = None,
    *,
    sample: int = 0,
    style: str | None = None,
    ax: Panels = None,
) -> Figure:
    """Each link's power, and its own energy efficiency if the objective is one, or its rate."""
    one, power = _one(problem, result, sample)
    if one.unit.startswith("bit/J"):
        quantity, gained, unit = "Efficiency", one.efficiencies(power), one.unit
    else:
        quantity, gained, unit = "Rate", one.score(power[None])["rates"][0], one.rate_unit
    factor, unit = prefixed(gained, unit)
    canvas = Canvas(2, style, ax, 3.6, 2.8)
    panels = canvas.panels
    for axes, values, title in zip(
        panels, (power, gained / factor), ("Power (W)", f"{quantity} ({unit})"), strict=True
    ):
        axes.bar(
            range(len(values)),
            values,
            color=COLOURS[6],
            edgecolor="black",
            linewidth=0.6 if len(values) < 50 else 0,
        )
        axes.locator_params(axis="x", integer=True)
        label(axes, "Link", title)
    return canvas.finish(path)
