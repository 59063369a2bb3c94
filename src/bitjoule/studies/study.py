"""A study as the user writes it, checked before any work starts."""

import functools
import importlib
import inspect
import itertools
import math
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from bitjoule.core.changes import Changes
from bitjoule.core.family import Family
from bitjoule.core.method import Method
from bitjoule.core.own_parts import short_name
from bitjoule.core.problem import BaseProblem
from bitjoule.core.user_code import forget_files, function_named
from bitjoule.errors import InputError, unknown
from bitjoule.fields import MAX_ENTRIES, whole_number
from bitjoule.studies import parameters
from bitjoule.studies.figures import Wanted, read_figures
from bitjoule.studies.metrics import Metrics, read_metrics
from bitjoule.studies.parameters import Parameter

_NEEDED = ("kind", "methods", "scenario")
_KEYS = (*_NEEDED, "samples", "seed", "chunk", "reference", "metrics", "style", "figures")
_KINDS = ("ris", "power")
_MOST_POINTS, _MOST_ROWS, _MOST_BYTES = 100_000, 10**8, 2**20
# The results' own dimensions, coordinates and variables.
_TAKEN = re.compile(
    "algorithm|sample|user|unit|title|less_is_better|rate_unit|value|seconds|status|gap|error|rates"
    "|sum_rate|spent|feasible(_share)?|(own_)?mean|difference|(difference_)?half_width"
)

Scenario = str | Callable[..., Any] | None  # one of ours, the user's, or None for files


def family_of(kind: Any) -> Family:
    if kind not in _KINDS:
        raise unknown("kind", kind, _KINDS)
    return importlib.import_module(f"bitjoule.{kind}.api").FAMILY


@dataclass(frozen=True)
class Default:
    """Stands for the method that `solve` would choose, which may differ between points."""

    kind: str
    name: ClassVar[str] = "default"
    pooled: ClassVar[bool] = False

    def label(self) -> str:
        return self.name

    def identity(self) -> Any:
        return self.name

    def options(self) -> dict[str, Any]:
        return {}


class Column(NamedTuple):
    """One of a study's methods, with its changes to each point's problem."""

    method: Method | Default
    changes: Changes

    def at(self, problem: BaseProblem) -> tuple[Method, BaseProblem]:
        """What to run at a point, and on what."""
        own = self.changes.apply(problem)
        if isinstance(self.method, Default):
            return family_of(self.method.kind).default(own), own
        return self.method, own


class Point(NamedTuple):
    number: int
    parameters: dict[str, Any]
    on_axes: dict[str, Any]  # as written

    def where(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.on_axes.items())


@dataclass(frozen=True)
class Study:
    """`fixed` and `axes` are as the user wrote them, with functions by their names."""

    family: Family
    methods: dict[str, Column]
    reference: str
    metrics: Metrics
    samples: int | None  # None takes all of a file's
    seed: int
    chunk: int | None
    scenario: Scenario
    fixed: dict[str, Any]
    axes: dict[str, list[Any]]
    values: dict[str, list[Any]]  # what each key stands for, at each place on its axis if any
    units: dict[str, str]
    style: str | None
    figures: list[Wanted]

    @functools.cached_property
    def points(self) -> list[Point]:
        fixed = {name: self.values[name][0] for name in self.fixed}
        problem = self.family.problem
        chooses_kind = any(
            problem.FIELDS[name].kind == "text" for name in self.axes if name in problem.FIELDS
        )
        # The user's function gets the parameters that it names, whatever they are for.
        named = parameters.of_function(self.scenario, {}, 1) if callable(self.scenario) else {}
        points = []
        places = itertools.product(*(range(len(each)) for each in self.axes.values()))
        for number, place in enumerate(places):
            at = list(zip(self.axes, place, strict=True))
            chosen = fixed | {name: self.values[name][i] for name, i in at}
            if chooses_kind:
                own = {name: chosen[name] for name in named if name in chosen}
                chosen = problem.relevant(chosen) | own
            points.append(Point(number, chosen, {name: self.axes[name][i] for name, i in at}))
        return points

    def functions(self) -> list[Callable[..., Any]]:
        """The user's own, apart from methods and their changes."""
        values = [self.scenario, *self.metrics.values(), *itertools.chain(*self.values.values())]
        return [each for value in values for each in parameters.functions_in(value)]

    def check_size(self, samples: int, users: int = 1) -> None:
        points = math.prod(map(len, self.axes.values()))
        rows = points * len(self.methods) * samples
        if points > _MOST_POINTS or rows > _MOST_ROWS or rows * users > MAX_ENTRIES:
            raise InputError(
                f"The study has {points:,} points of {samples:,} samples, past the limit of "
                f"{_MOST_POINTS:,} points, {_MOST_ROWS:,} results and {MAX_ENTRIES:,} users' "
                "rates. Split it into several."
            )


