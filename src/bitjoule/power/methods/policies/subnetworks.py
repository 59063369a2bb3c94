"""Smaller networks, cut out of the training samples."""

import numpy as np

from bitjoule.power.model import Links

_NEIGHBOURS_SHARE = 0.5  # of the samples that are cut


def subnetworks(links: Links, share: float, rng: np.random.Generator) -> Links:
    """The samples, of which a `share` keeps only a random number of the links.

    Those are either any links, or the ones that a random link hears loudest. In a scenario with
    a fixed area a smaller network is like the first, and with a fixed density like the second.
    """
    count, users = links.own.shape
    samples, centre = np.arange(count), rng.integers(users, size=count)
    closeness = links.cross[samples, centre]
    closeness[samples, centre] = np.inf
    by_closeness = rng.random((count, 1)) < _NEIGHBOURS_SHARE
    priority = np.where(by_closeness, closeness, rng.random((count, users)))
    sizes = np.where(rng.random(count) < share, rng.integers(users, size=count) + 1, users)
    kept = (-priority).argsort(1).argsort(1) < sizes[:, None]
    return links._replace(
        own=links.own * kept,
        cross=links.cross * (kept[:, :, None] & kept[:, None]),
        mu=links.mu * kept,
        p_circuit=links.p_circuit * kept,
        weights=links.weights * kept,
    )
