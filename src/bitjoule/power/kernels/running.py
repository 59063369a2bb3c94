"""Handing a chunk of samples to a kernel."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bitjoule.compiled.control import Control, new_control
from bitjoule.core.method import Answer, Run, Status
from bitjoule.fields import Array
from bitjoule.power.kernels.network import OUT_OF_REACH, Network, Samples, new_network
from bitjoule.power.kernels.poles import settle_near_poles
from bitjoule.power.kernels.sides import Sides, new_sides
from bitjoule.power.linear_floors import LinearFloors, linear_floors
from bitjoule.power.methods.objectives import is_plain
from bitjoule.power.problem import Problem

_HISTORY = 2000


def _own_copy(array: ArrayLike) -> Array:
    """Always of one Numba type, so that a kernel is compiled once."""
    return np.array(array, float, order="C")


def sides_of(problem: Problem) -> Sides:
    leaked = np.zeros((1, problem.users))
    if problem.self_interference is not None:
        leaked = problem.stacked("self_interference") / problem.stacked("noise")
    return new_sides(
        self_interference=_own_copy(leaked),
        floors=LinearFloors(*map(_own_copy, linear_floors(problem))),
        p_total=_own_copy([math.inf] if problem.p_total is None else problem.stacked("p_total")),
        rate_scale=_own_copy(problem.rate_scale()[:, 0]),
    )


def sides_unless_plain(problem: Problem) -> Sides | None:
    """A kernel that is given None is compiled without all that it would do for side conditions."""
    return None if is_plain(problem) else sides_of(problem)


def _effective_gains(problem: Problem) -> Array:
    gains = problem.stacked("gains")
    if problem.snr_gap is None:
        return gains
    return gains / np.where(np.eye(problem.users), problem.stacked("snr_gap")[..., None], 1)


def run_kernel(
    problem: Problem,
    run: Run,
    tol: float,
    call: Callable[[Network, Control, Samples], None],
    start: Array | None = None,
) -> Answer:
    count, size = len(problem), problem.users
    power = np.empty((count, size)) if start is None else _own_copy(start)
    samples = Samples(
        gains=_own_copy(_effective_gains(problem)),
        noise=_own_copy(problem.stacked("noise")),
        p_max=_own_copy(problem.stacked("p_max")),
        mu=_own_copy(problem.stacked("mu")),
        p_circuit=_own_copy(problem.stacked("p_circuit")),
        weights=_own_copy(problem.stacked("weights") * problem.rate_scale()),
        power=power,
        bound=np.empty(count),
        converged=np.empty(count, bool),
        drift=np.zeros(count),
    )
    control = new_control(run.stop, count, _HISTORY if run.history else 0)
    call(new_network(size, problem.goal.name, tol), control, samples)
    if problem.floors and not run.stop[0]:
        settle_near_poles(problem, samples, tol)
    status = np.where(samples.converged, int(Status.CONVERGED), int(Status.BUDGET))
    status[samples.bound == OUT_OF_REACH] = Status.INFEASIBLE
    return Answer((power,), status, samples.bound, control.history)
