"""What the surfaces with only some phases share."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bitjoule.core.parts import SLACK
from bitjoule.fields import Array
from bitjoule.ris.surfaces.surface import Surface


class Discrete(Surface):
    is_discrete = True

    def levels(self, problem: Any) -> Array:
        raise NotImplementedError

    def nearest_level(self, problem: Any, phases: Array) -> Array:
        """Its place among the `levels`."""
        levels = self.levels(problem)
        ring = np.r_[levels[-1] - 2 * np.pi, levels, levels[0] + 2 * np.pi]
        return (np.searchsorted((ring[1:] + ring[:-1]) / 2, phases % (2 * np.pi)) - 1) % len(levels)

    def nearest(self, problem: Any, setting: Array) -> Array:
        return self.levels(problem)[self.nearest_level(problem, setting)]

    def random(self, problem: Any, rng: np.random.Generator, count: int) -> Array:
        return rng.choice(self.levels(problem), (count, problem.elements))

    def continuous(self, problem: Any) -> Any:
        return problem.replace(**{self.name: None})

    def rounded(self, problem: Any, free: Array) -> Array:
        level = self.nearest(problem, free)
        return level + 2 * np.pi * np.round((free - level) / (2 * np.pi))

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        off = np.abs(np.exp(1j * setting) - np.exp(1j * self.nearest(problem, setting))) > SLACK
        yield f"a phase is not one that {self.name} allows", off.any(-1)
