"""The baselines. Each is scored on the problem's objective, whatever it aims at itself."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.fields import Array
from bitjoule.power.constraints.total_limit import within_total
from bitjoule.power.methods.baselines.fplinq import schedule
from bitjoule.power.methods.direct import solve_directly
from bitjoule.power.methods.objectives import BUILT_IN, is_plain
from bitjoule.power.objectives.efficiency import Efficiency
from bitjoule.power.problem import Problem

_EXHAUSTIVE = 16


@dataclass(frozen=True, kw_only=True)
class _Baseline(Method):
    honours: ClassVar[frozenset[str]] = BUILT_IN - {"least-power"}  # of which they know nothing

    def seconds(self, problem: Problem) -> float:
        return 1e-8 * problem.entries


def _run(
    kernel: Callable[..., None],
    problem: Problem,
    run: Run,
    *options: Any,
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
    """Successive concave approximation (Matthiesen et al. 2020): Armijo steps from full power.

    Every step keeps the floors and the budget. `max-min` and `least-power` have nothing to
    approximate, and are solved outright.
    """

    name: ClassVar[str] = "sca"
    honours: ClassVar[frozenset[str]] = BUILT_IN - {"wmee"}  # a minimum is not smooth

    def __call__(self, problem: Problem, run: Run) -> Answer:
        if problem.objective in ("max-min", "least-power"):
            return solve_directly(problem, run, max(self.tol, 1e-10))._replace(bound=None)
        if is_plain(problem):
            from bitjoule.power.methods.baselines.sca import sca

            return _run(sca, problem, run, self.iterations, self.tol)
        from bitjoule.power.kernels.running import sides_of
        from bitjoule.power.methods.baselines.constrained_sca import sca_within

        return _run(sca_within, problem, run, sides_of(problem), self.iterations, self.tol)


@dataclass(frozen=True, kw_only=True)
class WMMSE(_Iterative):
    """WMMSE from full power. It maximises the weighted sum rate, also under another objective.

    Every 64 steps it extrapolates along its own path, as far as that raises the rate. It keeps
    `p_total` by a price on power, and ignores floors.
    """

    name: ClassVar[str] = "wmmse"

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.kernels.running import sides_unless_plain
        from bitjoule.power.methods.baselines.wmmse import wmmse

        return _run(wmmse, problem, run, sides_unless_plain(problem), self.iterations, self.tol)


@dataclass(frozen=True, kw_only=True)
class FPLinQ(_Baseline):
    """Link scheduling by fractional programming (Shen and Yu 2017): each link off or at its limit.

    It aims at the weighted sum rate, also under another objective, and is scaled into `p_total`.
    """

    name: ClassVar[str] = "fplinq"

    iterations: int = option(100, 1, 10**6)

    def seconds(self, problem: Problem) -> float:
        return 5e-9 * self.iterations * problem.entries

    def __call__(self, problem: Problem, run: Run) -> Answer:
        limits = np.where(problem.caps() > 0, problem.ceilings(), 0)
        on = schedule(problem.links(), limits, self.iterations, run.stop)
        return Answer((within_total(np, problem, limits * on),))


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

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return Answer((within_total(np, problem, problem.caps()).copy(),))


@dataclass(frozen=True, kw_only=True)
class BestLink(_Baseline):
    """The one link that earns most alone, at its selfish power."""

    name: ClassVar[str] = "best-link"

    def __call__(self, problem: Problem, run: Run) -> Answer:
        links, caps = problem.links(), problem.caps()
        earned = links.weights * np.log1p(links.own * caps / (1 + links.self_interference * caps))
        if isinstance(problem.goal, Efficiency):
            earned /= np.maximum(links.mu * caps + problem.goal.fixed_draw(problem), 1e-300)
        return Answer((np.where(np.arange(problem.users) == earned.argmax(-1)[:, None], caps, 0),))


@dataclass(frozen=True, kw_only=True)
class OnOff(_Baseline):
    """Each link off or at its selfish power: all patterns up to 16 links, single changes beyond.

    Patterns are scaled into `p_total`, and those that meet the floors come first.
    """

    name: ClassVar[str] = "on-off"

    def seconds(self, problem: Problem) -> float:
        patterns = 2**problem.users if problem.users <= _EXHAUSTIVE else problem.users
        return 2e-9 * problem.entries * patterns

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.power.kernels.running import sides_unless_plain
        from bitjoule.power.methods.baselines.on_off import on_off

        options = sides_unless_plain(problem), problem.users <= _EXHAUSTIVE
        answer = _run(on_off, problem, run, *options, start=problem.caps())
        return answer._replace(history=None)


BASELINES = (SCA, WMMSE, FPLinQ, OnOff, Selfish, BestLink, FullPower)


def baselines_for(problem: Problem) -> list[Method]:
    """Every baseline that handles this problem, at its defaults."""
    return [kind() for kind in BASELINES if problem.demands() <= kind.honours]
