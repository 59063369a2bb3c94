"""Mapping over samples in JAX."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from bitjoule.fields import Array


def filled_up(array: Array, size: int) -> Array:
    """`size` rows, with the last repeated. Fixed shapes spare JAX from compiling again."""
    return array[np.minimum(np.arange(size), len(array) - 1)]


def each_sample(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jax.vmap`, but for a lone sample, where that would only slow the loops down."""

    def mapped(*batched: Any) -> Any:
        if len(jax.tree.leaves(batched)[0]) > 1:
            return jax.vmap(function)(*batched)
        alone = function(*jax.tree.map(lambda leaf: leaf[0], batched))
        return jax.tree.map(lambda leaf: leaf[None], alone)

    return mapped
