"""What a policy saw in training, and whether a sample lies far outside that.

Ranges are (8, 2): the least and the greatest logarithm of each trait. Six traits belong to single
links. The last two are means over a sample's links, whose ranges are far narrower: one weak link
is common in any fading, and a whole network of weak links is another scenario.
"""

import numpy as np

from bitjoule.fields import Array
from bitjoule.power.methods.policies.encoding import log10, log_relative
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem

OWN, LOUDEST, LIMIT, CONSUMPTION, WEIGHT, SELF_INTERFERENCE, MEAN_OWN, MEAN_INTERFERER = range(8)
MARGINS = np.array([1.0, 1.0, 0.5, 0.3, 0.3, 1.0, 0.5, 0.5])  # in decades


def _traits(problem: Problem, links: Links) -> tuple[Array, Array]:
    """(8, S, L), and which links count: one that stays off is no surprise."""
    live = problem.caps() > 0
    own, interferer = log10(links.own), log10(links.cross.max(-1))
    counted = np.maximum(live.sum(1, keepdims=True), 1)
    traits = [
        own,
        np.maximum(own, interferer),
        log10(links.p_max),
        log10(links.mu / np.maximum(links.p_circuit, 1e-30)),
        log_relative(links.weights),
        log10(1 + links.self_interference * links.p_max),
        (own * live).sum(1, keepdims=True) / counted,
        (interferer * live).sum(1, keepdims=True) / counted,
    ]
    return np.array([np.broadcast_to(trait, live.shape) for trait in traits]), live


def ranges_of(problem: Problem) -> Array:
    traits, live = _traits(problem, problem.links())
    return np.stack([traits[:, live].min(1), traits[:, live].max(1)], 1)


def out_of_range(
    problem: Problem, links: Links, ranges: Array, users: int, sizes: tuple[float, float]
) -> Array:
    """For each sample, after a training on `users` links that vouches for these `sizes`."""
    traits, live = _traits(problem, links)
    middle, reach = ranges.mean(1), (ranges[:, 1] - ranges[:, 0]) / 2
    reach = np.tile(reach[:, None], len(live))
    # A mean of fewer links strays further.
    reach[MEAN_OWN:] *= np.sqrt(users / np.clip(live.sum(1), 1, users))
    if problem.users != users:  # then the loudest interferer is the loudest of another number
        reach[MEAN_INTERFERER] = np.inf
    beyond = np.abs(traits - middle[:, None, None]) - reach[..., None]
    other_size = (live.sum(1) < sizes[0]) | (live.sum(1) > sizes[1])
    return ((beyond > MARGINS[:, None, None]) & live).any((0, 2)) | other_size
