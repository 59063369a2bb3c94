"""The best value after each step, gathered from chunks of samples that differ in their steps."""

import numpy as np

from bitjoule.fields import Array

CHUNK_SAMPLES = 256  # a kernel sets aside its longest possible history for each
_MOST_ENTRIES = 2**24
_FEWEST_STEPS = 32


def trimmed(history: Array, value: Array, less_is_better: bool, samples: int) -> Array:
    """A chunk's history, to its last step. Steps that `samples` have no room for share a column."""
    used = np.flatnonzero(history.any(axis=0))
    steps = history[:, : used[-1] + 1 if len(used) else 1]
    better, worse = (np.fmin, np.fmax) if less_is_better else (np.fmax, np.fmin)
    best = better.accumulate(np.where(steps == 0, np.nan, steps), axis=1)
    first = worse.reduce(best, axis=1)  # stands in for the steps before any feasible point
    best = np.where(np.isnan(best), np.where(np.isnan(first), value, first)[:, None], best)
    most = max(_FEWEST_STEPS, _MOST_ENTRIES // samples)
    return best if best.shape[1] <= most else np.c_[best[:, : most - 1], best[:, -1]]


def joined(chunks: list[tuple[slice, Array]], samples: int) -> Array:
    """A sample that ended early keeps its last value."""
    whole = np.empty((samples, max(history.shape[1] for _, history in chunks)))
    for part, history in chunks:
        whole[part, : history.shape[1]] = history
        whole[part, history.shape[1] :] = history[:, -1:]
    return whole
