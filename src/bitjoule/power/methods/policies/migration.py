"""The ranges that policies from bitjoule 0.1 lack, estimated from what they do hold.

They hold the range of single links' gains, and the mean and spread of each feature. A feature mixes
a gain with a limit, so known gains are passed through the same encoding, at limits like those of
the training, and the stored figures are looked up among the results.
"""

import math

import numpy as np

from bitjoule.fields import Array
from bitjoule.power.methods.policies import ranges
from bitjoule.power.methods.policies.kinds.kind import Kind
from bitjoule.power.problem import Problem

_GAINS = 41
_LIMITS = np.linspace(0, 1, 17)  # from the least logarithm to the greatest
_SKEWS = 1.25 ** np.array(sorted(range(-10, 11), key=abs))  # exponents that crowd those to one end
_SPREADS = 1.8  # from the mean to the edge of a uniform distribution
_MOST_LINKS = 8
_UNKNOWN = (-30.0, 30.0)


def completed(kind: Kind, users: int, objective: str, standard: Array, stored: Array) -> Array:
    """All the ranges, from the `stored` first five."""

    def encoded(log_gains: Array, log_limits: Array) -> tuple[Array, Array]:
        return _encoded(kind, users, objective, stored, log_gains, log_limits)

    low, high = stored[ranges.LIMIT]
    spacings = low + (high - low) * _LIMITS ** _SKEWS[:, None]
    limit_means = encoded(np.zeros(1), spacings.ravel())[1].reshape(spacings.shape).mean(1)
    limits = spacings[np.abs(limit_means - standard[0, users**2]).round(6).argmin()]

    weakest, strongest = stored[ranges.OWN]
    gains = np.linspace(weakest, strongest, _GAINS)
    features = encoded(gains, limits)[0]
    curve = features.mean(1)
    mean, spread = standard[:, : users**2 : users + 1]
    from_limits = np.interp(mean, curve, features.var(1))
    reach = _SPREADS * np.sqrt(np.maximum(spread**2 - from_limits, 0))
    below, middle, above = np.interp([mean - reach, mean, mean + reach], curve, gains).mean(1)

    # A mean of independent links strays 1/√L as far as one link. Links that rise and fall together
    # stray further, which the features' spread shows.
    margin = ranges.MARGINS[ranges.MEAN_OWN]
    least = min(middle - (middle - weakest) / math.sqrt(users), below + margin)
    greatest = max(middle + (strongest - middle) / math.sqrt(users), above - margin)
    return np.array([*stored, (0, 0), (least, greatest), _UNKNOWN])


def _encoded(
    kind: Kind, users: int, objective: str, stored: Array, log_gains: Array, log_limits: Array
) -> tuple[Array, Array]:
    """The features of an own gain and of the limit, each as (gains, limits)."""
    users = min(users, _MOST_LINKS)
    gains, limits = np.meshgrid(10**log_gains, 10**log_limits, indexing="ij")
    root = 10 ** (stored[ranges.CONSUMPTION].mean() / 2)
    problem = Problem(
        gains=gains.reshape(-1, 1, 1) * np.eye(users),
        p_max=limits.reshape(-1, 1),
        mu=root,
        p_circuit=1 / root,
        objective=objective,
    )
    features = kind.features(kind.view(problem).links, False)
    return features[:, 0].reshape(gains.shape), features[:, -1].reshape(gains.shape)
