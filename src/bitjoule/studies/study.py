"""A study as the user writes it, checked before any work starts."""

import importlib
import inspect
import itertools
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.family import Family
from bitjoule.core.method import Method
from bitjoule.core.user_code import forget_files
from bitjoule.errors import InputError, unknown
from bitjoule.fields import whole_number

_KEYS = ("kind", "methods", "samples", "seed", "chunk", "scenario")
_KINDS = ("ris", "power")
# Parameters whose one value is itself a list, and how deeply nested it is.
_DEPTHS = dict.fromkeys(
    ("weights", "states", "bs_position", "ris_position", "user_centre", "exponents", "kappas"), 1
) | {"user_positions": 2}
_MOST_POINTS, _MOST_ROWS, _MOST_BYTES = 100_000, 10**8, 2**20


def family_of(kind: Any) -> Family:
    if kind not in _KINDS:
        raise unknown("kind", kind, _KINDS)
    return importlib.import_module(f"bitjoule.{kind}.api").FAMILY


@dataclass(frozen=True)
class Study:
    family: Family
    methods: dict[str, Method]
    samples: int | None  # None takes all of a file's
    seed: int
    chunk: int | None
    scenario: str | Path  # a name, or the user's file
    fixed: dict[str, Any]
    axes: dict[str, list[Any]]

    def points(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.axes.values()):
            yield self.fixed | dict(zip(self.axes, values, strict=True))

    def check_size(self, samples: int) -> None:
        points = math.prod(map(len, self.axes.values()))
        if points > _MOST_POINTS or points * len(self.methods) * samples > _MOST_ROWS:
            raise InputError(
                f"The study has {points:,} points of {samples:,} samples, past the limit of "
                f"{_MOST_POINTS:,} points and {_MOST_ROWS:,} results. Split it into several."
            )


def read_study(given: str | os.PathLike[str] | Mapping[str, Any]) -> Study:
    """From a TOML file, whose folder its paths are relative to, or from the same as a dict."""
    if isinstance(given, Mapping):
        table, folder = _lower_keys(given), Path()
    else:
        table, folder = _lower_keys(_read_toml(Path(given))), Path(given).parent
    for key in table.keys() - set(_KEYS):
        raise unknown("key", key, _KEYS)
    for key in ("kind", "methods", "scenario"):
        if key not in table:
            raise InputError(
                f"The study has no {key}. It needs kind, methods and [scenario], in that order."
            )
    family = family_of(table["kind"].lower() if isinstance(table["kind"], str) else table["kind"])
    scenario, parameters = _scenario(family, table["scenario"], folder)
    samples = table.get("samples", None if isinstance(scenario, Path) else 50)
    axes = {
        name: values for name, values in parameters.items() if _depth(values) > _DEPTHS.get(name, 0)
    }
    for name, values in axes.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(
                f"{name} is {values}. A list is an axis, so give different values; write one "
                "value for each user as [[…]]."
            )
    study = Study(
        family,
        _methods(family, table["methods"], folder),
        None if samples is None else whole_number("samples", samples, 1),
        whole_number("seed", table.get("seed", 0), 0),
        whole_number("chunk", table["chunk"], 1) if "chunk" in table else None,
        scenario,
        {name: value for name, value in parameters.items() if name not in axes},
        axes,
    )
    study.check_size(study.samples or 1)
    return study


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


def _lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    lowered = {str(key).lower().replace("-", "_"): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise InputError(
            f"Two of the keys {', '.join(map(str, table))} differ only in spelling. Keep one."
        )
    return lowered


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(each) for each in value] if isinstance(value, list | tuple | range) else value


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _scenario(family: Family, table: Any, folder: Path) -> tuple[str | Path, dict[str, Any]]:
    if not isinstance(table, Mapping):
        raise InputError('scenario should be a table: [scenario], then name = "…" or file = "…".')
    parameters = {name: _plain(value) for name, value in _lower_keys(table).items()}
    name, file = parameters.pop("name", None), parameters.pop("file", None)
    if (name is None) == (file is None) or not isinstance(name or file, str | os.PathLike):
        if name is None and file is None:
            for key in parameters:
                if "Did you mean" in str(error := unknown("key", key, ("name", "file"))):
                    raise error
        raise InputError(
            f"[scenario] needs either a name ({', '.join(family.scenarios)}) or a file."
        )
    if file is None:
        known = [
            each for each in family.parameters(name) if each not in ("samples", "seed", "first")
        ]
    else:
        own = inspect.signature(family.load).parameters.values()
        known = [
            *family.problem.FIELDS,
            *(each.name for each in own if each.kind is each.KEYWORD_ONLY),
        ]
    for key in parameters.keys() - set(known):
        if key in _KEYS:
            raise InputError(f"{key} stands in [scenario]. Move it above that line.")
        raise unknown("scenario key", key, known)
    states = parameters.get("states")
    if isinstance(states, str) and re.search(r"\.\w+$", states):
        from bitjoule.ris import load_states

        parameters["states"] = load_states(folder / states).tolist()
    return name or folder / Path(file).expanduser(), parameters


def _methods(family: Family, given: Any, folder: Path) -> dict[str, Method]:
    if isinstance(given, Mapping):
        given = [
            (dict(each) if isinstance(each, Mapping) else {"name": each}) | {"label": label}
            for label, each in given.items()
        ]
    if not isinstance(given, list | tuple) or not given:
        raise InputError('methods should be a list, like ["dual", {name = "ao", iterations = 50}].')
    forget_files()
    methods: dict[str, Method] = {}
    for entry in given:
        options = _lower_keys(entry) if isinstance(entry, Mapping) else {"name": entry}
        if "name" not in options:
            raise InputError(f'The method {entry} has no name. Add name = "…".')
        name, label = options.pop("name"), options.pop("label", None)
        method = family.method(name, options, folder)
        label = method.label() if label is None else str(label)
        if label in methods or not label.isprintable():
            raise InputError(
                f"The label {label!r} is used twice or is not printable. "
                "Give each method its own label."
            )
        methods[label] = method
    return methods
