"""A problem as JAX takes it: arrays to trace, and a skeleton that decides the program."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bitjoule.core import own_calls
from bitjoule.core.method import Run
from bitjoule.core.own_parts import OwnConstraints, OwnObjective
from bitjoule.core.problem import BaseProblem
from bitjoule.general.batching import filled_up
from bitjoule.general.computation import Computation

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
    shapes: Data = field(compare=False)  # of one sample's arrays
    named: tuple[Any, ...] = field(default=(), compare=False)  # keeps the ids in the key unique

    @classmethod
    def of(cls, problem: BaseProblem, run: Run) -> "Skeleton":
        one = problem[0]
        hollow = one._with(**dict.fromkeys(one.arrays()), extras={})
        own = OwnObjective | OwnConstraints
        parts = tuple(part for part in one.parts if not isinstance(part, own))
        shapes = jax.tree.map(
            lambda array: jax.ShapeDtypeStruct(array.shape[1:], array.dtype), data_of(one, 1)
        )
        plain = [(name, getattr(hollow, name)) for name in one.FIELDS]
        settings = [pair for pair in plain if isinstance(pair[1], int | str)]
        key = type(one), parts, repr((shapes, settings, sorted(one.demands())))
        skeleton = cls(key, hollow, shapes)
        return _with_own_code(skeleton, run) if one.has_own_parts() else skeleton

    def fill(self, data: Data) -> Any:
        """The problem of one sample's arrays."""
        return self.hollow._with(**data[0], extras=data[1])


def _with_own_code(skeleton: Skeleton, run: Run) -> Skeleton:
    """Add what users' functions compute now. They may read globals, so identity is no guide.

    Their slopes count too, since `stop_gradient` and `custom_jvp` leave the values alike.
    """
    problem = skeleton.hollow
    functions = [(problem.objective, "objective")] if callable(problem.objective) else []
    functions += [(each, "constraint") for each in problem.constraints or ()]

    def own_parts(shown: own_calls.Arrays, extras: own_calls.Arrays) -> list[Any]:
        return [own_calls.value_and_slope(*each, shown, extras) for each in functions]

    computation = Computation(own_parts, *_shapes_shown(skeleton))
    named: tuple[Any, ...] = ()
    if computation.is_opaque:
        # Then the program serves these functions in this solve, which is known by its stop flag.
        named = run.stop, *(function for function, _ in functions)
    key = *skeleton.key, computation.digest(), *map(id, named)
    return replace(skeleton, key=key, named=named)


@functools.lru_cache(maxsize=32)
def _shapes_shown(skeleton: Skeleton) -> Any:
    """The shapes of what a user's function reads: the design's arrays, and the extras."""

    def arrays(data: Data, *variables: Any) -> Any:
        return own_calls.arrays_of(skeleton.fill(data).relaxed_design(jnp, *variables))

    one = skeleton.hollow
    variables = [
        jax.ShapeDtypeStruct((1, *one.shape_of(each)), complex if each.kind == "complex" else float)
        for each in one.VARIABLES.values()
    ]
    return jax.eval_shape(arrays, skeleton.shapes, *variables)
