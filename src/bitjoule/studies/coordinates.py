"""A sweep's axes, and what its numbers are at each point, as xarray's coordinates."""

import contextlib
from typing import Any

import numpy as np

from bitjoule import units
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.studies.outcomes import Labels

Coordinate = tuple[Any, ...]
_WRITTEN_UNITS = ("W", "Hz", "rad", "ratio", *units.RATE_UNITS)
_UNKNOWN = Labels("Value", "", False, "bit/s/Hz", False)


def axis(name: str, values: list[Any], unit: str) -> Coordinate:
    """Numbers in SI units where the values are quantities, and else their text."""
    notes = {}
    if name == "extras" and (key := _only_difference(values)):
        values = [each[key] for each in values]
        notes["long_name"] = key
    if name == "constraints":
        values = [
            (", ".join(each) or "none") if isinstance(each, list) else each for each in values
        ]
    numbers, unit = _numbers(values, unit)
    if unit and unit != "ratio" and (numbers is not None or unit == "m"):
        notes["units"] = unit
    if numbers is None:
        return name, [str(each) for each in values], notes
    for decibels in ("dBm", "dBW", "dB"):
        if all(str(value).strip().lower().endswith(decibels.lower()) for value in values):
            notes["written_in"] = decibels
    return name, numbers, notes


def _only_difference(tables: list[Any]) -> str | None:
    if not all(isinstance(each, dict) and each.keys() == tables[0].keys() for each in tables):
        return None
    differing = [key for key in tables[0] if any(each[key] != tables[0][key] for each in tables)]
    return differing[0] if len(differing) == 1 else None


def _numbers(values: list[Any], declared: str) -> tuple[Array | None, str]:
    """With their unit, which is the declared one or else the one that they are written in."""
    if not all(
        isinstance(each, int | float | str) and not isinstance(each, bool) for each in values
    ):
        return None, declared
    if not any(isinstance(each, str) for each in values):
        return np.array(values), "" if declared == units.RATE else declared
    candidates = [declared] if declared in _WRITTEN_UNITS else ["", *_WRITTEN_UNITS]
    for unit in candidates:
        with contextlib.suppress(InputError):
            parsed = [units.parse(x, unit, "") if isinstance(x, str) else x for x in values]
            return np.array(parsed), unit or declared.replace(units.RATE, "")
    return None, declared


def labels(known: dict[int, Labels], sizes: dict[str, int]) -> dict[str, Coordinate]:
    """Each lies along only the axes that change it, so that a selection leaves a single one."""
    coordinates = {}
    for name in ("title", "unit", "less_is_better", "rate_unit"):
        found = [getattr(each, name) for each in known.values()] or [getattr(_UNKNOWN, name)]
        kinds, codes = np.unique(found, return_inverse=True)
        grid = np.full(list(sizes.values()), -1)  # stays at a point that has no sample
        grid.flat[list(known)] = codes
        dimensions = list(sizes)
        for place in reversed(range(grid.ndim)):
            merged = grid.max(place, keepdims=True)
            if ((grid == merged) | (grid < 0)).all():
                grid = merged.squeeze(place)
                del dimensions[place]
        coordinates[name] = dimensions, kinds[np.maximum(grid, 0)]
    return dict(coordinates)
