"""The three origins of a study's channels, as the machine that plans it sees them."""

import contextlib
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.own_parts import short_name
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.fields import as_numbers
from bitjoule.studies import parameters
from bitjoule.studies.sources import Drawn, Loaded, OwnDrawn, Request, Source
from bitjoule.studies.study import Point, Study


class Origin:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.samples = study.samples or 0

    def source(self, point: Point, samples: range) -> Source:
        raise NotImplementedError

    def first_sample(self, point: Point) -> BaseProblem | None:
        """Refuses bad input. None where only the workers will see the point's problem."""
        raise NotImplementedError

    def identity(self, point: Point) -> Any:
        """What the point's data depend on, beside its parameters and the seed."""
        return self.study.scenario

    def _request(self, point: Point, samples: range) -> Request:
        study = self.study
        return Request(
            study.family.name, point.parameters, study.seed, samples, self.samples, point.where()
        )


class BuiltIn(Origin):
    def source(self, point: Point, samples: range) -> Drawn:
        return Drawn(str(self.study.scenario), self._request(point, samples))

    def first_sample(self, point: Point) -> BaseProblem:
        return self.source(point, range(1)).problem()


class Own(Origin):
    """The function may be slow, so this machine calls it for the very first sample alone."""

    def __init__(self, study: Study, function: Callable[..., Any]) -> None:
        super().__init__(study)
        self._function = function
        self._named = frozenset(parameters.of_function(function, {}, skip=1))
        self._takes_all = inspect.getfullargspec(function).varkw is not None

    def source(self, point: Point, samples: range) -> OwnDrawn:
        request = self._request(point, samples)
        return OwnDrawn(self._function, self._named, self._takes_all, request)

    def first_sample(self, point: Point) -> BaseProblem | None:
        if point.number:
            return None
        source = self.source(point, range(1))
        source.request.extras(0)
        try:
            problem, again = source.sample(0), source.sample(0)
        except (Exception, SystemExit):  # a worker will record it, or has what is missing here
            return None
        pairs = zip(problem.arrays().values(), again.arrays().values(), strict=False)
        if not all(one.shape == other.shape and _repeats(one, other) for one, other in pairs):
            raise InputError(
                f"The scenario {short_name(self._function)} gives another problem each time for "
                "the same rng, so points and reruns would not share their channels. Draw every "
                "random number from its rng, or from a generator that rng seeds."
            )
        return problem


def _repeats(one: Any, other: Any) -> bool:
    """To single precision, since a GPU adds in no fixed order."""
    return bool(np.linalg.norm(one - other) <= 1e-5 * np.linalg.norm(one))


class Files(Origin):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._last: tuple[int, BaseProblem] | None = None
        self._digests: dict[str, str] = {}
        self._lengths: dict[int, Path] = {}
        self._settings: dict[tuple[str, str], bool] = {}
        for point in study.points:
            self.identity(point)
        fewest, most = min(self._lengths), max(self._lengths)
        if study.samples is None and fewest < most:
            raise InputError(
                f"{self._lengths[fewest]} has {fewest:,} samples, and {self._lengths[most]} has "
                f"{most:,}. Give samples = {fewest} to take as many from each."
            )
        self.samples = study.samples or fewest
        if fewest < self.samples:
            raise InputError(
                f"The study asks for {self.samples} samples, but {self._lengths[fewest]} has "
                f"{fewest}. Ask for fewer."
            )

    def _problem(self, point: Point) -> BaseProblem:
        if self._last is None or self._last[0] != point.number:
            keywords = dict(point.parameters)
            self._last = point.number, self.study.family.load(keywords.pop("file"), **keywords)[:]
        return self._last[1]

    def source(self, point: Point, samples: range) -> Loaded:
        return Loaded(self._problem(point)[samples.start : samples.stop])

    def first_sample(self, point: Point) -> BaseProblem:
        return self._problem(point)[:1]

    def identity(self, point: Point) -> str:
        """A digest of what the file gives. Points that differ only in numbers read the same."""
        reading = {
            name: None if self._is_setting(name, value) else value
            for name, value in point.parameters.items()
        }
        key = json.dumps(reading, default=repr)
        if key not in self._digests:
            problem = self._problem(point)
            self._lengths[len(problem)] = point.parameters["file"]
            self._digests[key] = problem.digest(problem.from_file)
        return self._digests[key]

    def _is_setting(self, name: str, value: Any) -> bool:
        field = self.study.family.problem.FIELDS.get(name)
        if field is None or field.kind != "real" or field.whole or value is None:
            return False
        if not isinstance(value, str):
            return True
        if (name, value) not in self._settings:
            self._settings[name, value] = False
            with contextlib.suppress(InputError):  # then it describes a variable
                as_numbers(name, value, field)
                self._settings[name, value] = True
        return self._settings[name, value]


def origin_of(study: Study) -> Origin:
    if study.scenario is None:
        return Files(study)
    return Own(study, study.scenario) if callable(study.scenario) else BuiltIn(study)
