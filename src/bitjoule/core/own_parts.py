"""An objective and constraints that users write themselves, as functions of a design."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.keywords import (
    DesignFunction,
    Functions,
    Goal,
    Keywords,
    NamedArrays,
    keyword,
)
from bitjoule.core.parts import Constraint, Objective
from bitjoule.errors import InputError
from bitjoule.fields import Field


class GoalKeywords(Keywords):
    objective: Goal = keyword(
        Field("", "text", per_sample=False, help="A name, or your own as module:function.")
    )
    constraints: Functions = keyword(
        Field("", "text", per_sample=False, help="Your own, as module:function, between commas.")
    )
    extras: NamedArrays = None  # type: ignore[assignment]


def short_name(function: DesignFunction) -> str:
    function = getattr(function, "func", function)  # of a functools.partial
    return str(getattr(function, "__name__", type(function).__name__))


def function_name(function: DesignFunction) -> str:
    """As "module:function". Files keep only this, so that opening one never runs code."""
    inner = getattr(function, "func", function)
    path = getattr(getattr(inner, "__code__", None), "co_filename", "")
    module = PurePath(path).stem if path.endswith(".py") else type(inner).__module__
    return re.sub(r"[^\w:]", "", f"{module}:{short_name(function)}")


def read_functions(given: Any, name: str = "constraints") -> tuple[DesignFunction, ...] | None:
    """None where there are none."""
    if given is None:
        return None
    functions = tuple(given) if isinstance(given, list | tuple) else (given,)
    for each in functions:
        if isinstance(each, str):
            raise InputError(
                f"{name} is the text {each!r}, and bitjoule never runs code that a file or a "
                f"problem only names. Give the function itself as {name}=… in Python, or "
                f"--{name} module:function to the command."
            )
        if not callable(each):
            raise InputError(f"{name} holds {each!r}. Give a list of functions of a design.")
    return functions or None


@dataclass(frozen=True)
class OwnObjective(Objective):
    name: ClassVar[str] = "own-objective"

    function: DesignFunction

    @property
    def title(self) -> str:  # type: ignore[override]
        return short_name(self.function)

    def unit(self, problem: Any) -> str:
        return ""

    def value(self, design: BaseDesign) -> Tensor:
        from bitjoule.core import own_calls

        return own_calls.call(self.function, "objective", design)[:, 0]

    def merit(self, design: BaseDesign) -> Tensor:
        return self.value(design)

    def merit_scale(self, design: BaseDesign) -> Tensor:
        return self.scale(design)

    def scale(self, design: BaseDesign) -> Tensor:
        from bitjoule.core import own_calls

        return own_calls.sensitivity(self.function, "objective", design)[:, 0]


@dataclass(frozen=True)
class OwnConstraints(Constraint):
    name: ClassVar[str] = "constraints"
    is_floor: ClassVar[bool] = True

    functions: tuple[DesignFunction, ...]

    @property
    def words(self) -> str:  # type: ignore[override]
        return f"the constraint {' or '.join(map(short_name, self.functions))} is negative"

    def slack(self, design: BaseDesign) -> Tensor:
        from bitjoule.core import own_calls

        each = [own_calls.call(function, "constraint", design) for function in self.functions]
        return design.xp.concatenate(each, -1)

    def scale(self, design: BaseDesign) -> Tensor:
        from bitjoule.core import own_calls

        each = [
            own_calls.sensitivity(function, "constraint", design) for function in self.functions
        ]
        return design.xp.concatenate(each, -1)

    def broken(self, design: BaseDesign) -> Tensor:
        if design.xp is np and (self.slack(design) >= 0).all():  # spares the derivatives
            return np.zeros(len(design), bool)
        return super().broken(design)
