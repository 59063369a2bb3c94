"""Pictures of one solution."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bitjoule.errors import InputError
from bitjoule.fields import whole_number
from bitjoule.plots.style import (
    COLOURS,
    Destination,
    Series,
    draw,
    label,
    legend,
    new_figure,
    prefixed,
    save,
)
from bitjoule.shapes import squarest


def _one(problem: Any, result: Any, sample: int) -> list[Any]:
    """The sample's problem and variables."""
    sample = whole_number("sample", sample, 0, len(problem) - 1)
    return [problem[sample], *(each[sample] for each in problem.read_answer(result, "result"))]


def surface(
    problem: Any, result: Any, path: Destination = None, *, sample: int = 0, rows: int = 1
) -> Figure:
    """The surface's phase map, and each served stream's power against the angle it leaves at.

    Channels do not say where elements are, so they are taken to lie half a wavelength apart in
    `rows` rows, whose powers add. Without `bs_ris`, the pattern is the base station's.
    """
    if not np.size(result.phases):
        problem = problem.without_surface()
    one, precoder, phases = _one(problem, result, sample)
    if len(phases) % whole_number("rows", rows, 1):
        raise InputError(f"{len(phases)} elements do not fill {rows} rows. Give a divisor.")
    figure, panels = new_figure(2 if len(phases) else 1)
    if len(phases):
        grid = (rows, -1) if rows > 1 else squarest(len(phases))
        image = panels[0].imshow(
            np.degrees(phases % (2 * np.pi)).reshape(grid),
            cmap="twilight",
            vmin=0,
            vmax=360,
            aspect="auto",
        )
        figure.colorbar(image, label="Phase (degrees)", ticks=range(0, 361, 90)).ax.tick_params(
            labelsize=8
        )
        panels[0].grid(False)
        panels[0].locator_params(integer=True)
        label(
            panels[0], "Column", "Row", "Phase map" if rows > 1 else "Phase map, folded into rows"
        )
    reflects = one.bs_ris is not None
    field = (
        (one.coefficients(phases)[:, None] * (one.bs_ris @ precoder)).reshape(rows, -1, one.users)
        if reflects
        else precoder[None]
    )
    points = max(1024, 4 * field.shape[1])
    power = np.fft.fftshift((np.abs(np.fft.ifft(field, points, 1)) ** 2).sum(0), 0)
    angles = np.degrees(np.arcsin(np.arange(points) * 2 / points - 1))
    decibels = 10 * np.log10(power / max(power.max(), 1e-300) + 1e-12)
    shown = sorted(k for k in np.argsort(-decibels.max(0))[:8] if decibels[:, k].max() > -50) or [0]
    series = [Series(f"user {k}", angles, decibels[:, k]) for k in shown]
    legend(figure, draw(panels[-1], series), [each.label for each in series])
    panels[-1].set(
        ylim=(min(-30, decibels[:, shown].max(0).min() - 15), 2),
        xlim=(-90, 90),
        xticks=range(-90, 91, 30),
    )
    label(
        panels[-1],
        "Angle (degrees)",
        "Power (dB below the peak)",
        f"Beam pattern of the {'surface' if reflects else 'base station'}",
    )
    return save(figure, path)


def links(problem: Any, result: Any, path: Destination = None, *, sample: int = 0) -> Figure:
    """Each link's power, and its own energy efficiency or, if the objective is a rate, its rate."""
    one, power = _one(problem, result, sample)
    if one.unit.startswith("bit/J"):
        quantity, gained = "Efficiency", one.efficiencies(power)
    else:
        quantity, gained = "Rate", one.score(power[None])["rates"][0]
    factor, unit = prefixed(gained, one.unit)
    figure, panels = new_figure(2, 3.6, 2.8)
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
    return save(figure, path)
