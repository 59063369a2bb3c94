"""Means with their uncertainty."""

import math

import numpy as np

from bitjoule.fields import Array


def half_width(values: Array) -> float | None:
    """Half of Student's 95% confidence interval for the mean, or None for a single value."""
    if values.size < 2:
        return None
    from scipy.special import stdtrit

    return float(stdtrit(values.size - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(values.size))
