"""Baselines that leave part of the problem unsolved, to show what solving it is worth."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run
from bitjoule.fields import Array
from bitjoule.ris.draws import random_phases, random_precoder
from bitjoule.ris.methods.dual.method import EVERYTHING, Dual
from bitjoule.ris.objectives.energy_efficiency import fixed_draw
from bitjoule.ris.problem import Problem


def _best_precoder(method: Dual, problem: Problem, phases: Array, run: Run) -> Answer:
    """The default method on the channel that these phases make."""
    fixed = problem.without_surface()._with(direct=problem.channel(phases), p_element=np.zeros(()))
    if problem.objective != "sum-rate":
        fixed = fixed._with(p_circuit=fixed_draw(problem))
    answer = Dual.__call__(method, fixed, run)
    return answer._replace(variables=(answer.variables[0], phases))


@dataclass(frozen=True, kw_only=True)
class Random(Method):
    """A random precoder at full power, and random phases among those allowed."""

    name: ClassVar[str] = "random"
    honours: ClassVar[frozenset[str]] = EVERYTHING

    def __call__(self, problem: Problem, run: Run) -> Answer:
        precoder = (
            random_precoder(problem, run.seed) * np.sqrt(problem.stacked("power"))[:, None, None]
        )
        return Answer((precoder, random_phases(problem, run.seed)))


@dataclass(frozen=True, kw_only=True)
class RandomPhases(Dual):
    """Random phases, with the best precoder for them. Takes the options of `Dual`."""

    name: ClassVar[str] = "random-phases"
    honours: ClassVar[frozenset[str]] = EVERYTHING - {"csi_error"}
    warm_starts: ClassVar[bool] = False

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return _best_precoder(self, problem, random_phases(problem, run.seed), run)


@dataclass(frozen=True, kw_only=True)
class NoRIS(Dual):
    """The best precoder for `problem.without_surface()`, which it is also scored on."""

    name: ClassVar[str] = "no-ris"
    warm_starts: ClassVar[bool] = False

    def accept(self, problem: Problem) -> Problem:
        return problem.without_surface()


@dataclass(frozen=True, kw_only=True)
class Rounded(Dual):
    """The continuous optimum rounded to the allowed phases, with the best precoder for those."""

    name: ClassVar[str] = "rounded"
    honours: ClassVar[frozenset[str]] = EVERYTHING - {"csi_error"}
    warm_starts: ClassVar[bool] = False

    def __call__(self, problem: Problem, run: Run) -> Answer:
        relaxed = Dual.__call__(
            self, problem.replace(phase_bits=None, states=None), run._replace(history=False)
        )
        return _best_precoder(self, problem, problem.snap(relaxed.variables[1]), run)


@dataclass(frozen=True, kw_only=True)
class Trusting(Dual):
    """The design that takes estimated channels for the truth, scored on the true ones."""

    name: ClassVar[str] = "trusting"

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return Dual.__call__(
            self, problem.replace(csi_error=None), run._replace(history=False)
        )._replace(history=None)
