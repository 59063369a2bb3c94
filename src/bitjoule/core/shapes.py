"""Small constant arrays."""

import functools

import numpy as np

from bitjoule.fields import Array


@functools.lru_cache(maxsize=8)
def off_diagonal(size: int) -> Array:
    """1 − identity, which picks out the interference."""
    mask = 1 - np.eye(size)
    mask.flags.writeable = False
    return mask
