"""Splitting a network into clusters that disturb one another little."""

import math
from collections.abc import Iterator

import numpy as np

from bitjoule.fields import Array

Partition = tuple[tuple[int, ...], ...]


def affinities(received: Array, background: Array) -> Array:
    """(L, L): roughly what it hides to ignore the interference between two links.

    `received` holds the powers at every receiver with all links at their limits. Of a link's own
    power, only what rises above the `background` can be lost.
    """
    heard = received / background[:, None]
    own = heard.diagonal()[:, None]
    harm = np.sqrt(heard / (1 + own + heard) * heard / (1 + heard)) * np.log1p(own)
    np.fill_diagonal(harm, 0)
    return harm + harm.T


def grow_clusters(
    affinity: Array, links: Array, largest: int, seed: int | None = None
) -> Partition:
    """Clusters of about equal size, each grown from the most remote link that is left.

    With a `seed`, the first cluster grows from that link, and to the largest size.
    """
    clusters: list[tuple[int, ...]] = []
    left = np.zeros(len(affinity), bool)
    left[links] = True
    to_rest = affinity[:, links].sum(1)
    for remaining in range(math.ceil(len(links) / largest), 0, -1):
        to_cluster, members = np.zeros(len(affinity)), []
        pull, size = -to_rest, math.ceil(left.sum() / remaining)
        if seed is not None and not clusters:
            pull[seed], size = np.inf, largest
        for _ in range(size):
            link = int(np.where(left, pull, -np.inf).argmax())
            members.append(link)
            left[link] = False
            to_cluster += affinity[link]
            to_rest -= affinity[link]
            pull = to_cluster / (to_cluster + np.maximum(to_rest, 0) + 1e-300)
        clusters.append(tuple(sorted(members)))
    return tuple(clusters)


def moves(partition: Partition, affinity: Array, largest: int) -> Iterator[Partition]:
    """The partitions with one link moved to the nearest cluster that has room."""
    for source, cluster in enumerate(partition):
        targets = [i for i, each in enumerate(partition) if i != source and len(each) < largest]
        for link in cluster if targets else ():
            target = max(targets, key=lambda i: affinity[link, partition[i]].sum())
            changed = list(partition)
            changed[source] = tuple(each for each in cluster if each != link)
            changed[target] = tuple(sorted((*partition[target], link)))
            yield tuple(each for each in changed if each)
