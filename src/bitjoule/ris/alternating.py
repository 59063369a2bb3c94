"""The classical baselines, which take turns between precoder and phases."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, Status, option
from bitjoule.ris.draws import random_phases
from bitjoule.ris.problem import Problem


def _alternate(
    problem: Problem, run: Run, iterations: int, precoder_steps: int, phase_steps: int, tol: float
) -> Answer:
    from bitjoule.compiled.control import new_control
    from bitjoule.ris.kernels.alternating import alternate, new_turns

    count, links, phases = len(problem), problem.links(), random_phases(problem, run.seed)
    turns = new_turns(problem.users, problem.elements, problem.antennas, links.incident.shape[-1])
    control = new_control(run.stop, count, (iterations + 1) * run.history)
    precoder = np.zeros((count, problem.antennas, problem.users), complex)
    coefficients, converged = np.ones(phases.shape, complex), np.zeros(count, bool)
    alternate(
        turns,
        control,
        links,
        precoder,
        phases,
        coefficients,
        converged,
        iterations,
        precoder_steps,
        phase_steps,
        tol,
    )
    precoder *= np.sqrt(problem.stacked("power"))[:, None, None]
    status = np.where(converged, Status.CONVERGED, Status.BUDGET)
    return Answer((precoder, problem.snap(np.angle(coefficients))), status, history=control.history)


@dataclass(frozen=True, kw_only=True)
class WMMSE(Method):
    """Block coordinate descent on the weighted MSE, in closed form for precoder and each phase.

    It starts from random phases and regularised zero forcing, and stops when an iteration gains
    less than `tol`, relatively.
    """

    name: ClassVar[str] = "wmmse"

    iterations: int = option(5000, 1, 10**6)
    tol: float = option(1e-6, 0, 0.1)

    def seconds(self, problem: Problem) -> float:
        return self.iterations * problem.entries * 1e-8

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return _alternate(problem, run, self.iterations, 1, 0, self.tol)


@dataclass(frozen=True, kw_only=True)
class AO(Method):
    """Alternating optimisation: WMMSE, then Riemannian conjugate gradient for the phases.

    Each iteration gives them up to `precoder_steps` and `phase_steps`. It starts and stops as
    `WMMSE` does.
    """

    name: ClassVar[str] = "ao"

    iterations: int = option(200, 1, 10**6)
    precoder_steps: int = option(100, 1, 10**6)
    phase_steps: int = option(30, 1, 10**6)
    tol: float = option(1e-5, 0, 0.1)

    def seconds(self, problem: Problem) -> float:
        return self.iterations * self.phase_steps * problem.entries * 5e-9

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return _alternate(
            problem, run, self.iterations, self.precoder_steps, self.phase_steps, self.tol
        )
