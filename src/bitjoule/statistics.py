"""Means with their uncertainty, along the last axis. NaN marks a sample to leave out."""

import numpy as np

from bitjoule.fields import Array


def means(values: Array) -> Array:
    counts = np.isfinite(values).sum(-1)
    return np.where(counts > 0, np.nansum(values, -1) / np.maximum(counts, 1), np.nan)


def half_widths(values: Array) -> Array:
    """Half of Student's 95% confidence interval for each mean; 0 with fewer than two samples."""
    from scipy.special import stdtrit

    counts = np.maximum(np.isfinite(values).sum(-1), 2)
    variance = np.nansum((values - means(values)[..., None]) ** 2, -1) / (counts - 1)
    return stdtrit(counts - 1, 0.975) * np.sqrt(variance / counts)
