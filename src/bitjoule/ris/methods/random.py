"""The baseline that optimises nothing."""

from collections.abc import Set
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run
from bitjoule.ris.draws import random_precoder, random_setting
from bitjoule.ris.fitting import at_the_budgets, within_budgets
from bitjoule.ris.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Random(Method):
    """A random precoder at full power, and a random surface among those allowed."""

    name: ClassVar[str] = "random"

    def ignores(self, problem: Problem) -> Set[str]:
        return set()

    def __call__(self, problem: Problem, run: Run) -> Answer:
        precoder = (random_precoder(problem, run.seed).T * np.sqrt(problem.unit_power())).T
        design = problem.design(precoder, random_setting(problem, run.seed))
        fit = at_the_budgets if problem.antenna_budgets() else within_budgets
        return Answer(fit(design).variables)
