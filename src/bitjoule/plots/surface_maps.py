"""What each kind of surface does to a wave, as maps over its elements."""

from typing import Any, NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.shapes import squarest

_LARGEST_MATRIX = 1024  # elements whose whole matrix is drawn


class Map(NamedTuple):
    values: Array
    title: str
    quantity: str
    colours: str = "viridis"
    limits: tuple[float | None, float | None] = (None, None)
    ticks: tuple[int, ...] | None = None
    directions: tuple[str, str] = ("Column", "Row")


def maps(problem: Any, setting: Array, rows: int) -> list[Map]:
    """For one sample's phases or coefficients."""
    if not problem.elements:
        return []
    grid = (rows, -1) if rows > 1 else squarest(problem.elements)
    folded = "" if rows > 1 else ", folded into rows"

    def phases(angles: Array, title: str) -> Map:
        degrees = np.degrees(angles % (2 * np.pi)).reshape(grid)
        ticks = (0, 90, 180, 270, 360)
        return Map(degrees, title + folded, "Phase (degrees)", "twilight", (0, 360), ticks)

    kind = problem.hardware.kind
    if kind == "active":
        gains = 20 * np.log10(np.maximum(np.abs(setting), 1e-6)).reshape(grid)
        return [phases(np.angle(setting), "Phase map"), Map(gains, "Gains" + folded, "Gain (dB)")]
    if kind == "star":
        reflected = (np.abs(setting[0]) ** 2).reshape(grid)
        return [
            phases(np.angle(setting[0]), "Reflected phases"),
            phases(np.angle(setting[1]), "Transmitted phases"),
            Map(reflected, "Splits" + folded, "Share of the power reflected", "cividis", (0, 1)),
        ]
    if kind == "beyond-diagonal":
        return [_blocks(np.abs(setting))]
    return [phases(setting, "Phase map")]


def _blocks(magnitudes: Array) -> Map:
    groups, size, _ = magnitudes.shape
    shown = min(groups, max(1, _LARGEST_MATRIX // size))
    matrix = np.full((shown, size, shown, size), np.nan)  # blank where no element is connected
    matrix[range(shown), :, range(shown)] = magnitudes[:shown]
    return Map(
        matrix.reshape(shown * size, -1),
        "Blocks" if shown == groups else f"The first {shown} of {groups} blocks",
        "Magnitude",
        limits=(0, None),
        directions=("From element", "To element"),
    )


def leaving(problem: Any, coefficients: Array, arriving: Array) -> Array:
    """The field (F, N, K, D) that leaves the surface, on each user's own side of it."""
    kind = problem.hardware.kind
    if kind == "star":
        return coefficients[problem.sides.astype(int)].T[..., None] * arriving
    if kind == "beyond-diagonal":
        by_group = arriving.reshape(len(arriving), *coefficients.shape[:2], -1)
        return (coefficients @ by_group).reshape(arriving.shape)
    return coefficients[:, None, None] * arriving
