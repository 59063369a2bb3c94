"""The general method for power control."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.method import Answer, Run, Status
from bitjoule.fields import Array
from bitjoule.general.coordinates import Blocks, Coordinates
from bitjoule.general.method import BaseGeneral
from bitjoule.power.constraints.total_limit import within_total
from bitjoule.power.design import Design
from bitjoule.power.methods.direct import out_of_reach
from bitjoule.power.problem import Problem
from bitjoule.shares import backoff_for, share_of

_NEARLY_ALL = 0.95  # at the limit itself the slope is 0, and a link could never back off
_NEWTON_STEPS = 8


def _steepened(xp: Any, limits: Tensor, backoff: Tensor, budget: Tensor) -> Tensor:
    """limits · share^θ, with the least θ ≥ 1 that keeps the budget.

    A link at its limit stays there. Scaling all links alike would put a kink right at every
    optimum that meets both a limit and the budget.
    """
    depth = 1e-12 - xp.log(share_of(xp, backoff) + 1e-300)
    power = limits * xp.exp(-depth)
    for _ in range(_NEWTON_STEPS):  # on ln Σ p, which is convex in θ
        spent = power.sum(-1, keepdims=True) + 1e-100
        excess = xp.maximum(xp.log(spent / (budget + 1e-100)), 0)
        slope = (power * depth).sum(-1, keepdims=True) / spent
        power = power * xp.exp(-depth * excess / (slope + 1e-12))
    return power


class Backoffs(Coordinates):
    """p = p_max · share_of(backoff): a logarithmic scale, since good powers span many decades."""

    def sizes(self, problem: Problem) -> dict[str, int]:
        return {"backoff": problem.users}

    def design(self, xp: Any, problem: Problem, point: Blocks) -> Design:
        # To a user's function, a link that earns nothing may still be of use, say as a jammer.
        limits = problem.ceilings(xp) if problem.has_own_parts() else problem.limits(xp)
        if problem.p_total is None:
            return Design(problem, xp, limits * share_of(xp, point["backoff"]))
        power = _steepened(xp, limits, point["backoff"], problem.p_total)
        return Design(problem, xp, within_total(xp, problem, power))

    def strides(self, problem: Problem, point: Blocks) -> Blocks:
        return {"backoff": np.full(1, 10.0 * problem.users)}

    def locate(self, problem: Problem, *variables: Array) -> Blocks:
        power = within_total(np, problem, variables[0])
        shares = power / np.maximum(problem.ceilings(), 1e-300)
        return {"backoff": backoff_for(np.clip(shares, 1e-30, _NEARLY_ALL))}

    def _switched(self, problem: Problem, on: Array, loudness: Array | float) -> Blocks:
        """Links that are off start where their loudest victim barely hears them."""
        faint = 1 / (1e-30 + (problem.gains / problem.noise[:, None]).max(0))
        power = problem.ceilings() * loudness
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
        kept = self.locate(problem, problem.ceilings() * shares)["backoff"]
        return {"backoff": np.where(chosen, switched, kept)}


@dataclass(frozen=True, kw_only=True)
class General(BaseGeneral):
    """A good local optimum of any differentiable objective and constraints, your own included.

    The options are those of `bitjoule.ris.General`. It gives no bound.
    """

    coordinates: ClassVar[Coordinates] = Backoffs()

    def __call__(self, problem: Problem, run: Run) -> Answer:
        """It meets floors only to their slack, within which even those out of reach may be met."""
        answer = super().__call__(problem, run)
        if problem.min_rate is None and problem.min_sinr is None:
            return answer
        status = np.where(out_of_reach(problem, run), Status.INFEASIBLE, answer.status)
        return answer._replace(status=status)