def read_study(
    given: str | os.PathLike[str] | Mapping[str, Any], samples: int | None = None
) -> Study:
    """From a TOML file, whose folder its paths are relative to, or from the same as a dict."""
    if isinstance(given, Mapping):
        table, folder = _lower_keys(given), Path()
    else:
        table, folder = _lower_keys(_read_toml(Path(given))), Path(given).parent
    for key in table.keys() - set(_KEYS):
        raise unknown("key", key, _KEYS)
    for key in _NEEDED:
        if key not in table:
            raise InputError(
                f"The study has no {key}. It needs kind, methods and [scenario], in that order."
            )
    family = family_of(table["kind"].lower() if isinstance(table["kind"], str) else table["kind"])
    forget_files()
    scenario, keys, known = _scenario(family, table["scenario"], folder)
    axes = _axes(family, keys, known)
    written = {name: parameters.written(values) for name, values in axes.items()}
    if samples is None:
        samples = table.get("samples", None if scenario is None else 50)
    methods = _methods(family, table["methods"], folder)
    reference = table.get("reference", next(iter(methods)))
    if reference not in list(methods):
        raise unknown("reference", reference, methods)
    metrics = read_metrics(table.get("metrics", {}), folder)
    _check_names(written, metrics)
    study = Study(
        family=family,
        methods=methods,
        reference=reference,
        metrics=metrics,
        samples=None if samples is None else whole_number("samples", samples, 1),
        seed=whole_number("seed", table.get("seed", 0), 0),
        chunk=whole_number("chunk", table["chunk"], 1) if "chunk" in table else None,
        scenario=scenario,
        fixed={name: parameters.written(each) for name, each in keys.items() if name not in axes},
        axes=written,
        values={
            name: [
                parameters.resolved(family, name, each, folder) for each in axes.get(name, [one])
            ]
            for name, one in keys.items()
        },
        units={name: known.get(name, Parameter()).unit for name in axes},
        style=table.get("style"),
        figures=read_figures(
            table.get("figures", []),
            table.get("style"),
            written | {"algorithm": list(methods)},
            metrics,
        ),
    )
    study.check_size(study.samples or 1)
    return study


def _axes(
    family: Family, keys: dict[str, Any], known: dict[str, Parameter]
) -> dict[str, list[Any]]:
    return {
        name: value
        for name, value in keys.items()
        if parameters.is_axis(value, known.get(name, Parameter()), family.problem.FIELDS.get(name))
    }


def _check_names(axes: dict[str, list[Any]], metrics: Iterable[str]) -> None:
    for name, values in axes.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(
                f"{name} is {values}. A list is an axis, so give different values, and functions "
                "of different names; write one value for each user as [[…]]."
            )
    names = [*axes, *metrics]
    for name in names:
        if _TAKEN.fullmatch(name) or names.count(name) > 1:
            raise InputError(
                f"The results already use the name {name!r}. Give your axis or metric another."
            )


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is past the limit of 1 MB for a study. Give the .toml file.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(
            f'{path} is not valid TOML in UTF-8: {error}. Text needs quotes, as in power = "30dBm".'
        ) from None


