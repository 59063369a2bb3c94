"""The general method for power control."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.fields import Array
from bitjoule.general.coordinates import Blocks, Coordinates, backoff_for, share_of
from bitjoule.general.method import BaseGeneral
from bitjoule.power.design import Design
from bitjoule.power.problem import Problem

_NEARLY_ALL = 0.95  # at the limit itself the slope is 0, and a link could never back off


class Backoffs(Coordinates):
    """p = p_max · share_of(backoff): a logarithmic scale, since good powers span many decades."""

    def sizes(self, problem: Problem) -> dict[str, int]:
        return {"backoff": problem.users}

    def design(self, xp: Any, problem: Problem, point: Blocks) -> Design:
        # To a user's function, a link that earns nothing may still be of use, say as a jammer.
        limits = problem.p_max if problem.has_own_parts() else problem.p_max * problem.live()
        return Design(problem, xp, limits * share_of(xp, point["backoff"]))

    def strides(self, problem: Problem, point: Blocks) -> Blocks:
        return {"backoff": np.full(1, 10.0 * problem.users)}

    def locate(self, problem: Problem, *variables: Array) -> Blocks:
        shares = variables[0] / np.maximum(problem.p_max, 1e-300)
        return {"backoff": backoff_for(np.clip(shares, 1e-30, _NEARLY_ALL))}

    def _switched(self, problem: Problem, on: Array, loudness: Array | float) -> Blocks:
        """Links that are off start where their loudest victim barely hears them."""
        faint = 1 / (1e-30 + (problem.gains / problem.noise[:, None]).max(0))
        power = problem.p_max * loudness
        return self.locate(problem, np.where(on, power, np.minimum(0.01 * power, 0.1 * faint)))

    def draw(self, problem: Problem, rng: np.random.Generator, numbers: range) -> Blocks:
        number = np.array(numbers)[:, None]
        busy = np.where(number < 2, 1, rng.random(number.shape))
        order = rng.random((len(numbers), problem.users))
        on = order <= np.maximum(busy, order.min(1, keepdims=True))
        return self._switched(problem, on, 10 ** (-3 * rng.random(number.shape) * (number % 2)))

    def vary(self, problem: Problem, rng: np.random.Generator, point: Blocks) -> Blocks:
        """Switch a link or two."""
        shares = share_of(np, point["backoff"])
        loudest = shares.max(1, keepdims=True)
        order = rng.random(shares.shape)
        chosen = order <= np.maximum(1 / problem.users, order.min(1, keepdims=True))
        switched = self._switched(problem, shares < 0.01 * loudest, loudest)["backoff"]
        kept = self.locate(problem, problem.p_max * shares)["backoff"]
        return {"backoff": np.where(chosen, switched, kept)}


@dataclass(frozen=True, kw_only=True)
class General(BaseGeneral):
    """A good local optimum of any differentiable objective and constraints, your own included.

    The options are those of `bitjoule.ris.General`. It gives no bound.
    """

    coordinates: ClassVar[Coordinates] = Backoffs()
