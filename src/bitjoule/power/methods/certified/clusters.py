"""A second bound for `wsee` and the sum rate: the sum of the optima of clusters of links.

Leaving out the interference between clusters can only raise rates. At a high SNR it raises them
greatly, unless the clusters still hear one link that is known to be loud. Some link is at its
limit in every maximiser of the sum rate, so each link in turn is pinned there, in every cluster.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import new_control
from bitjoule.fields import Array
from bitjoule.power.kernels.network import OUT_OF_REACH, Network, Samples, new_network
from bitjoule.power.kernels.rows import P_MAX, P_MIN
from bitjoule.power.kernels.sides import Sides, new_sides
from bitjoule.power.linear_floors import LinearFloors
from bitjoule.power.methods.certified import budgets
from bitjoule.power.methods.certified.partitions import Partition, affinities, grow_clusters, moves
from bitjoule.power.methods.certified.searching import NO_LIMIT, Search
from bitjoule.power.methods.local.kernels import search_locally
from bitjoule.power.methods.local.method import start_seconds

_SIZES = (3, 6, 8, 10, 11, 12, 13, 14, 15, 16)  # the largest cluster of each attempt
_UNPINNED_ATTEMPTS = 3  # before links are pinned
_TOL = 0.01
_MOST_SECONDS = 0.05  # for a cluster of 10 links; twice that for every two more
_MOST_IMPROVED = 4  # clusters, in a partition whose links are moved to lower its bound
_MOST_MOVES = 6
_WORTH_SEEDS = 10  # links in a cluster


class Cluster(NamedTuple):
    links: tuple[int, ...]
    pinned: int | None  # a further link, which sends at its limit
    share: float  # of the pinned link's weight


def _clusters(partition: Partition, pinned: int | None) -> list[Cluster]:
    return [Cluster(links, pinned, 1 / len(partition)) for links in partition]


class Clusters:
    """The bound for the sample at which a search has paused. Each `step` does a slice of work."""

    def __init__(self, search: Search, sample: int) -> None:
        self.bound = math.inf
        self.outlook = math.inf  # the bound, were the links not yet pinned no worse than the others
        self.seconds = 0.0  # nominal ones
        self.boxes = 0
        self.finished = False
        self._search, self._sample = search, sample
        limits = search.net.parameters[P_MAX, : search.net.size]
        self._links = np.flatnonzero(limits)
        self._limits = limits.copy()
        self._received = self._field(search.samples.gains) * limits
        self._estimates: dict[Cluster, float] = {}
        self._bounds: dict[Cluster, float] = {}
        self._steps = self._tighten()

    def step(self) -> None:
        self.finished = next(self._steps, True) is True

    def _field(self, array: Array) -> Array:
        return array[min(self._sample, len(array) - 1)]

    def _tighten(self) -> Iterator[None]:
        """Ever larger clusters: first of all links, then beside whichever pinned link is worst."""
        sizes = [size for size in _SIZES if size < len(self._links) - 2]
        pins = self._search.objective == "sum-rate" and self._search.sides is None
        for size in sizes[:_UNPINNED_ATTEMPTS] if pins else sizes:
            self.bound = min(self.bound, (yield from self._attempt(None, size, self.bound)))
            self.outlook = self.bound
        if not pins:
            return
        bounds = dict.fromkeys(self._links.tolist(), self.bound)
        tried = dict.fromkeys(bounds, 0)
        while tried[worst := max(bounds, key=bounds.__getitem__)] + 1 < len(sizes):
            tried[worst] += 1
            found = yield from self._attempt(worst, sizes[tried[worst]], bounds[worst])
            bounds[worst] = min(bounds[worst], found)
            self.bound = max(bounds.values())
            self.outlook = max(bound for link, bound in bounds.items() if tried[link])

    def _attempt(self, pinned: int | None, size: int, known: float) -> Generator[None, None, float]:
        """The bound from clusters up to a size; infinite if it could not improve on `known`."""
        background = self._field(self._search.samples.noise)
        links = self._links
        if pinned is not None:
            background, links = background + self._received[:, pinned], links[links != pinned]
        affinity = affinities(self._received, background)
        partition = self._grow(affinity, links, size)
        if self._search.sides is None and len(partition) <= _MOST_IMPROVED:
            seeds = links.tolist() if size >= _WORTH_SEEDS else []
            choices = [partition, *(self._grow(affinity, links, size, seed) for seed in seeds)]
            for _ in range(_MOST_MOVES):
                choices += moves(partition, affinity, size)
                estimates = self._estimate([_clusters(each, pinned) for each in choices])
                yield
                if estimates[0] == min(estimates):
                    break
                partition = choices[int(np.argmin(estimates))]
                choices = [partition]
            if min(estimates) * (1 + _TOL) >= known:
                return math.inf
        total = 0.0
        for cluster in _clusters(partition, pinned):
            if cluster not in self._bounds:
                self._bounds[cluster] = yield from self._solve(cluster)
            total += self._bounds[cluster]
            if total >= known:
                return math.inf
        return total * (1 + 1e-12)

    def _grow(self, affinity: Array, links: Array, size: int, seed: int | None = None) -> Partition:
        self.seconds += 2e-5 * len(links) + 5e-8 * affinity.size
        return grow_clusters(affinity, links, size, seed)

    def _network(self, clusters: Sequence[Cluster]) -> tuple[Network, Samples, Array]:
        """The clusters as samples, a pinned link first, filled up with links that stay off."""
        pinned, whole = clusters[0].pinned, self._search.samples
        members = [each.links if pinned is None else (pinned, *each.links) for each in clusters]
        size = max(map(len, members))
        index = np.array([(*each, *[0] * (size - len(each))) for each in members])
        present = np.arange(size) < np.array([len(each) for each in members])[:, None]
        weights = self._field(whole.weights)[index] * present
        net = new_network(size, self._search.objective, budgets.DEFAULT_TOL)
        if pinned is not None:
            weights[:, 0] *= [each.share for each in clusters]
            net.parameters[P_MIN, 0] = self._limits[pinned]
        samples = Samples(
            gains=self._field(whole.gains)[index[:, :, None], index[:, None]],
            noise=self._field(whole.noise)[index],
            p_max=self._field(whole.p_max)[index],
            mu=self._field(whole.mu)[index],
            p_circuit=self._field(whole.p_circuit)[index],
            weights=weights,
            power=np.zeros(index.shape),
            bound=np.zeros(len(index)),
            converged=np.zeros(len(index), bool),
            drift=np.zeros(len(index)),
        )
        self.seconds += budgets.CALL_SECONDS
        return net, samples, index

    def _estimate(self, choices: Sequence[Sequence[Cluster]]) -> list[float]:
        """The sum of local optima for each choice of clusters, which no bound can go below."""
        new = list(dict.fromkeys(c for each in choices for c in each if c not in self._estimates))
        if new:
            net, samples, _ = self._network(new)
            control = new_control(self._search.control.stop, len(new), 0)
            search_locally(net, control, samples, 2, 0, False, np.empty((0, net.size)))
            self._estimates.update(zip(new, samples.bound.tolist(), strict=True))
            self.seconds += len(new) * (start_seconds(net.size) + 2e-5)
        return [sum(self._estimates[cluster] for cluster in each) for each in choices]

    def _sides(self, index: Array) -> Sides | None:
        """A cluster keeps its floors and the whole budget."""
        whole = self._search.sides
        if whole is None:
            return None
        return new_sides(
            self_interference=self._field(whole.self_interference)[index],
            floors=LinearFloors(*(self._field(each)[index] for each in whole.floors)),
            p_total=np.array([self._field(whole.p_total)]),
            rate_scale=np.array([self._field(whole.rate_scale)]),
        )

    def _solve(self, cluster: Cluster) -> Generator[None, None, float]:
        net, samples, index = self._network([cluster])
        control, objective = new_control(self._search.control.stop, 1, 0), self._search.objective
        search = Search(net, control, samples, self._sides(index), objective, _TOL, NO_LIMIT, False)
        most = _MOST_SECONDS * 2 ** (len(cluster.links) / 2 - 5)
        seconds, boxes = self.seconds, self.boxes
        paused = search.begin(0) == 0
        while True:
            self.seconds, self.boxes = seconds + search.seconds, boxes + search.boxes
            yield
            if not paused or search.seconds >= most:
                return math.inf if samples.bound[0] == OUT_OF_REACH else float(samples.bound[0])
            paused = search.go_on(0)
