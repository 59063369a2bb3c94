"""A smooth scale for a share of a budget."""

from typing import Any

import numpy as np

from bitjoule.fields import Array


def share_of(xp: Any, backoff: Any) -> Any:
    """A share of a budget: all of it at 0, where it peaks smoothly, then exponentially less."""
    return xp.exp(1 - xp.sqrt(1 + backoff**2))


def backoff_for(share: Array | float) -> Array:
    return np.sqrt((1 - np.log(np.clip(share, 1e-100, 1))) ** 2 - 1)