def _lower_keys(table: Mapping[str, Any], but: Collection[str] = ()) -> dict[str, Any]:
    lowered = {
        key if key in but else str(key).lower().replace("-", "_"): value
        for key, value in table.items()
    }
    if len(lowered) < len(table):
        raise InputError(
            f"Two of the keys {', '.join(map(str, table))} differ only in spelling. Keep one."
        )
    return lowered


def _scenario(
    family: Family, table: Any, folder: Path
) -> tuple[Scenario, dict[str, Any], dict[str, Parameter]]:
    """With the keys that were given, and those that it knows."""
    if not isinstance(table, Mapping):
        raise InputError('scenario should be a table: [scenario], then name = "…" or file = "…".')
    name = next((value for key, value in table.items() if str(key).lower() == "name"), None)
    name = function_named(name, folder)
    own = parameters.of_function(name, {}, skip=1) if callable(name) else {}
    keys = parameters.plain(_lower_keys(table, but=own))
    keys.pop("name", None)
    _check_origin(family, name, keys)
    fields = parameters.of_fields(family)
    takes_all = False
    if name is None:
        known = fields | parameters.of_function(family.load, fields, 1) | {"file": Parameter()}
    elif callable(name):
        known = fields | parameters.of_function(name, fields, skip=1)
        takes_all = inspect.getfullargspec(name).varkw is not None
    else:
        names = {*family.parameters(name), "extras"} - {"samples", "seed", "first"}
        every = fields | parameters.of_function(family.scenarios[name], fields)
        known = {key: each for key, each in every.items() if key in names}
    for key in keys.keys() - known.keys():
        if key in _KEYS:
            raise InputError(f"{key} stands in [scenario]. Move it above that line.")
        if not takes_all:
            raise unknown("scenario key", key, known)
    if callable(name):
        _check_call(name, {key: None for key in keys if key in own})
    return name, keys, known


def _check_origin(family: Family, name: Any, keys: dict[str, Any]) -> None:
    file = keys.get("file")
    files = file if isinstance(file, list) else [file]
    if name is None and all(isinstance(each, str | os.PathLike) for each in files):
        return
    if callable(name) or (file is None and isinstance(name, str)):
        return
    if name is None and file is None:
        for key in keys:
            if "Did you mean" in str(error := unknown("key", key, ("name", "file"))):
                raise error
    raise InputError(
        f"[scenario] needs either a name ({', '.join(family.scenarios)}, or your own as "
        "module:function) or a file."
    )


def _check_call(function: Callable[..., Any], keywords: dict[str, Any]) -> None:
    try:
        inspect.signature(function).bind(None, **keywords)
    except TypeError as error:
        raise InputError(
            f"The scenario {short_name(function)} cannot be called: {error}. Its first parameter "
            "gets the rng. Give each other one a default, or a value in [scenario]."
        ) from None


def _methods(family: Family, given: Any, folder: Path) -> dict[str, Column]:
    if isinstance(given, Mapping):
        given = [
            (dict(each) if isinstance(each, Mapping) else {"name": each}) | {"label": label}
            for label, each in given.items()
        ]
    if not isinstance(given, list | tuple) or not given:
        raise InputError('methods should be a list, like ["dual", {name = "ao", iterations = 50}].')
    methods: dict[str, Column] = {}
    for entry in given:
        options = _lower_keys(entry) if isinstance(entry, Mapping) else {"name": entry}
        if "name" not in options:
            raise InputError(f'The method {entry} has no name. Add name = "…".')
        name, label = options.pop("name"), options.pop("label", None)
        method, changes = family.contender(name, options, folder)
        column = Column(method or Default(family.name), changes)
        label = changes.label(column.method.label()) if label is None else str(label)
        if label in methods or not label.isprintable():
            raise InputError(
                f"The label {label!r} is used twice or is not printable. "
                "Give each method its own label."
            )
        methods[label] = column
    return methods
