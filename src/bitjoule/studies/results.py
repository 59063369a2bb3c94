"""A sweep's results as an xarray Dataset, and the files written from it."""

import itertools
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import xarray

from bitjoule import plots
from bitjoule.core import summary
from bitjoule.core.method import Status
from bitjoule.core.own_parts import short_name
from bitjoule.core.summary import FAILED, STATUS_NAMES
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.atomic import replacing
from bitjoule.files.containers import reading
from bitjoule.files.stamp import check_version, stamp
from bitjoule.files.table import write_rows
from bitjoule.statistics import half_widths, means
from bitjoule.studies import coordinates, table
from bitjoule.studies.folder import SWEEP_FORMAT
from bitjoule.studies.plan import Plan
from bitjoule.studies.study import Study

_BLOCK_ROWS = 4096


def as_dataset(plan: Plan) -> xarray.Dataset:
    study, outcome = plan.study, plan.table
    sizes = {name: len(values) for name, values in study.axes.items()}
    places: dict[str, Any] = {
        name: coordinates.axis(name, values, study.units[name])
        for name, values in study.axes.items()
    }
    places |= {"algorithm": list(study.methods), "sample": np.arange(plan.samples)}
    dimensions = tuple(places)
    shape = (*sizes.values(), len(study.methods), plan.samples)
    users = outcome.numbers["rates"].shape[-1]
    labels = coordinates.labels(plan.labels, sizes)

    def either(name: str) -> str:
        return " or ".join(dict.fromkeys(filter(None, np.ravel(labels[name][1]).tolist())))

    notes = {
        "value": {"long_name": either("title"), "units": either("unit")},
        "seconds": {"units": "s"},
        "sum_rate": {"units": either("rate_unit")},
        "rates": {"units": either("rate_unit")},
        "spent": {"units": "W"},
    }
    absent = np.full(outcome.status.shape, np.nan)  # a metric, if every sample failed
    variables: dict[str, Any] = {}
    for name in (*outcome.numbers, *study.metrics):
        array = outcome.numbers.get(name, absent)
        per_user = array.shape[3:]
        variables[name] = (
            (*dimensions, "user") if per_user else dimensions,
            array.reshape(shape + per_user),
            notes.get(name, {}),
        )
    status = outcome.status.reshape(shape)
    reasons, codes = np.unique(outcome.error[~outcome.solved].astype(str), return_inverse=True)
    reason = np.full(shape, -1, np.int32)
    reason[status == FAILED] = codes
    variables["status"] = dimensions, status, {"codes": json.dumps(STATUS_NAMES)}
    variables["error"] = dimensions, reason, {"messages": json.dumps(reasons.tolist())}
    has_floors = any(each.has_floors for each in plan.labels.values())
    has_floors |= (status == Status.INFEASIBLE).any()  # a method's changes may add one
    record = {
        "seed": study.seed,
        "reference": study.reference,
        "has_floors": int(has_floors),
        "settings": json.dumps(_settings(study), default=repr),
    }
    places |= {"user": np.arange(users), **labels}
    return _completed(xarray.Dataset(variables, places, stamp("sweep", SWEEP_FORMAT) | record))


def _settings(study: Study) -> dict[str, Any]:
    """Functions go by their names, so that opening the results runs no code."""
    fixed = dict(study.fixed)
    scenario = short_name(study.scenario) if callable(study.scenario) else study.scenario
    return {
        "kind": study.family.name,
        "scenario": scenario or Path(fixed.pop("file", "files")).name,
        "fixed": fixed,
        "methods": {
            label: {"name": method.name, **method.options()}
            for label, (method, _) in study.methods.items()
        },
        "changes": {
            label: changes.text for label, (_, changes) in study.methods.items() if changes.text
        },
        "metrics": {name: short_name(function) for name, function in study.metrics.items()},
    }


