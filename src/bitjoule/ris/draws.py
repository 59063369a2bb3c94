"""Random variables for a problem. All methods that start at random start from the same ones."""

import numpy as np

from bitjoule.core.seeds import complex_normal, draw_samples, sample_range
from bitjoule.fields import Array
from bitjoule.ris.problem import Problem


def random_phases(problem: Problem, seed: int) -> Array:
    """(S, N), uniform over the allowed phases."""
    samples = sample_range(len(problem), problem.first)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (problem.hardware.random(problem, rng, count),)

    return draw_samples(draw, seed, "phases", samples, problem.elements)[0]


def random_precoder(problem: Problem, seed: int) -> Array:
    """(S, M, K), uniform on the sphere of power 1."""
    shape, samples = (problem.antennas, problem.users), sample_range(len(problem), problem.first)
    (drawn,) = draw_samples(
        lambda rng, count: (complex_normal(rng, count, *shape),),
        seed,
        "precoder",
        samples,
        shape[0] * shape[1],
    )
    unit: Array = drawn / np.linalg.norm(drawn, axis=(1, 2), keepdims=True)
    return unit
