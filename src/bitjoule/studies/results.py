"""A sweep's results as an xarray Dataset, and the files written from it."""

import itertools
import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray

from bitjoule import units
from bitjoule.core import summary
from bitjoule.core.summary import FAILED, STATUS_NAMES
from bitjoule.errors import InputError
from bitjoule.files.atomic import replacing
from bitjoule.files.containers import reading
from bitjoule.files.stamp import check_version, stamp
from bitjoule.files.table import write_rows
from bitjoule.plots.style import save_both
from bitjoule.plots.sweeps import MOST_PANELS, axes_of, sweep
from bitjoule.statistics import half_widths, means
from bitjoule.studies import table
from bitjoule.studies.folder import SWEEP_FORMAT
from bitjoule.studies.plan import Plan

_UNITS = {"frequency": "Hz", "drift": "rad"}  # of scenario parameters that are no fields
_MOST_PAGES = 32


def _coordinate(name: str, values: list[Any], unit: str) -> tuple[str, Any, dict[str, str]]:
    """Numbers in SI units where the values are quantities, and else their text."""
    try:
        numbers = np.array(
            [units.parse(each, unit, name) if isinstance(each, str) else each for each in values]
        )
    except ValueError:
        numbers = np.array([None])
    if numbers.dtype.kind not in "if" or numbers.ndim > 1:
        return name, [str(each) for each in values], {}
    notes = {"units": unit} if unit else {}
    for decibels in ("dBm", "dBW"):
        if all(str(value).lower().endswith(decibels.lower()) for value in values):
            notes["written_in"] = decibels
    return name, numbers, notes


def as_dataset(plan: Plan) -> xarray.Dataset:
    study = plan.study
    known = _UNITS | {name: field.unit for name, field in study.family.problem.FIELDS.items()}
    coordinates: dict[str, Any] = {
        name: _coordinate(name, values, known.get(name, "")) for name, values in study.axes.items()
    }
    coordinates |= {"algorithm": list(study.methods), "sample": np.arange(plan.samples)}
    shape = [*map(len, study.axes.values()), len(study.methods), plan.samples]
    value, seconds, status, gap, error = (part.reshape(shape) for part in plan.table)
    quantity = {
        "long_name": " or ".join(plan.titles),
        "units": " or ".join(plan.units),
    }
    reasons, codes = np.unique(error[status == FAILED].astype(str), return_inverse=True)
    reason = np.full(shape, -1, np.int32)
    reason[status == FAILED] = codes
    dimensions = tuple(coordinates)
    variables = {
        "value": (dimensions, value, quantity),
        "seconds": (dimensions, seconds, {"units": "s"}),
        "status": (dimensions, status, {"codes": json.dumps(STATUS_NAMES)}),
        "gap": (dimensions, gap),
        "error": (dimensions, reason, {"messages": json.dumps(reasons.tolist())}),
    }
    methods = {
        label: {"name": method.name, **method.options()} for label, method in study.methods.items()
    }
    settings = {
        "kind": study.family.name,
        "scenario": Path(study.scenario).name,
        "fixed": study.fixed,
        "methods": methods,
    }
    notes = {"seed": study.seed, "settings": json.dumps(settings, default=repr)}
    return _with_means(xarray.Dataset(variables, coordinates, stamp("sweep", SWEEP_FORMAT) | notes))


def _with_means(results: xarray.Dataset) -> xarray.Dataset:
    value = results["value"]
    values = summary.comparable(value.values, results["status"].values)
    return results.assign(
        mean=(value.dims[:-1], means(values), value.attrs),
        half_width=(value.dims[:-1], half_widths(values), {"units": value.attrs["units"]}),
    )


def _write_samples(results: xarray.Dataset, path: Path) -> None:
    dimensions = [str(name) for name in results["value"].dims]
    messages = [*json.loads(results["error"].attrs["messages"]), ""]
    labels = itertools.product(*(results[name].values.tolist() for name in dimensions))
    names = ["value", "seconds", "status", "error", "gap"]
    cells = zip(labels, *(results[name].values.flat for name in names), strict=True)
    rows = (
        [
            *label,
            None if status == FAILED else float(value),
            float(seconds),
            STATUS_NAMES[status],
            messages[error],
            None if math.isnan(gap) else float(gap),
        ]
        for label, value, seconds, status, error, gap in cells
    )
    write_rows(path, [*dimensions, *names], rows)


def _write_means(results: xarray.Dataset, path: Path) -> None:
    unit = results["value"].attrs["units"]
    header = [*next(table.rows(results)).columns(), "unit"]
    write_rows(path, header, ([*row.columns().values(), unit] for row in table.rows(results)))


def write(results: xarray.Dataset, folder: Path, figures: bool) -> None:
    with replacing(folder / "results.nc") as temporary:
        temporary.write_bytes(results.to_netcdf(engine="h5netcdf"))
    _write_samples(results, folder / "results.csv")
    _write_means(results, folder / "means.csv")
    drawn = set()
    if figures:
        for name, part, x in _figures(results):
            save_both(sweep(part, x), folder / name)
            drawn.add(name)
    for path in folder.iterdir():  # figures of an earlier study would now mislead
        if re.fullmatch(r"value(-vs-\w+(-\d+)?)?\.(pdf|png)", path.name) and path.stem not in drawn:
            path.unlink()


def _figures(results: xarray.Dataset) -> Iterator[tuple[str, xarray.Dataset, str | None]]:
    """The name, data and x axis of each figure: one against each axis that varies."""
    varying = sorted(
        (name for name in axes_of(results) if results.sizes[name] > 1),
        key=results.sizes.__getitem__,
    )
    points = math.prod(results.sizes[name] for name in varying)
    if not varying:
        yield "value", results.squeeze(axes_of(results)), None
    for x in varying:
        panels = points // results.sizes[x]
        if panels <= MOST_PANELS:
            yield f"value-vs-{x}", results, x
        elif x == varying[-1] and panels // results.sizes[varying[-2]] <= MOST_PANELS:
            for page in range(min(results.sizes[varying[-2]], _MOST_PAGES)):
                yield f"value-vs-{x}-{page + 1}", results.isel({varying[-2]: [page]}), x


def read(path: str | os.PathLike[str]) -> xarray.Dataset:
    path = Path(path).expanduser()
    path = path / "results.nc" if path.is_dir() else path
    with reading(path):
        results = xarray.load_dataset(path, engine="h5netcdf", decode_timedelta=False)
    if results.attrs.get("format") != "bitjoule-sweep":
        raise InputError(f"{path} holds no sweep. Give the folder that a sweep wrote.")
    check_version(path, results.attrs)
    return _from_format_1(results) if results.attrs["format_version"] == 1 else results


def _from_format_1(results: xarray.Dataset) -> xarray.Dataset:
    """It named the methods' dimension `method`, and held neither gaps nor means."""
    results = results.rename(method="algorithm")
    value = results["value"]
    fixed = json.loads(results.attrs["settings"])["fixed"]
    weighted = "weights" in results.dims or np.any(np.not_equal(fixed.get("weights", 1), 1))
    if weighted and value.attrs["long_name"] == "Sum rate":
        value.attrs["long_name"] = "Weighted sum rate"
    results["gap"] = value.dims, np.full(value.shape, np.nan)
    results.attrs["format_version"] = SWEEP_FORMAT
    return _with_means(results)
