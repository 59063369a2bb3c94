"""A quantity's points, shared out among panels and curves."""

import dataclasses
import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core import summary
from bitjoule.core.scales import Interval, Scale, scale_for
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array
from bitjoule.plots.quantities import Quantity, one_unit
from bitjoule.plots.sweep_axes import Axis
from bitjoule.statistics import means

MOST_PANELS = 16
Index = tuple[Any, ...]


def left_out_note(status: Array) -> str:
    left_out = summary.left_out(status)
    samples = left_out.size * status.shape[-1]
    return f"{left_out.sum():,} of {samples:,} samples left out" if left_out.any() else ""


@dataclass(frozen=True)
class Curve:
    label: str
    index: Index  # into the quantity's arrays, which keeps the x axis
    tally: summary.Tally  # over all panels
    look: tuple[int, int]

    def name(self, notes: bool) -> str:
        return self.tally.marked(self.label) if notes else self.label


@dataclass(frozen=True)
class Panel:
    quantity: Quantity
    index: Index  # which keeps the axes of x and hue
    settings: list[str]  # of the other axes
    curves: list[Curve]
    scale: Scale

    @property
    def unit(self) -> str:
        return self.scale.unit if self.quantity.reference is None else self.scale.of_differences

    @property
    def title(self) -> str:
        title = " or ".join(dict.fromkeys(np.ravel(self.quantity.titles[self.index]).tolist()))
        reference = self.quantity.reference
        return title if reference is None else f"{title}, vs {reference}"

    @property
    def label(self) -> str:
        return summary.with_unit(self.title, self.unit)

    @property
    def less_is_better(self) -> bool:
        return bool(self.quantity.less_is_better[self.index].all())

    def heading(self, notes: bool) -> str:
        lines = [", ".join(self.settings)]
        if notes and self.quantity.name != "feasible":
            lines.append(left_out_note(self.quantity.status[self.index]))
        return "\n".join(filter(None, lines))

    def _reference(self, curve: Curve) -> Index | None:
        quantity = self.quantity
        if quantity.reference is None:
            return None
        return (*curve.index[:-1], quantity.methods.index(quantity.reference))

    def interval(self, curve: Curve) -> Interval:
        """Users' numbers are first averaged within each sample, since they are not independent."""
        values = functools.partial(per_sample, self.quantity)
        if reference := self._reference(curve):
            return self.scale.difference(values(curve.index), values(reference))
        return self.scale.mean(values(curve.index))

    def own_mean(self, curve: Curve) -> Array:
        """The mean over all the samples that the method solved. NaN where that is the mean."""
        quantity = self.quantity
        shown = quantity.moved[curve.index] & (quantity.reference is None)
        own = self.scale.show(means(per_sample(quantity, curve.index, own=True)))
        return np.where(shown, own, np.nan)

    def pooled(self, curve: Curve) -> Array:
        """The numbers of all samples and users that count, rising."""
        shown = self.scale.show(self.quantity.values[curve.index])
        if reference := self._reference(curve):
            shown = shown - self.scale.show(self.quantity.values[reference])
        return np.sort(shown[np.isfinite(shown)])


def per_sample(quantity: Quantity, index: Index, own: bool = False) -> Array:
    values = (quantity.own_values if own else quantity.values)[index]
    return means(values) if quantity.values.ndim > quantity.status.ndim else values


def scales(quantity: Quantity) -> dict[str, Scale]:
    """For each of its units, one that all panels share."""
    averages = means(per_sample(quantity, ()))
    units = map(str, np.unique(quantity.units))
    return {unit: scale_for(unit, averages[quantity.units == unit]) for unit in units}


def axis_named(quantity: Quantity, name: str | None) -> Axis | None:
    axes = {axis.name: axis for axis in quantity.axes}
    if name is not None and name not in axes:
        raise unknown("axis", name, axes)
    return None if name is None else axes[name]


def possible_x(quantity: Quantity) -> list[Axis]:
    """The axes along which the unit stays the same."""
    units = quantity.units
    return [
        axis for place, axis in enumerate(quantity.axes) if (units == units.take([0], place)).all()
    ]


def choose_x(quantity: Quantity, x: str | None, hue: str | None) -> Axis | None:
    """By default the longest axis that can be drawn along."""
    if x is not None and x == hue:
        raise InputError(f"{x} is both x and hue. Give two different axes.")
    free = [axis for axis in possible_x(quantity) if axis.name != hue and len(axis) > 1]
    return axis_named(quantity, x) or max(free, key=len, default=None)


def split(
    quantity: Quantity, x: Axis | None = None, hue: Axis | None = None, most: int = MOST_PANELS
) -> list[Panel]:
    """A panel for each point of the other axes, with a curve for each method and hue."""
    others = [axis for axis in quantity.axes if axis is not x and axis is not hue]
    count = int(np.prod([len(axis) for axis in others]))
    if count > most:
        raise InputError(
            f"That takes {count} panels. Select at most {most} points of the other axes first, or "
            "put one of them on a single plot with hue."
        )
    curves = _curves(quantity, hue)
    by_unit = scales(quantity)
    panels = []
    for places in itertools.product(*(range(len(axis)) for axis in others)):
        point = {axis.name: place for axis, place in zip(others, places, strict=True)}
        index = _index(quantity, point)
        own = [
            dataclasses.replace(curve, index=(*_index(quantity, point | at), curve.index[-1]))
            for at, curve in curves
        ]
        settings = [axis.setting(point[axis.name]) for axis in others]
        unit = one_unit(np.ravel(quantity.units[index]).tolist())
        panels.append(Panel(quantity, index, settings, own, by_unit[unit]))
    return panels


def _index(quantity: Quantity, places: dict[str, int]) -> Index:
    return tuple(places.get(axis.name, slice(None)) for axis in quantity.axes)


def _curves(quantity: Quantity, hue: Axis | None) -> list[tuple[dict[str, int], Curve]]:
    """Across all panels, each with its place on the hue's axis."""
    columns = [i for i, name in enumerate(quantity.methods) if name != quantity.reference]
    curves = []
    for shade in range(len(hue) if hue else 1):
        at = {hue.name: shade} if hue else {}
        for dashes, column in enumerate(columns):
            index = (*_index(quantity, at), column)
            label, look = quantity.methods[column], (column, column)
            if hue and len(columns) > 1:
                label, look = f"{label}, {hue.setting(shade)}", (shade, dashes)
            elif hue:
                label, look = hue.setting(shade), (shade, shade)
            tally = summary.Tally.of(quantity.status[index], quantity.gaps[index])
            curves.append((at, Curve(label, index, tally, look)))
    return curves
