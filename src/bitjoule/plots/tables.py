"""The numbers of a figure, in its units: as CSV for pgfplots, or as a LaTeX table."""

import os
import re
from pathlib import Path

import numpy as np

from bitjoule.core import latex, summary
from bitjoule.core.comparison import TABLE_SUFFIXES
from bitjoule.core.method import Status
from bitjoule.core.scales import Interval
from bitjoule.errors import unknown
from bitjoule.fields import Array
from bitjoule.files.atomic import check_output
from bitjoule.files.table import write_rows
from bitjoule.plots import quantities
from bitjoule.plots.panels import Panel, choose_x, per_sample, scales, split
from bitjoule.plots.quantities import Quantity
from bitjoule.plots.sweep_axes import Axis

_SHARES = np.linspace(0, 1, 201).round(3)
_MOST_GROUPS = 100_000


def table(
    results: quantities.Source,
    path: str | os.PathLike[str],
    *,
    x: str | None = None,
    of: str | None = None,
    hue: str | None = None,
    reference: str | None = None,
    plot: str = "sweep",
) -> None:
    """Write what `sweep` draws for these options, or with `plot="cdf"` what `cdf` draws.

    A .csv file has a row for each point of `x`, and for each curve a column of means and one of
    half intervals. A .tex file has a row for each point of all axes, and a column for each method.
    """
    path = check_output(path, TABLE_SUFFIXES)
    if plot not in ("sweep", "cdf"):
        raise unknown("plot", plot, ("sweep", "cdf"))
    quantity = quantities.read(results, of or ("rates" if plot == "cdf" else "value"), reference)
    if path.suffix.lower() == ".tex":
        _write_latex(quantity, path)
    elif plot == "cdf":
        _write_quantiles(split(quantity, most=_MOST_GROUPS), path)
    else:
        along = choose_x(quantity, x, hue)
        _write_means(split(quantity, along, most=_MOST_GROUPS), along, path)


def _write_means(panels: list[Panel], along: Axis | None, path: Path) -> None:
    columns: list[tuple[str, Array]] = []
    order = np.arange(1) if along is None else along.order()
    if along is not None:
        places = np.array(along.texts) if along.places is None else along.places
        columns.append((f"{along.name} {along.unit}", places[order]))
    for panel in panels:
        for curve in panel.curves:
            name = _curve_name(panels, panel, curve.label)
            centre, width = (np.atleast_1d(each)[order] for each in panel.interval(curve))
            columns += [(name, centre), (f"{name} ci", width)]
            own = np.atleast_1d(panel.own_mean(curve))[order]
            if np.isfinite(own).any():
                columns.append((f"{name} own", np.where(np.isnan(own), centre, own)))
    _write_columns(columns, panels, path)


def _write_quantiles(panels: list[Panel], path: Path) -> None:
    columns = [("cdf", _SHARES)]
    for panel in panels:
        for curve in panel.curves:
            pooled = panel.pooled(curve)
            values = np.quantile(pooled if len(pooled) else np.nan, _SHARES, method="inverted_cdf")
            columns.append((_curve_name(panels, panel, curve.label), values))
    _write_columns(columns, panels, path)


def _curve_name(panels: list[Panel], panel: Panel, label: str) -> str:
    unit = [] if panel.unit == panels[0].unit else [panel.unit]
    return " ".join([label, *panel.settings, *unit])


def _write_columns(columns: list[tuple[str, Array]], panels: list[Panel], path: Path) -> None:
    """pgfplots takes only plain words as the names of columns."""
    if len({panel.unit for panel in panels}) == 1:
        columns.append(("unit", np.full(len(columns[0][1]), panels[0].unit)))
    names: dict[str, None] = {}
    for place, (title, _) in enumerate(columns):
        name = re.sub(r"[^A-Za-z0-9.-]+", "_", title).strip("_").lstrip("-") or "curve"
        names[f"{name}_{place}" if name in names else name] = None
    write_rows(path, list(names), zip(*(values.tolist() for _, values in columns), strict=True))


def _write_latex(quantity: Quantity, path: Path) -> None:
    """Each method's mean; then its difference from the reference, and any feasible share."""
    reference = quantity.methods.index(quantity.reference or quantity.usual_reference)
    values = per_sample(quantity, ())
    own_values = per_sample(quantity, (), own=True)
    by_unit = scales(quantity)
    found = {
        unit: (
            scale.mean(values),
            scale.difference(values, values[..., [reference], :]),
            scale.mean(own_values),
        )
        for unit, scale in by_unit.items()
    }
    kinds = {
        (str(title), str(unit)) for title, unit in np.broadcast(quantity.titles, quantity.units)
    }
    others = [column for column in range(len(quantity.methods)) if column != reference]
    answered = np.maximum((quantity.status != summary.FAILED).sum(-1), 1)
    shares = 1 - (quantity.status == Status.INFEASIBLE).sum(-1) / answered
    rows = []
    for point in np.ndindex(quantity.units.shape):
        unit = str(quantity.units[point])
        mean, difference, own = found[unit]
        row = [_setting(axis, place) for axis, place in zip(quantity.axes, point, strict=True)]
        if len(kinds) > 1 or not quantity.axes:
            row.append(
                latex.escape(summary.with_unit(str(quantity.titles[point]), by_unit[unit].unit))
            )
        for column, share in enumerate(shares[point]):
            cell = latex.interval(_at(mean, (*point, column)))
            if share < 1 and quantity.name != "feasible":
                cell += f" ({latex.escape(summary.percent(share))} feasible)"
            if quantity.moved[(*point, column)]:
                cell += f" (own mean {latex.interval(_at(own, (*point, column)))})"
            row.append(cell)
        row += [latex.interval(_at(difference, (*point, each)), signed=True) for each in others]
        rows.append(row)
    header = [axis.label for axis in quantity.axes]
    mean_unit = difference_unit = ""
    notes = [summary.INTERVALS]
    if len(kinds) > 1 or not quantity.axes:
        header.append("Quantity")
    else:
        ((title, unit),) = kinds
        mean_unit, difference_unit = by_unit[unit].unit, by_unit[unit].of_differences
        notes.insert(0, summary.with_unit(title, mean_unit))
    header += [summary.with_unit(method, mean_unit) for method in quantity.methods]
    header += [
        summary.with_unit(
            f"{quantity.methods[each]} vs {quantity.methods[reference]}", difference_unit
        )
        for each in others
    ]
    if quantity.less_is_better.any():
        notes.append(summary.LOWER_IS_BETTER)
    notes += summary.describe_changes(quantity.changes)
    notes += summary.describe_left_out(quantity.status, quantity.methods)
    if quantity.moved.any():
        notes.append(summary.OWN_MEANS)
    latex.write_tabular(path, header, rows, notes)


def _at(interval: Interval, index: tuple[int, ...]) -> Interval:
    return Interval(interval.centre[index], interval.half_width[index])


def _setting(axis: Axis, place: int) -> str:
    if axis.places is None:
        return latex.escape(axis.texts[place])
    return f"${axis.places[place]:.6g}$"
