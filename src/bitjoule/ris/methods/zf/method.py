"""Zero forcing, with the phases and the powers that suit it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.core.seeds import draw_samples, sample_range
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.draws import random_setting
from bitjoule.ris.problem import Problem

_OBJECTIVES = ("energy-efficiency", "proportional-fair", "max-min", "least-power")
_SETTINGS = ("min_rate", "min_sinr", "phase_bits", "states", "min_amplitude")
_LONGEST_HISTORY = 100_000


@dataclass(frozen=True, kw_only=True)
class ZF(Method):
    """Zero forcing toward every user, with the exact best powers for the objective and the floors.

    L-BFGS climbs the phases for that precoder. Discrete ones are then rounded and annealed. A user
    whose channel is a combination of the others' cannot be served.

    Args:
        starts: Random phases to climb from.
        steps: The most evaluations in one climb.
        tol: A climb has converged when three steps in a row gain less than this, relatively.
    """

    name: ClassVar[str] = "zf"
    honours: ClassVar[frozenset[str]] = frozenset({*_OBJECTIVES, *_SETTINGS})

    starts: int = option(16, 1, 10_000)
    steps: int = option(5000, 1, 100_000)
    tol: float = option(1e-7, 1e-14, 0.1)

    def accept(self, problem: Problem) -> Problem:
        problem = super().accept(problem)
        ways = {"antennas": problem.antennas}
        if problem.bs_ris is not None and not problem.direct.any():
            ways["elements and no direct link"] = problem.elements
        for noun, count in ways.items():
            if problem.users > count:
                raise InputError(
                    f"Method 'zf' cannot keep {problem.users} users apart with {count} {noun}. "
                    f"Use another method, or at most {count} users."
                )
        return problem

    def seconds(self, problem: Problem) -> float:
        return self.starts * (1e-4 + problem.entries * 2e-7)

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.compiled.control import new_control
        from bitjoule.compiled.lbfgs import new_lbfgs
        from bitjoule.ris.methods.dual.elements import passive
        from bitjoule.ris.methods.dual.stages import discrete
        from bitjoule.ris.methods.dual.utilities.ratio import costs
        from bitjoule.ris.methods.zf.allocation import Goal
        from bitjoule.ris.methods.zf.climbing import Effort, Samples, new_model, search

        goals = {
            "proportional-fair": Goal.PROPORTIONAL_FAIR,
            "max-min": Goal.MAX_MIN,
            "least-power": Goal.LEAST_POWER,
        }
        count, links = len(problem), problem.links()
        states = (
            discrete.new(problem) if problem.hardware.is_discrete and problem.elements else None
        )
        model = new_model(
            problem.shape,
            problem.elements,
            links.incident.shape[1],
            passive.new(problem, float).law,
            goals.get(problem.goal.name, Goal.RATE_PER_DRAW),
            problem.headroom(),
        )
        samples = Samples(
            floors=np.expm1(np.minimum(least_rates(np, problem) * np.log(2), 300), order="C"),
            draws=costs(problem),
            seeds=_seeds(problem, run.seed),
            phases=random_setting(problem, run.seed),
            precoder=np.zeros((count, problem.antennas, problem.users), complex),
            status=np.zeros(count, np.int8),
        )
        effort = Effort(self.starts if problem.elements else 1, self.steps, self.tol)
        length = min(self.starts * self.steps, _LONGEST_HISTORY) if run.history else 0
        control = new_control(run.stop, count, length)
        relaxed = control if states is None else new_control(run.stop, count, 0)
        lbfgs = new_lbfgs(model.paths.response.shape[2], float)
        search(model, lbfgs, control, relaxed, effort, states, links, samples)
        precoder = samples.precoder * np.sqrt(problem.unit_power())[:, None, None]
        variables = precoder, problem.snap(samples.phases)
        return Answer(variables, samples.status, history=_in_units(problem, control.history))


def _seeds(problem: Problem, seed: int) -> Array:
    def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
        return (rng.integers(2**63, size=count, dtype=np.uint64),)

    return draw_samples(draw, seed, "zf", sample_range(len(problem), problem.first), 1)[0]


def _in_units(problem: Problem, history: Array) -> Array:
    """The kernel records next to nothing while floors are missed, and least power's inverse."""
    feasible = history > 1e-300
    if problem.goal.less_is_better:
        history = problem.unit_power()[:, None] / np.where(feasible, history, 1)
    return np.where(feasible, history, 0)
