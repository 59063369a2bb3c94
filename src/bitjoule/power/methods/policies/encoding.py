"""From a problem to a network's features, and from its output back to powers."""

from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem


def log10(x: Array) -> Array:
    return np.log10(np.clip(x, 1e-12, 1e30))


def log_relative(values: Array) -> Array:
    """To the largest of the sample."""
    return np.log10(np.maximum(values / np.maximum(values.max(1, keepdims=True), 1e-300), 1e-3))


class View(NamedTuple):
    """A problem with its links in a policy's order, and powers as shares of `scale`."""

    links: Links
    order: Array
    scale: Array
    original: Links  # as the problem has them

    def by_falling_gain(self) -> "View":
        order = np.argsort(-self.original.own, 1, kind="stable")
        rows = np.arange(len(order))[:, None]
        links = Links(*(part[rows, order] for part in self.links))
        links = links._replace(cross=np.take_along_axis(links.cross, order[:, None], 2))
        return View(links, order, self.scale[rows, order], self.original)

    def by_link(self, shares: Array) -> Array:
        """A network's shares in the problem's order of the links, and 0 for a link that is off."""
        usable = np.where(self.scale > 0, np.clip(np.nan_to_num(shares), 0, 1), 0)
        return self._unsorted(usable)

    def powers(self, shares: Array) -> Array:
        return self._unsorted(np.clip(np.nan_to_num(shares), 0, 1) * self.scale)

    def _unsorted(self, values: Array) -> Array:
        placed = np.empty(values.shape)
        np.put_along_axis(placed, self.order, values, 1)
        return placed

    def shares(self, power: Array) -> Array:
        return np.minimum(
            np.take_along_axis(power, self.order, 1) / np.maximum(self.scale, 1e-300), 1
        )


def view(problem: Problem, scale: Array) -> View:
    """With the links in their own order. `scale` is (S, L)."""
    links = Links(
        *(np.broadcast_to(each, (len(scale), *each.shape[1:])) for each in problem.links())
    )
    scaled = links._replace(
        own=links.own * scale,
        cross=links.cross * scale[:, None],
        # Amplifier power at the limit over circuit power: all that matters of the limit itself.
        p_max=links.p_max * links.mu / np.maximum(links.p_circuit, 1e-30),
        mu=links.mu * scale,
    )
    return View(scaled, np.broadcast_to(np.arange(problem.users), scale.shape), scale, links)


def is_uneven(problem: Problem) -> bool:
    """Whether the paper's inputs leave out something that varies in this problem."""
    varying = any(np.ptp(getattr(problem, name)) for name in ("mu", "p_circuit", "weights"))
    return bool(varying or np.ptp(problem.p_max, axis=-1).any())


def gains(links: Links) -> Array:
    return links.cross + links.own[..., None] * np.eye(links.own.shape[1])


def features(links: Links, uneven: bool) -> Array:
    return in_a_row(np.log10(1 + gains(links)), log10(np.minimum(links.p_max, 4)), links, uneven)


def in_a_row(log_gains: Array, log_limits: Array, links: Links, uneven: bool) -> Array:
    """L² gains, the limit, and if `uneven` each link's consumption and worth."""
    columns = [log_gains.reshape(len(log_gains), -1), log_limits.mean(1, keepdims=True)]
    if uneven:
        circuit = np.maximum(links.p_circuit, 1e-30)
        columns.append(np.log10(1 + links.mu / circuit))
        columns += [log_relative(links.weights), log_relative(circuit)]
    return np.concatenate(columns, 1)


def feature_count(size: int, uneven: bool) -> int:
    return size * size + 1 + (3 * size if uneven else 0)


def standard(features: Array, groups: Array | None = None) -> Array:
    """Each feature's mean and spread, pooled among those with the same number in `groups`."""
    mean, square = features.mean(0), (features**2).mean(0)
    if groups is not None:
        sizes = np.maximum(np.bincount(groups), 1)
        mean = (np.bincount(groups, mean) / sizes)[groups]
        square = (np.bincount(groups, square) / sizes)[groups]
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return np.array([mean, np.where(spread > 1e-3, spread, 1)])
