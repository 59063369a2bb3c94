"""The one number that the networks learn from, for any objective and floors.

It is the objective, scaled to the size of the sum rate at the start, so that the networks see the
paper's gradients whatever its unit. Floors enter through an augmented Lagrangian.
"""

from typing import NamedTuple

import jax.numpy as jnp

from bitjoule.core.design import Tensor
from bitjoule.general.floors import slack_scales, slacks
from bitjoule.ris.design import Design

_PENALTY = 10.0
_PACE = 0.01  # of the multipliers, which must not outrun the networks
_MARGIN = 1e-4  # the answer is rounded to single precision


class Judge(NamedTuple):
    size: Tensor  # the sum rate at the start
    factor: Tensor  # from the value to that size; negative if less is better
    scales: Tensor
    multipliers: Tensor

    @classmethod
    def at(cls, start: Design) -> "Judge":
        goal, scales = start.problem.goal, slack_scales(start, start.problem.floors)[0]
        size = jnp.nan_to_num(start.weights[0] @ start.rates[0]) + 1e-30
        factor = size / (jnp.nan_to_num(goal.scale(start)[0]) + 1e-30)
        return cls(size, -factor if goal.less_is_better else factor, scales, jnp.zeros_like(scales))

    def _slack(self, design: Design) -> Tensor:
        return slacks(design, design.problem.floors)[0] / self.scales - _MARGIN

    def _prices(self, design: Design) -> Tensor:
        return jnp.maximum(self.multipliers - _PENALTY * self._slack(design), 0)

    def score(self, design: Design) -> Tensor:
        penalty = (self._prices(design) ** 2).sum() / (2 * _PENALTY)
        return self.factor * design.problem.goal.value(design)[0] - self.size * penalty

    def verdict(self, design: Design) -> "Verdict":
        shortfall = (-self._slack(design)).max(initial=0)
        return Verdict(design.problem.goal.value(design)[0], shortfall)

    def updated(self, design: Design) -> "Judge":
        moved = self.multipliers + _PACE * (self._prices(design) - self.multipliers)
        return self._replace(multipliers=moved)

    def prefers(self, new: "Verdict", old: "Verdict", by: float = 0.0) -> Tensor:
        """A feasible point beats any other, and among the others the nearest to feasible wins."""
        gain = jnp.sign(self.factor) * (new.value - old.value)
        both_feasible = (new.shortfall <= 0) & (old.shortfall <= 0)
        return jnp.where(
            both_feasible, gain > by * abs(old.value), new.shortfall < old.shortfall * (1 - by)
        )


class Verdict(NamedTuple):
    value: Tensor
    shortfall: Tensor  # of the worst floor, relatively
