"""The baselines. Each is scored on the problem's objective, whatever it aims at itself."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.fields import Array
from bitjoule.power.constraints.total_limit import within_total
from bitjoule.power.methods.objectives import BUILT_IN, TUNED
from bitjoule.power.objectives.efficiency import Efficiency
from bitjoule.power.problem import Problem

_EXHAUSTIVE = 16


@dataclass(frozen=True, kw_only=True)
class _Baseline(Method):
    honours: ClassVar[frozenset[str]] = frozenset(TUNED)

    def seconds(self, problem: Problem) -> float:
        return 1e-8 * problem.entries


def _run(
    kernel: Callable[..., None],
    problem: Problem,
    run: Run,
    *options: float,
    start: Array | None = None,
) -> Answer:
    from bitjoule.power.kernels.running import run_kernel

    answer = run_kernel(problem, run, 1e-6, lambda *work: kernel(*work, *options), start)
    return answer._replace(bound=None)


@dataclass(frozen=True, kw_only=True)
class _Iterative(_Baseline):
    """Converged means stationary: the links' best responses would gain under `tol`, relatively."""

    iterations: int = option(10_000, 1, 10**7)
    tol: float = option(1e-8, 0, 0.1)

    def seconds(self, problem: Problem) -> float:
        return 1e-6 * problem.entries


@dataclass(frozen=True, kw_only=True)
class SCA(_Iterative):
    """Successive concave approximation (Matthiesen et al. 2020): Armijo steps from full power."""

    name: ClassVar[str] = "sca"
    honours: ClassVar[frozenset[str]] = _Baseline.honours - {"wmee"}  # a minimum is not smooth

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.methods.baselines.sca import sca

        return _run(sca, problem, run, self.iterations, self.tol)


@dataclass(frozen=True, kw_only=True)
class WMMSE(_Iterative):
    """WMMSE from full power. It maximises the weighted sum rate, also under another objective.

    Every 64 steps it extrapolates along its own path, as far as that raises the rate.
    """

    name: ClassVar[str] = "wmmse"

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.methods.baselines.wmmse import wmmse

        return _run(wmmse, problem, run, self.iterations, self.tol)


@dataclass(frozen=True, kw_only=True)
class FullPower(_Baseline):
    """Every link that can earn anything or has a floor, at its limit, scaled into `p_total`."""

    name: ClassVar[str] = "full-power"

    def ignores(self, problem: Problem) -> Set[str]:
        return set()

    def __call__(self, problem: Problem, run: Run) -> Answer:
        limits = np.where(problem.limits() > 0, problem.p_max, 0)
        every_sample = np.broadcast_to(limits, (len(problem), problem.users))
        return Answer((within_total(np, problem, every_sample).copy(),))


@dataclass(frozen=True, kw_only=True)
class Selfish(_Baseline):
    """Every link at the power that would be best for it without interference."""

    name: ClassVar[str] = "selfish"
    honours: ClassVar[frozenset[str]] = BUILT_IN - {"least-power"}

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return Answer((within_total(np, problem, problem.caps()).copy(),))


@dataclass(frozen=True, kw_only=True)
class BestLink(_Baseline):
    """The one link that earns most alone, at its selfish power."""

    name: ClassVar[str] = "best-link"
    honours: ClassVar[frozenset[str]] = BUILT_IN - {"least-power"}

    def __call__(self, problem: Problem, run: Run) -> Answer:
        links, caps = problem.links(), problem.caps()
        earned = links.weights * np.log1p(links.own * caps / (1 + links.self_interference * caps))
        if isinstance(problem.goal, Efficiency):
            earned /= np.maximum(links.mu * caps + problem.goal.fixed_draw(problem), 1e-300)
        return Answer((np.where(np.arange(problem.users) == earned.argmax(-1)[:, None], caps, 0),))


@dataclass(frozen=True, kw_only=True)
class OnOff(_Baseline):
    """Each link off or at its selfish power: all patterns up to 16 links, single changes beyond."""

    name: ClassVar[str] = "on-off"

    def seconds(self, problem: Problem) -> float:
        patterns = 2**problem.users if problem.users <= _EXHAUSTIVE else problem.users
        return 2e-9 * problem.entries * patterns

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.methods.baselines.on_off import on_off

        answer = _run(on_off, problem, run, problem.users <= _EXHAUSTIVE, start=problem.caps())
        return answer._replace(history=None)


BASELINES = (SCA, WMMSE, OnOff, Selfish, BestLink, FullPower)


def baselines_for(problem: Problem) -> list[Method]:
    """Every baseline that handles this problem, at its defaults."""
    return [kind() for kind in BASELINES if problem.demands() <= kind.honours]
