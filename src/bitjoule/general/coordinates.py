"""What the general solver needs from a job: free numbers that stand for an answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.fields import Array

Blocks = dict[str, Tensor]  # named groups of free numbers, each (starts, size)


@dataclass(frozen=True)
class Coordinates:
    """Every point keeps the budgets, so that climbing needs no projection.

    The problem is always one sample, and the leading axis runs over starts.
    """

    def sizes(self, problem: Any) -> dict[str, int]:
        raise NotImplementedError

    def design(self, xp: Any, problem: Any, point: Blocks) -> BaseDesign:
        raise NotImplementedError

    def strides(self, problem: Any, point: Blocks) -> Blocks:
        """A guess of each number's inverse curvature. 0 holds it where it is."""
        raise NotImplementedError

    def draw(self, problem: Any, rng: np.random.Generator, numbers: range) -> Blocks:
        """The starts with these numbers. The first ones are the most promising."""
        raise NotImplementedError

    def vary(self, problem: Any, rng: np.random.Generator, point: Blocks) -> Blocks:
        """Starts that keep something of these good points."""
        raise NotImplementedError

    def locate(self, problem: Any, *variables: Array) -> Blocks:
        """The point of an answer."""
        raise NotImplementedError

    def settle(self, problem: Any, point: Blocks) -> Blocks | None:
        """A step from a relaxed point toward an allowed one. None if it is allowed already."""
        return None

    def split(self, problem: Any, flat: Tensor) -> Blocks:
        sizes = self.sizes(problem)
        ends = np.cumsum(list(sizes.values()))
        pairs = zip(sizes.items(), ends, strict=True)
        return {name: flat[:, end - size : end] for (name, size), end in pairs}

    def join(self, problem: Any, blocks: Blocks, count: int) -> Array:
        sizes = self.sizes(problem).items()
        return np.concatenate([np.broadcast_to(blocks[name], (count, n)) for name, n in sizes], 1)
