"""The field's usual method for SINR targets, by semidefinite relaxation."""

import importlib
from collections.abc import Set
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, Status, option
from bitjoule.core.seeds import generator
from bitjoule.errors import InputError
from bitjoule.ris.draws import random_setting
from bitjoule.ris.fitting import within_budgets
from bitjoule.ris.problem import Problem

_OBJECTIVES = ("least-power", "max-min")
_MOST_ELEMENTS = 128
_MOST_DRAWS = 100_000


@dataclass(frozen=True, kw_only=True)
class SDR(Method):
    """Least power or max-min by the alternating optimisation of Wu and Zhang (2019).

    From random phases, the exact precoder takes turns with a semidefinite relaxation for the
    phases, which Gaussian randomisation then rounds. It needs CVXPY: the extra `sdr`.

    It ends where neither turn gains on its own, which is often short of a local optimum.

    Args:
        iterations: The most rounds.
        tol: It has converged when a round gains less than this, relatively.
        draws: Of the randomisation, in each round.
        extrapolate: After each round, go on along its move while that gains. The paper's plain
            rounds grow in number with the SINR.
    """

    name: ClassVar[str] = "sdr"
    honours: ClassVar[frozenset[str]] = frozenset(
        {*_OBJECTIVES, "min_rate", "min_sinr", "phase_bits"}
    )
    threaded: ClassVar[bool] = False  # CVXPY keeps global state

    iterations: int = option(1000, 1, 100_000)
    tol: float = option(1e-4, 0, 0.1)
    draws: int = option(1000, 1, _MOST_DRAWS)
    extrapolate: bool = option(True)

    def ignores(self, problem: Problem) -> Set[str]:
        return {*problem.demands(), problem.goal.name} - self.honours

    def accept(self, problem: Problem) -> Problem:
        for demand in sorted(self.ignores(problem)):
            raise InputError(
                f"Method 'sdr' does not handle {demand}. It is for the objectives least-power and "
                "max-min, with any floors and phase_bits. Use the default method for the rest."
            )
        if problem.elements > _MOST_ELEMENTS:
            raise InputError(
                f"Method 'sdr' would take hours for {problem.elements:,} elements, past its limit "
                f"of {_MOST_ELEMENTS}. Use the default method, or fewer elements."
            )
        try:
            importlib.import_module("cvxpy")
        except ImportError:
            raise InputError(
                "Method 'sdr' needs CVXPY, which is not installed. Install bitjoule with its extra "
                "sdr, or run: pip install cvxpy"
            ) from None
        return problem

    def seconds(self, problem: Problem) -> float:
        return 0.2 + 4e-4 * problem.elements**3

    def chunk(self, problem: Problem) -> int:
        return 1

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.ris.methods.sdr.rounds import Sample

        sample, rng = Sample(problem), generator(run.seed, "sdr", problem.first)
        best = sample.point(random_setting(problem, run.seed)[0])
        visited = [best]
        movable = problem.elements and best.targets.sinr.any()
        status = Status.BUDGET if movable else Status.CONVERGED
        while status == Status.BUDGET and len(visited) <= self.iterations and not run.stop[0]:
            best, solved = sample.relaxed(best, rng, self.draws)
            if self.extrapolate:
                for behind in reversed(visited[-2:]):  # over two rounds, their zigzag cancels
                    best = sample.extrapolated(behind, best)
            if best.targets.gain_over(visited[-1].targets) <= self.tol:
                status = Status.CONVERGED if solved else Status.DIVERGED
            visited.append(best)
        precoders = np.array([each.precoder for each in visited]) * np.sqrt(problem.unit_power())
        design = within_budgets(
            problem.design(precoders, np.array([each.phases for each in visited]))
        )
        history = problem.goal.value(design) * [each.targets.met for each in visited]
        return Answer((design.precoder[-1:], design.setting[-1:]), status, history=history[None])
