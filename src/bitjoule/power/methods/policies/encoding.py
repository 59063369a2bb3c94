"""From a problem to a network's input, and from its output back to powers."""

from typing import Any, NamedTuple

import numpy as np

from bitjoule import neural
from bitjoule.fields import Array
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem

_BIAS = 4.0  # a normalised state has no scale, so this entry carries it
# How many decades past its training range each row of `_traits` may lie.
_MARGINS = np.array([1.0, 1.0, 0.5, 0.3, 0.3])


def _log10(x: Array) -> Array:
    return np.log10(np.clip(x, 1e-12, 1e30))


class View(NamedTuple):
    """A problem with its links in a policy's order, and powers as shares of `scale`."""

    links: Links
    order: Array
    scale: Array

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


def view(problem: Problem, published: bool) -> View:
    """Links by falling gain, scaled by their caps; or, as `published`, unsorted and by p_max."""
    count, size = len(problem), problem.users
    links = Links(*(np.broadcast_to(part, (count, *part.shape[1:])) for part in problem.links()))
    caps = problem.caps()
    order = (
        np.broadcast_to(np.arange(size), caps.shape)
        if published
        else np.argsort(-links.own, 1, kind="stable")
    )
    rows = np.arange(count)[:, None]
    scale = (np.where(caps > 0, links.p_max, 0) if published else caps)[rows, order]
    own, p_max, mu, p_circuit, weights = (part[rows, order] for part in (links.own, *links[2:]))
    cross = links.cross[rows[..., None], order[..., None], order[:, None]] * scale[:, None]
    # Amplifier power at the limit over circuit power: all that matters of the limit itself.
    headroom = p_max * links.mu[rows, order] / np.maximum(p_circuit, 1e-30)
    return View(Links(own * scale, cross, headroom, mu * scale, p_circuit, weights), order, scale)


def is_uneven(problem: Problem) -> bool:
    """Whether the paper's inputs leave out something that varies in this problem."""
    varying = any(np.ptp(getattr(problem, name)) for name in ("mu", "p_circuit", "weights"))
    return bool(varying or np.ptp(problem.p_max, axis=-1).any())


def features(links: Links, published: bool, uneven: bool) -> Array:
    """L² gains, the limit, and if `uneven` each link's consumption and worth."""
    count, size = links.own.shape
    gains = links.cross + links.own[..., None] * np.eye(size)
    columns = [(_log10(gains) if published else np.log10(1 + gains)).reshape(count, -1)]
    columns.append(
        _log10(links.p_max if published else np.minimum(links.p_max, 4)).mean(1, keepdims=True)
    )
    if uneven:
        circuit = np.maximum(links.p_circuit, 1e-30)
        columns += [np.log10(1 + links.mu / circuit), _relative(links.weights), _relative(circuit)]
    return np.concatenate(columns, 1)


def _relative(values: Array) -> Array:
    return np.log10(np.maximum(values / np.maximum(values.max(1, keepdims=True), 1e-300), 1e-3))


def feature_count(size: int, uneven: bool) -> int:
    return size * size + 1 + (3 * size if uneven else 0)


def permuted(xp: Any, rows: Any, order: Any) -> Any:
    """The features of the same networks with their links renumbered."""
    size = len(order)
    extras = [
        size * size + 1 + first + order for first in range(0, rows.shape[1] - size * size - 1, size)
    ]
    return rows[
        :,
        xp.concatenate([(order[:, None] * size + order).ravel(), xp.array([size * size]), *extras]),
    ]


def inputs(links: Links, published: bool, standard: Array, qubits: int | None) -> Array:
    """Standardised features; for a quantum network, as the amplitudes of a state."""
    uneven = standard.shape[1] > feature_count(links.own.shape[1], False)
    standardised = (features(links, published, uneven) - standard[0]) / standard[1]
    if qubits is None:
        return standardised
    states = np.zeros((len(standardised), 2**qubits))
    states[:, : standardised.shape[1]] = standardised
    states[:, standardised.shape[1]] = _BIAS
    return states / np.linalg.norm(states, axis=1, keepdims=True)


def as_targets(shares: Array, qubits: int) -> Array:
    """States whose outcome i is as likely as link i's share is large."""
    targets = np.zeros((len(shares), 2**qubits))
    targets[:, : shares.shape[1]] = np.sqrt(shares + 1e-30)
    return targets / np.linalg.norm(targets, axis=1, keepdims=True)


def read_largest(chances: Array, size: int) -> Array:
    """`qnn`: the likeliest link sends at its cap, and the others in proportion."""
    return chances[:, :size] / np.maximum(chances[:, :size].max(1, keepdims=True), 1e-300)


def read_pairs(xp: Any, chances: Any, size: int) -> Any:
    """`qnn-direct`: outcome i votes for link i, and its twin in the second half against."""
    on, off = chances[:, :size], chances[:, chances.shape[1] // 2 :][:, :size]
    return neural.sigmoid(xp, 15 * (on - off) / (on + off + 1e-20))


def _traits(problem: Problem) -> list[Array]:
    links = problem.links()
    live = np.where(problem.caps() > 0, 1, np.nan)  # a link that stays off is no surprise
    loudest = np.maximum(links.cross.max(-1), links.own)
    ratio = links.mu / np.maximum(links.p_circuit, 1e-30)
    return [
        live * each
        for each in (
            _log10(links.own),
            _log10(loudest),
            _log10(links.p_max),
            _log10(ratio),
            _relative(links.weights),
        )
    ]


def trait_ranges(problem: Problem) -> Array:
    """(5, 2): the least and greatest log of gains, limits, consumption and weights."""
    return np.array([[np.nanmin(trait), np.nanmax(trait)] for trait in _traits(problem)])


def out_of_range(problem: Problem, ranges: Array) -> Array:
    pairs = zip(_traits(problem), ranges, _MARGINS, strict=True)
    return np.any(
        [(trait < low - margin) | (trait > high + margin) for trait, (low, high), margin in pairs],
        (0, 2),
    )
