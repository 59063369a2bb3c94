"""One quantity of a sweep, a comparison or some results, in the form that figures draw from."""

import dataclasses
import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from bitjoule.core import summary
from bitjoule.core.comparison import Comparison
from bitjoule.core.result import Result
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array
from bitjoule.plots.sweep_axes import Axis

if TYPE_CHECKING:
    from xarray import Dataset

Results = Result | Sequence[Result] | Mapping[str, Result] | Comparison
Source = Union[Results, "Dataset"]

_TITLES = {
    "rates": "Rate per user",
    "sum_rate": "Sum rate",
    "spent": "Transmit power",
    "feasible": "Feasible samples",
    "seconds": "Time per sample",
}
QUANTITIES = ("value", "difference", *_TITLES)
_UNITS = {"spent": "W", "feasible": "%", "seconds": "s"}


@dataclass(frozen=True)
class Quantity:
    """`titles` and `units` lie along the axes. The other arrays go on with (methods, samples)."""

    name: str
    axes: list[Axis]
    methods: list[str]
    values: Array  # NaN where a sample does not count. It may have a last axis of users too
    own_values: Array  # the same, with all the samples that each method solved
    status: Array
    gaps: Array
    titles: Array
    units: Array
    less_is_better: Array
    reference: str | None  # the method that differences are from, if they are to be shown
    usual_reference: str
    changes: dict[str, str]  # of the problem, by method

    @property
    def has_bands(self) -> bool:
        return self.name not in ("feasible", "seconds")

    @functools.cached_property
    def moved(self) -> Array:
        """Along the axes and methods: where other methods kept samples out of the mean."""
        return summary.moved(self.status) & (self.name != "feasible")


def by_label(results: Results) -> Mapping[str, Result]:
    if isinstance(results, Comparison):
        return results.results
    if isinstance(results, Mapping):
        return results
    labelled: dict[str, Result] = {}
    for each in [results] if isinstance(results, Result) else results:
        taken = each.method in labelled
        labelled[f"{each.method} #{len(labelled) + 1}" if taken else each.method] = each
    return labelled


def one_unit(units: Iterable[str]) -> str:
    found = list(dict.fromkeys(units))
    if len(found) > 1:
        raise InputError(
            f"The values are in {' and '.join(each or 'your own unit' for each in found)}, which "
            "cannot share a plot. Draw each objective apart, or draw a quantity that they share, "
            'such as of="sum_rate".'
        )
    return str(found[0])


def read(source: Source, of: str, reference: str | None = None) -> Quantity:
    """With a `reference`, or for "difference", the differences from that method are shown."""
    name = "value" if of == "difference" else of
    found = _of_sweep(source, name) if hasattr(source, "data_vars") else _of_results(source, name)
    if of == "difference" and reference is None:
        reference = found.usual_reference
    if reference is not None and reference not in found.methods:
        raise unknown("reference", reference, found.methods)
    if reference is not None and len(found.methods) == 1:
        raise InputError("A difference takes two methods, and there is only one. Add another.")
    if name == "feasible":
        values = own = np.where(
            found.status == summary.FAILED, np.nan, 100 * summary.feasible(found.status)
        )
    else:
        values = summary.comparable(found.values, found.status)
        own = summary.own(found.values, found.status)
    return dataclasses.replace(found, values=values, own_values=own, reference=reference)


def _of_sweep(results: Any, name: str) -> Quantity:
    if "sample" not in results.dims:
        raise InputError("The results have no samples left. Select with a list, as in sample=[0].")
    if "algorithm" not in results.dims:
        results = results.expand_dims("algorithm")
    drawable = [key for key, each in results.data_vars.items() if "sample" in each.dims]
    drawable = [key for key in drawable if key not in ("status", "error")]
    if name not in (*drawable, "feasible"):
        raise unknown("quantity", name, dict.fromkeys([*drawable, "difference", "feasible"]))
    names = [str(each) for each in results["value"].dims if each not in ("algorithm", "sample")]
    sizes = {each: results.sizes[each] for each in names}
    results = results.transpose(*names, "algorithm", "sample", ...)
    variable = results["status" if name == "feasible" else name]

    def along_axes(coordinate: str, otherwise: Any) -> Array:
        if coordinate not in results.coords:
            return np.full(list(sizes.values()), otherwise)
        return results[coordinate].variable.set_dims(sizes).transpose(*names).values

    unit = _UNITS.get(name, variable.attrs.get("units", ""))
    title = _TITLES.get(name, variable.attrs.get("long_name", name))
    by_point = {"value": "unit", "rates": "rate_unit", "sum_rate": "rate_unit"}
    methods = [str(each) for each in results["algorithm"].values]
    usual = results.attrs.get("reference")
    changes = json.loads(results.attrs.get("settings", "{}")).get("changes", {})
    return Quantity(
        name=name,
        axes=[Axis.of(results[each]) for each in names],
        methods=methods,
        values=variable.values,
        own_values=variable.values,
        status=results["status"].values,
        gaps=results["gap"].values,
        titles=along_axes("title" if name == "value" else "", title),
        units=along_axes(by_point.get(name, ""), unit),
        less_is_better=along_axes("less_is_better" if name == "value" else "", False),
        reference=None,
        usual_reference=usual if usual in methods else methods[0],
        changes={method: changes[method] for method in methods if method in changes},
    )


def _of_results(source: Any, name: str) -> Quantity:
    labelled = by_label(source)
    if not labelled:
        raise InputError("Every method failed, so there is nothing to draw. See `failures`.")
    if name not in QUANTITIES:
        raise unknown("quantity", name, QUANTITIES)
    results = list(labelled.values())
    compared = source if isinstance(source, Comparison) else _side_by_side(labelled)
    first = results[0]
    rate_unit = str(first.settings.get("rate_unit", "bit/s/Hz"))
    values = compared.aligned(_samples(each, name) for each in results)
    return Quantity(
        name=name,
        axes=[],
        methods=list(labelled),
        values=values,
        own_values=values,
        status=compared.status,
        gaps=compared.aligned(map(summary.gaps, results)),
        titles=np.array(_TITLES.get(name, compared.title)),
        units=np.array(
            one_unit(each.unit for each in results)
            if name == "value"
            else _UNITS.get(name, rate_unit)
        ),
        less_is_better=np.array(name == "value" and compared.less_is_better),
        reference=None,
        usual_reference=compared.reference,
        changes=compared.changes,
    )


def _samples(result: Result, name: str) -> Array:
    count = np.size(result.value)
    if name == "seconds":
        return np.full(count, result.cost.seconds / count)
    array = np.asarray(getattr(result, name))
    return array if np.ndim(result.value) else array[None]


def _side_by_side(labelled: Mapping[str, Result]) -> Comparison:
    if len({np.shape(each.rates) for each in labelled.values()}) > 1:
        raise InputError(
            "The results differ in their samples or users. Draw each by a call of its own, on the "
            "same ax."
        )
    first = next(iter(labelled.values()))
    return Comparison(
        results=dict(labelled),
        failures={},
        unit=first.unit,
        title=" or ".join(dict.fromkeys(each.title for each in labelled.values())),
        less_is_better=first.less_is_better,
        solved=dict.fromkeys(labelled, np.ones(np.size(first.value), bool)),
        reference=next(iter(labelled)),
        has_floors=False,
    )
