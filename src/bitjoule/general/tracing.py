"""A problem as JAX takes it: arrays to trace, and a skeleton that decides the program."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bitjoule.core.own_parts import OwnConstraints, OwnObjective
from bitjoule.core.problem import BaseProblem
from bitjoule.general.batching import filled_up

Data = tuple[dict[str, Any], dict[str, Any]]  # the fields and the extras


def data_of(problem: BaseProblem, size: int) -> Data:
    """Every array with a row for each of `size` samples."""
    fields = {name: filled_up(problem.stacked(name), size) for name in problem.arrays()}
    extras = problem[:].extras
    return fields, {name: filled_up(np.atleast_1d(array), size) for name, array in extras.items()}


@dataclass(frozen=True)
class Skeleton:
    """Two are equal when the same compiled program serves both."""

    key: tuple[Any, ...]
    hollow: BaseProblem = field(compare=False)

    @classmethod
    def of(cls, problem: BaseProblem) -> "Skeleton":
        one = problem[0]
        hollow = one._with(**dict.fromkeys(one.arrays()), extras={})
        own = OwnObjective | OwnConstraints
        parts = tuple(part for part in one.parts if not isinstance(part, own))
        shapes = jax.tree.map(lambda array: (array.shape, array.dtype), data_of(one, 1))
        plain = [(name, getattr(hollow, name)) for name in one.FIELDS]
        settings = [pair for pair in plain if isinstance(pair[1], int | str)]
        code = _traced_code(one, hollow) if len(parts) < len(one.parts) else ""
        return cls(
            (type(one), parts, repr((shapes, settings, sorted(one.demands()))), code), hollow
        )

    def fill(self, data: Data) -> Any:
        """The problem of one sample's arrays."""
        return self.hollow._with(**data[0], extras=data[1])


def _traced_code(one: BaseProblem, hollow: BaseProblem) -> str:
    """What users' functions compute now. They may read globals, so their identity is no guide."""

    def own_parts(data: Data, *variables: Any) -> list[Any]:
        problem = Skeleton((), hollow).fill(data)
        design = problem.relaxed_design(jnp, *variables)
        return [problem.goal.value(design), *(each.slack(design) for each in problem.floors)]

    variables = [
        jax.ShapeDtypeStruct((1, *one.shape_of(each)), complex if each.kind == "complex" else float)
        for each in one.VARIABLES.values()
    ]
    data = jax.tree.map(lambda array: array[0], data_of(one, 1))
    return hashlib.sha256(jax.jit(own_parts).lower(data, *variables).as_text().encode()).hexdigest()
