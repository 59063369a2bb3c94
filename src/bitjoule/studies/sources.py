"""Where a worker gets the samples of a chunk."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bitjoule.core.attempts import describe_error
from bitjoule.core.extras import check_extras, select_extras
from bitjoule.core.own_parts import short_name
from bitjoule.core.problem import BaseProblem
from bitjoule.core.seeds import generator
from bitjoule.errors import InputError
from bitjoule.studies.study import family_of

CHUNK_ENTRIES = 2**22


class Group(NamedTuple):
    """Successive samples that make one problem, or the reason why they make none."""

    samples: range
    problem: BaseProblem | None
    error: str = ""


class Loaded(NamedTuple):
    """Samples of the user's file, which are sent whole."""

    problem: BaseProblem

    def groups(self) -> Iterator[Group]:
        first = self.problem.first
        yield Group(range(first, first + len(self.problem)), self.problem)


class Request(NamedTuple):
    """Some samples of a point, which a worker draws itself."""

    kind: str
    parameters: dict[str, Any]
    seed: int
    samples: range
    total: int  # the study's samples, which extras may lead with
    where: str  # the point, in words

    def extras(self, index: int | slice) -> dict[str, Any]:
        extras = check_extras(self.parameters.get("extras") or {}, self.total)
        return select_extras(extras, index, keeps_axis=isinstance(index, slice))

    def fields(self, index: int | slice) -> dict[str, Any]:
        """The parameters, as those samples' `Problem` takes them."""
        fields = dict(self.parameters)
        if "constraints" in fields:
            fields["constraints"] = list(filter(callable, fields["constraints"] or ()))
        if "extras" in fields:
            fields["extras"] = self.extras(index)
        return fields

    def failure(self, name: str, error: BaseException) -> str:
        where = f" at {self.where}" if self.where else ""
        return f"The scenario {name} failed{where}. {describe_error(error)}"


class Drawn(NamedTuple):
    """From one of our scenarios."""

    scenario: str
    request: Request

    def problem(self) -> BaseProblem:
        request, samples = self.request, self.request.samples
        fields = request.fields(slice(samples.start, samples.stop))
        extras = fields.pop("extras", None)
        problem = family_of(request.kind).generate(
            self.scenario, **fields, samples=len(samples), first=samples.start, seed=request.seed
        )
        return problem.replace(extras=extras) if extras else problem

    def groups(self) -> Iterator[Group]:
        try:
            yield Group(self.request.samples, self.problem())
        except InputError as error:  # at a point of a large study that was not tried beforehand
            yield Group(self.request.samples, None, self.request.failure(self.scenario, error))


class OwnDrawn(NamedTuple):
    """From the user's function, which gives one sample at a time."""

    function: Callable[..., Any]
    named: frozenset[str]  # its parameters
    takes_all: bool  # whether it has **keywords
    request: Request

    def sample(self, number: int) -> BaseProblem:
        kind = family_of(self.request.kind).problem
        fields = self.request.fields(number)
        passed = {name: fields[name] for name in fields if self.takes_all or name in self.named}
        problem = self.function(generator(self.request.seed, "own scenario", number), **passed)
        wanted = f"Return one sample's bitjoule.{self.request.kind}.Problem."
        if not isinstance(problem, kind):
            given = f"{type(problem).__module__}.{type(problem).__name__}"
            raise InputError(f"It returned {given.removeprefix('builtins.')}. {wanted}")
        if len(problem) > 1:
            raise InputError(f"It returned {len(problem)} samples. {wanted}")
        problem = problem[0]
        changes = {name: fields[name] for name in fields.keys() & kind.FIELDS.keys() - self.named}
        if "extras" in fields.keys() - self.named:
            changes["extras"] = problem.extras | fields["extras"]
        return problem.replace(**changes) if changes else problem

    def groups(self) -> Iterator[Group]:
        alike: list[BaseProblem] = []
        for number in self.request.samples:
            try:
                problem, reason = self.sample(number), ""
            except (Exception, SystemExit) as error:
                problem, reason = None, self.request.failure(short_name(self.function), error)
            if alike and (problem is None or not _joins(alike, problem)):
                yield _stacked(alike, number)
                alike = []
            if problem is None:
                yield Group(range(number, number + 1), None, reason)
            else:
                alike.append(problem)
        if alike:
            yield _stacked(alike, self.request.samples.stop)


Source = Loaded | Drawn | OwnDrawn


def _joins(batch: list[BaseProblem], problem: BaseProblem) -> bool:
    """Whether it differs from the batch only in what may have a sample axis."""
    first = batch[0]
    if len(batch) * first.entries >= CHUNK_ENTRIES:
        return False
    if (first.sizes, first.given, first.unit) != (problem.sizes, problem.given, problem.unit):
        return False
    shapes = [{name: each.shape for name, each in one.extras.items()} for one in (first, problem)]
    return shapes[0] == shapes[1] and all(
        np.array_equal(getattr(first, name), getattr(problem, name))
        for name in first.given
        if not _may_vary(first, name)
    )


def _may_vary(problem: BaseProblem, name: str) -> bool:
    return problem.FIELDS[name].per_sample and isinstance(getattr(problem, name), np.ndarray)


def _stacked(problems: list[BaseProblem], stop: int) -> Group:
    first = problems[0]
    changes: dict[str, Any] = {}
    for name in first.given:
        if _may_vary(first, name):
            arrays = np.stack([getattr(each, name) for each in problems])
            if (arrays != arrays[0]).any():
                changes[name] = arrays
    extras = {name: np.stack([each.extras[name] for each in problems]) for name in first.extras}
    samples = range(stop - len(problems), stop)
    batch = first.replace(**changes, extras=None)
    sizes = {"samples": len(samples)} | batch.sizes  # also where no field varies
    return Group(samples, batch._with(sizes=sizes, first=samples.start, extras=extras))
