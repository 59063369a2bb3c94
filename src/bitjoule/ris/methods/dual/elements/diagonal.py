"""What the surfaces share whose free numbers are angles, in sections of one for each element."""

import numpy as np

from bitjoule.compiled.control import uniform
from bitjoule.compiled.jit import inline
from bitjoule.compiled.lbfgs import POINT
from bitjoule.compiled.simd import padded
from bitjoule.fields import Array
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem


def places(problem: Problem) -> tuple[Array | slice, int]:
    elements, length = problem.elements, padded(problem.elements)
    sections = problem.hardware.free_size(problem) // max(elements, 1)
    if sections < 2:
        return slice(elements), length
    return (length * np.arange(sections)[:, None] + np.arange(elements)).ravel(), sections * length


def laid_out(problem: Problem, links: Links) -> Links:
    return links


@inline
def shake_section(rows: Array, first: int, count: int, random: Array, reach: float) -> None:
    for n in range(first, first + count):
        rows[POINT, n] += reach * (2 * uniform(random) - 1)
