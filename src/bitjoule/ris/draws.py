"""Random variables for a problem. All methods that start at random start from the same ones."""

import math

import numpy as np

from bitjoule.core.seeds import complex_normal, draw_samples, sample_range
from bitjoule.fields import Array
from bitjoule.ris.model import transmit_power
from bitjoule.ris.problem import Problem


def random_free(problem: Problem, seed: int) -> Array:
    """Each sample's free numbers of the surface. For a passive one, those are its phases."""
    samples, surface = sample_range(len(problem), problem.first), problem.hardware

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (surface.random(problem, rng, count),)

    (free,) = draw_samples(draw, seed, "phases", samples, surface.free_size(problem))
    return surface.completed(problem, free)


def random_setting(problem: Problem, seed: int) -> Array:
    """Uniform over those allowed."""
    setting = problem.hardware.setting(np, problem, random_free(problem, seed))
    return problem.hardware.allowed(problem, setting)


def random_precoder(problem: Problem, seed: int) -> Array:
    """Uniform on the sphere of power 1."""
    shape = problem.shape_of(problem.VARIABLES["precoder"])
    samples = sample_range(len(problem), problem.first)

    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (complex_normal(rng, count, *shape),)

    (drawn,) = draw_samples(draw, seed, "precoder", samples, math.prod(shape))
    return (drawn.T / np.sqrt(transmit_power(np, drawn))).T
