"""A method of a comparison or a sweep that solves a changed problem, and is scored on that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bitjoule.core.own_parts import short_name
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError

P = TypeVar("P", bound=BaseProblem)

_MOST_NUMBERS = 8  # of an array, in a label


@dataclass(frozen=True)
class Changed:
    """What `changed` returns."""

    method: Any
    keywords: dict[str, Any]


def changed(method: Any, /, **keywords: Any) -> Changed:
    """For `compare` and sweeps: a method that solves the problem with other keywords.

    It gets the same samples, as `problem.replace(**keywords)`, and its value and feasibility are
    those of that problem. None leaves a keyword out, as in `changed("default", min_rate=None)`.
    The objective must stay the same.
    """
    return Changed(method, keywords)


@dataclass(frozen=True)
class Changes:
    """Other values for some of a problem's keywords."""

    values: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""  # as the user wrote them, for labels and notes
    inputs: tuple[Path, ...] = ()  # the tables that were read for them

    def functions(self) -> list[Callable[..., Any]]:
        """The user's own."""
        listed = [self.values.get("objective"), *(self.values.get("constraints") or ())]
        return list(filter(callable, listed))

    def label(self, method: str) -> str:
        """A method's label, with these after any options."""
        if not self.text:
            return method
        return f"{method[:-1]}, {self.text})" if method.endswith(")") else f"{method}({self.text})"

    def apply(self, problem: P) -> P:
        if not self.values:
            return problem
        try:
            new = problem.changed(**self.values)
            _check_comparable(problem, new)
        except InputError as error:
            raise InputError(f"For the method with {self.text}: {error}") from None
        # The sample axis stays, also where no field varies any more.
        sizes = {"samples": problem.samples} | new.sizes if problem.samples else new.sizes
        return new._with(sizes=sizes, inputs=(*problem.inputs, *self.inputs))


UNCHANGED = Changes()


def _check_comparable(old: BaseProblem, new: BaseProblem) -> None:
    if new.samples not in (None, old.samples) or new.users != old.users:
        raise InputError(
            "That changes the samples or the users, which all methods share. In a sweep, give one "
            "value for all samples."
        )
    before, after = ((each.goal, each.title, each.unit, each.rate_unit) for each in (old, new))
    if before != after:
        raise InputError(
            "That changes what the value measures, so it could not share a column with the other "
            "methods. Keep the objective and its unit, or make this an axis of a sweep."
        )


def as_text(keywords: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_shown(value)}" for name, value in keywords.items())


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _shown(value.tolist()) if value.size <= _MOST_NUMBERS else "[...]"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]" if len(value) <= _MOST_NUMBERS else "[...]"
    if isinstance(value, Mapping):
        return f"{{{as_text(value)}}}"
    if callable(value):
        return short_name(value)
    return "none" if value is None else str(value)
