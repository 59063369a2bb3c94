"""The baseline that optimises nothing."""

from collections.abc import Set
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run
from bitjoule.ris.draws import random_phases, random_precoder
from bitjoule.ris.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Random(Method):
    """A random precoder at full power, and random phases among those allowed."""

    name: ClassVar[str] = "random"

    def ignores(self, problem: Problem) -> Set[str]:
        return set()

    def __call__(self, problem: Problem, run: Run) -> Answer:
        amplitude = np.sqrt(problem.stacked("power"))[:, None, None]
        precoder = random_precoder(problem, run.seed) * amplitude
        return Answer((precoder, random_phases(problem, run.seed)))
