"""The classical baselines, which take turns between precoder and phases."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.fields import Array
from bitjoule.ris.draws import random_setting
from bitjoule.ris.problem import Problem

_AFFORDABLE = 4 * 10**9  # entries times rounds: about half a minute for a sample
_LONGEST_HISTORY = 100_000


@dataclass(frozen=True, kw_only=True)
class _Alternating(Method):
    honours: ClassVar[frozenset[str]] = frozenset({"user_antennas", "carriers"})

    iterations: int | None = option(None, 1, 10**8)
    tol: float = option(1e-7, 0, 0.1)
    extrapolate: bool = option(True)

    def _alternate(
        self, problem: Problem, run: Run, precoder_steps: int, phase_steps: int
    ) -> Answer:
        from bitjoule.compiled.control import new_control
        from bitjoule.ris.methods.alternating.rounds import Samples, Schedule, alternate
        from bitjoule.ris.methods.alternating.turns import new_turns

        count, links, phases = len(problem), problem.links(), random_setting(problem, run.seed)
        carriers, users, _, streams, antennas = problem.shape
        usual = np.clip(_AFFORDABLE // problem.entries, 5000, 10**6) // (10 if phase_steps else 1)
        rounds = self.iterations or int(usual)
        control = new_control(
            run.stop, count, min(rounds + 1, _LONGEST_HISTORY) if run.history else 0
        )
        schedule = Schedule(rounds, precoder_steps, phase_steps, self.tol, self.extrapolate)
        precoder = np.zeros((count, carriers, antennas, users * streams), complex)
        samples = Samples(_modes(problem, phases), phases, precoder, np.zeros(count, np.int8))
        turns = new_turns(problem.shape, problem.elements, links.incident.shape[1])
        alternate(turns, control, schedule, links, samples)
        precoder *= np.sqrt(problem.stacked("power"))[:, None, None, None]
        precoder = precoder.reshape(count, *problem.shape_of(problem.VARIABLES["precoder"]))
        return Answer((precoder, problem.snap(phases)), samples.status, history=control.history)


def _modes(problem: Problem, phases: Array) -> Array:
    """(1 or S, F·K, D, R): the receivers of each user's strongest modes."""
    carriers, users, user_antennas, streams, antennas = problem.shape
    if user_antennas == 1:
        return np.ones((1, carriers * users, 1, 1), complex)
    channel = problem.channel(phases).reshape(-1, carriers * users, user_antennas, antennas)
    strongest = np.linalg.svd(channel, full_matrices=False).U[..., :streams]
    return np.ascontiguousarray(strongest.conj().swapaxes(-1, -2))


@dataclass(frozen=True, kw_only=True)
class WMMSE(_Alternating):
    """Block coordinate descent on the weighted MSE, in closed form for precoder and each phase.

    It starts from random phases and regularised zero forcing, on each user's strongest modes. A
    user with several antennas has a matrix for its MSE weight. Carriers share one price of power.

    Args:
        iterations: The most rounds. By default a million, and fewer on very large problems.
        tol: It has converged when the gradient promises a relative gain of less than this.
        extrapolate: Start each round a little further along the last one's move (Nesterov). The
            fixed points are the textbook's, whose rounds grow in number with the SINR.
    """

    name: ClassVar[str] = "wmmse"

    def seconds(self, problem: Problem) -> float:
        return (self.iterations or 2000) * problem.entries * 1e-8

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return self._alternate(problem, run, 1, 0)


@dataclass(frozen=True, kw_only=True)
class AO(_Alternating):
    """Alternating optimisation: WMMSE, then Riemannian conjugate gradient for the phases.

    Each iteration gives them up to `precoder_steps` and `phase_steps`. It starts, extrapolates
    and stops as `WMMSE` does, with a tenth of its rounds by default.
    """

    name: ClassVar[str] = "ao"

    precoder_steps: int = option(100, 1, 10**6)
    phase_steps: int = option(30, 1, 10**6)

    def seconds(self, problem: Problem) -> float:
        return (self.iterations or 300) * self.phase_steps * problem.entries * 5e-9

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return self._alternate(problem, run, self.precoder_steps, self.phase_steps)