def _completed(results: xarray.Dataset) -> xarray.Dataset:
    """With all that follows from the samples' values and statuses."""
    value, status = results["value"], results["status"].values
    methods = results["algorithm"].values.tolist()
    reference = results.attrs.setdefault("reference", methods[0])
    values = summary.comparable(value.values, status)
    differences = values - values[..., [methods.index(reference)], :]
    feasible = summary.feasible(status)
    over, unit = value.dims[:-1], {"units": value.attrs["units"]}
    return _with_own_mean(results).assign(
        feasible=(value.dims, feasible),
        feasible_share=(over, means(np.where(status == FAILED, np.nan, feasible))),
        mean=(over, means(values), value.attrs),
        half_width=(over, half_widths(values), unit),
        difference=(over, means(differences), unit),
        difference_half_width=(over, half_widths(differences), unit),
    )


def _with_own_mean(results: xarray.Dataset) -> xarray.Dataset:
    value = results["value"]
    own = summary.own(value.values, results["status"].values)
    return results.assign(own_mean=(value.dims[:-1], means(own), value.attrs))


def _write_samples(results: xarray.Dataset, path: Path) -> None:
    dimensions = [str(name) for name in results["value"].dims]
    messages = np.array([*json.loads(results["error"].attrs["messages"]), ""], object)
    names = np.array([STATUS_NAMES[code] for code in range(FAILED, max(STATUS_NAMES) + 1)], object)
    columns: dict[str, Array] = {
        "value": results["value"].values.ravel(),
        "seconds": results["seconds"].values.ravel(),
        "status": names[results["status"].values.ravel() - FAILED],
        "error": messages[results["error"].values.ravel()],
        "gap": results["gap"].values.ravel(),
        "feasible": results["feasible"].values.ravel().astype(np.int8),
    }
    count = results["value"].size
    for name in ("sum_rate", "spent", *json.loads(results.attrs["settings"])["metrics"], "rates"):
        if "user" in results[name].dims:
            by_user = results[name].values.reshape(count, results.sizes["user"]).T
            columns |= {f"{name}_{user}": column for user, column in enumerate(by_user)}
        else:
            columns[name] = results[name].values.ravel()
    labels = itertools.product(*(results[name].values.tolist() for name in dimensions))
    cells = itertools.chain.from_iterable(
        zip(*(_cells(each[low : low + _BLOCK_ROWS]) for each in columns.values()), strict=True)
        for low in range(0, count, _BLOCK_ROWS)
    )
    rows = (label + row for label, row in zip(labels, cells, strict=True))
    write_rows(path, [*dimensions, *columns], rows)


def _cells(column: Array) -> list[Any]:
    """Empty for NaN."""
    if column.dtype.kind != "f":
        return column.tolist()
    cells = column.astype(object)
    cells[np.isnan(column)] = None
    return cells.tolist()


def write(results: xarray.Dataset, folder: Path) -> None:
    with replacing(folder / "results.nc") as temporary:
        temporary.write_bytes(results.to_netcdf(engine="h5netcdf"))
    _write_samples(results, folder / "results.csv")
    rows = table.as_columns(list(table.rows(results)))
    write_rows(folder / "means.csv", list(rows[0]), (list(row.values()) for row in rows))
    plots.table(results, folder / "means.tex")


def read(path: str | os.PathLike[str]) -> xarray.Dataset:
    path = Path(path).expanduser()
    path = path / "results.nc" if path.is_dir() else path
    with reading(path):
        results = xarray.load_dataset(path, engine="h5netcdf", decode_timedelta=False)
    if results.attrs.get("format") != "bitjoule-sweep":
        raise InputError(f"{path} holds no sweep. Give the folder that a sweep wrote.")
    check_version(path, results.attrs)
    if results.attrs["format_version"] == 1:
        results = _from_format_1(results)
    if "difference" not in results:
        return _completed(results)
    return results if "own_mean" in results else _with_own_mean(results)


def _from_format_1(results: xarray.Dataset) -> xarray.Dataset:
    """It named the methods' dimension `method`, and held no gaps."""
    results = results.rename(method="algorithm")
    value = results["value"]
    fixed = json.loads(results.attrs["settings"])["fixed"]
    weighted = "weights" in results.dims or np.any(np.not_equal(fixed.get("weights", 1), 1))
    if weighted and value.attrs["long_name"] == "Sum rate":
        value.attrs["long_name"] = "Weighted sum rate"
    results["gap"] = value.dims, np.full(value.shape, np.nan)
    results.attrs["format_version"] = SWEEP_FORMAT
    return results
