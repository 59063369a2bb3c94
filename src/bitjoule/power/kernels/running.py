"""Handing a chunk of samples to a kernel."""

from collections.abc import Callable

import numpy as np

from bitjoule.compiled.control import Control, new_control
from bitjoule.core.method import Answer, Run, Status
from bitjoule.fields import Array
from bitjoule.power.kernels.network import Network, Samples, new_network
from bitjoule.power.problem import Problem

_HISTORY = 2000


def _own_copy(array: Array) -> Array:
    """Always of one Numba type, so that a kernel is compiled once."""
    return np.array(array, float, order="C")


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
        gains=_own_copy(problem.stacked("gains")),
        noise=_own_copy(problem.stacked("noise")),
        p_max=_own_copy(problem.stacked("p_max")),
        mu=_own_copy(problem.stacked("mu")),
        p_circuit=_own_copy(problem.stacked("p_circuit")),
        weights=_own_copy(problem.stacked("weights") * problem.stacked("bandwidth")[:, None]),
        power=power,
        bound=np.empty(count),
        converged=np.empty(count, bool),
    )
    control = new_control(run.stop, count, _HISTORY if run.history else 0)
    call(new_network(size, problem.goal.name, tol), control, samples)
    status = np.where(samples.converged, int(Status.CONVERGED), int(Status.BUDGET))
    return Answer((power,), status, samples.bound, control.history)
