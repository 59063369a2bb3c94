"""Baselines that leave part of the problem unsolved, to show what solving it is worth."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.ris.draws import random_setting
from bitjoule.ris.methods.dual.method import Dual
from bitjoule.ris.methods.general.method import General
from bitjoule.ris.problem import Problem


@dataclass(frozen=True, kw_only=True)
class _Ablation(Method):
    """Hands the rest to the default method for the problem, with any options that are given."""

    refuses: ClassVar[frozenset[str]] = frozenset()

    starts: int | None = option(None, 1, 10_000)
    steps: int | None = option(None, 1, 100_000)
    tol: float | None = option(None, 1e-14, 0.1)

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.options().items() if value is not None}

    def _solver(self, problem: Problem) -> Dual | General:
        tuned = Dual(**self._given())
        return General(**self._given()) if tuned.ignores(problem) else tuned

    def ignores(self, problem: Problem) -> Set[str]:
        return self._solver(problem).ignores(problem) | (problem.demands() & self.refuses)

    def seconds(self, problem: Problem) -> float:
        return self._solver(problem).seconds(problem)

    def uses_jax(self, problem: Problem) -> bool:
        return self._solver(problem).uses_jax(problem)

    def chunk(self, problem: Problem) -> int | None:
        return self._solver(problem).chunk(problem)

    def compile(self, problem: Problem) -> None:
        self.replace(starts=1, steps=1)(problem[:1], Run(0, np.zeros(1, np.int64)))


@dataclass(frozen=True, kw_only=True)
class _Holding(_Ablation):
    """Chooses a surface, and then finds the best precoder for it."""

    def _holder(self, problem: Problem) -> Dual | General:
        """The solver for a surface that stays as it is."""
        return self._solver(problem) if problem.hardware.is_linear else General(**self._given())

    def chunk(self, problem: Problem) -> int | None:
        return self._holder(problem).chunk(problem)


@dataclass(frozen=True, kw_only=True)
class RandomPhases(_Holding):
    """Random phases, with the best precoder for them. Takes the options of the default method."""

    name: ClassVar[str] = "random-phases"
    refuses: ClassVar[frozenset[str]] = frozenset({"csi_error"})

    def uses_jax(self, problem: Problem) -> bool:
        return self._holder(problem).uses_jax(problem)

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return self._holder(problem).for_setting(problem, run, random_setting(problem, run.seed))


@dataclass(frozen=True, kw_only=True)
class NoRIS(_Ablation):
    """The best precoder for `problem.without_surface()`, which it is also scored on."""

    name: ClassVar[str] = "no-ris"

    def accept(self, problem: Problem) -> Problem:
        return super().accept(problem.without_surface())

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return self._solver(problem)(problem, run)


@dataclass(frozen=True, kw_only=True)
class Rounded(_Holding):
    """The continuous optimum rounded to the allowed phases, with the best precoder for those."""

    name: ClassVar[str] = "rounded"
    refuses: ClassVar[frozenset[str]] = frozenset({"csi_error"})

    def uses_jax(self, problem: Problem) -> bool:
        return self._holder(problem).uses_jax(problem)

    def __call__(self, problem: Problem, run: Run) -> Answer:
        solver, continuous = self._solver(problem), problem.hardware.continuous(problem)
        relaxed = solver(continuous, run._replace(history=False))
        if run.stop[0]:
            return relaxed
        return self._holder(problem).for_setting(problem, run, problem.snap(relaxed.variables[1]))


@dataclass(frozen=True, kw_only=True)
class Trusting(_Ablation):
    """The design that takes estimated channels for the truth, scored on the true ones."""

    name: ClassVar[str] = "trusting"
    warm_starts: ClassVar[bool] = True

    def __call__(self, problem: Problem, run: Run) -> Answer:
        exact = problem.replace(csi_error=None)
        return self._solver(exact)(exact, run._replace(history=False))._replace(history=None)
