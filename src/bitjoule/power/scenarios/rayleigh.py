"""The Gaussian interference channel on which learned power control is usually tested."""

from typing import Any

import numpy as np

from bitjoule.core.seeds import draw_samples
from bitjoule.fields import Array
from bitjoule.power.problem import Problem
from bitjoule.power.scenarios.drawing import checked_sizes, problem_of


def rayleigh(
    *, samples: int | None = 2000, users: int = 10, seed: int = 0, first: int = 0, **fields: Any
) -> Problem:
    """The interference channel of Sun et al. (2018): every gain is |h|², with h from CN(0, 1).

    The noise and `p_max` are 1, and the objective is the sum rate. `first` numbers the first
    sample, and `fields` go to `Problem`.
    """
    span, users = checked_sizes(samples, first, users)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (rng.exponential(size=(count, users, users)),)

    (gains,) = draw_samples(draw, seed, "rayleigh", span, users * users)
    return problem_of({"gains": gains}, fields, objective="sum-rate").as_drawn(samples, first)
