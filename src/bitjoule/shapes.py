"""Small facts about shapes."""

import functools
import math

import numpy as np

from bitjoule.fields import Array


@functools.lru_cache(maxsize=8)
def off_diagonal(size: int) -> Array:
    """1 − identity, which picks out the interference."""
    mask = 1 - np.eye(size)
    mask.flags.writeable = False
    return mask


def squarest(count: int) -> tuple[int, int]:
    """The rows and columns of the squarest grid with exactly `count` places."""
    rows = max(each for each in range(1, math.isqrt(count) + 1) if count % each == 0)
    return rows, count // rows
