"""Handing a chunk of samples to a kernel."""

from collections.abc import Callable

import numpy as np

from bitjoule.compiled.control import Control, new_control
from bitjoule.core.method import Answer, Run, Status
from bitjoule.fields import Array
from bitjoule.power.kernels.network import Network, Samples, new_network
from bitjoule.power.problem import Problem

_HISTORY = 2000


def run_kernel(
    problem: Problem,
    run: Run,
    tol: float,
    call: Callable[[Network, Control, Samples], None],
    start: Array | None = None,
) -> Answer:
    count, size = len(problem), problem.users
    given = [problem.stacked(name) for name in ("noise", "p_max", "mu", "p_circuit")]
    given.append(problem.stacked("weights") * problem.stacked("bandwidth")[:, None])
    fields = np.empty((5, max(map(len, given)), size))
    for row, array in zip(fields, given, strict=True):
        row[:] = array
    power = np.empty((count, size)) if start is None else np.array(start, float, order="C")
    samples = Samples(
        np.array(problem.stacked("gains"), order="C"),
        fields,
        power,
        np.empty(count),
        np.empty(count, bool),
    )
    control = new_control(run.stop, count, _HISTORY * run.history)
    call(new_network(size, problem.objective, tol), control, samples)
    status = np.where(samples.converged, int(Status.CONVERGED), int(Status.BUDGET))
    return Answer((power,), status, samples.bound, control.history)
