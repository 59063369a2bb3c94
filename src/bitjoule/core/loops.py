"""A loop that NumPy runs and JAX traces."""

from collections.abc import Callable
from typing import Any

import numpy as np


def in_turn(xp: Any, layer: Callable[..., Any], state: Any, *stacks: Any) -> Any:
    """state ← layer(state, *rows), for each row of the stacks. JAX compiles the layer only once."""
    if xp is np:
        for rows in zip(*stacks, strict=True):
            state = layer(state, *rows)
        return state
    import jax

    return jax.lax.scan(lambda state, rows: (layer(state, *rows), None), state, stacks)[0]
