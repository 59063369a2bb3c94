"""Running the default method's kernels on a chunk of samples."""

import functools
import threading
from typing import Any

import numpy as np

from bitjoule.compiled.control import new_control
from bitjoule.compiled.lbfgs import Climber, new_climber
from bitjoule.compiled.simd import padded
from bitjoule.core.method import Answer, Run
from bitjoule.fields import Array
from bitjoule.ris.kernels.precoding import precoder_for
from bitjoule.ris.kernels.surface import IDEAL, new_surface
from bitjoule.ris.kernels.uplink import new_uplink
from bitjoule.ris.methods.dual import discrete
from bitjoule.ris.methods.dual.annealing import States, new_states
from bitjoule.ris.methods.dual.race import FINALISTS, Samples, race
from bitjoule.ris.methods.dual.reduced import Model
from bitjoule.ris.methods.dual.starts import Plan, Search
from bitjoule.ris.objectives.energy_efficiency import EnergyEfficiency, fixed_draw
from bitjoule.ris.problem import Problem

_NO_COST = np.array([[0.0, 1.0]])


def loss_law(problem: Problem) -> Array:
    if problem.min_amplitude is None:
        return IDEAL
    return np.array([problem.min_amplitude, problem.steepness, problem.phase_offset])


def costs(problem: Problem) -> Array:
    """(1 or S, 2): the watts that full power draws, and the fixed watts."""
    if not isinstance(problem.goal, EnergyEfficiency):
        return _NO_COST
    amplifier = problem.stacked("mu") * problem.stacked("power")
    return np.stack(np.broadcast_arrays(amplifier, fixed_draw(problem)), -1)


def states_of(problem: Problem) -> States | None:
    levels = problem.levels()
    if levels is None or not problem.elements:
        return None
    return new_states(levels, problem.coefficients(levels), problem.elements)


def _workspace(
    users: int, elements: int, antennas: int, paths: int, starts: int, dtype: Any
) -> tuple[Model, Climber, Search]:
    surface, size = (
        new_surface(users, elements, antennas, paths, dtype),
        padded(elements) + padded(users + 1),
    )
    return (
        Model(
            surface,
            new_uplink(users, antennas),
            np.zeros(users),
            np.zeros(2),
            np.zeros(users + 1, np.int64),
            np.zeros(2),
        ),
        new_climber(size, dtype),
        Search(
            np.zeros((FINALISTS + 1, size), dtype),
            np.zeros(FINALISTS),
            np.zeros(users),
            np.zeros(2 * starts + 2, np.int64),
            np.zeros(1, np.uint64),
        ),
    )


@functools.lru_cache(maxsize=16)
def _kept_workspace(thread: int, *sizes: Any) -> tuple[Model, Climber, Search]:
    """Allocating would be a good part of a small solve, so each thread keeps its own."""
    return _workspace(*sizes)


def search(
    problem: Problem, run: Run, starts: int, steps: int, tol: float, most_users: int
) -> Answer:
    """The best design for the channels as they are given, serving at most `most_users`."""
    count, users, elements, antennas = (
        len(problem),
        problem.users,
        problem.elements,
        problem.antennas,
    )
    links, states, root = (
        problem.links(),
        states_of(problem),
        np.sqrt(problem.stacked("power"))[:, None],
    )
    if run.start is None:
        phases, amplitudes = np.zeros((count, elements)), np.zeros((count, users))
    else:  # the downlink's powers are close enough to the uplink's
        phases = np.mod(run.start[1], 2 * np.pi, order="C")
        amplitudes = np.divide(np.hypot.reduce(abs(run.start[0]), 1), root + 1e-150, order="C")
    samples = Samples(
        costs(problem), phases, amplitudes, np.zeros(count, np.int8), np.zeros(count, bool)
    )
    plan = Plan(starts, steps, tol, run.seed, elements, most_users, min(most_users, antennas))
    history = new_control(run.stop, count, (163 * starts + 4 * steps) * run.history)
    control = history if states is None else new_control(run.stop, count, 0)
    for dtype in (np.float32, np.float64):  # the first pass leaves out samples of very high SNR
        sizes = users, elements, antennas, links.incident.shape[1], starts, dtype
        small = problem.entries < 10**5
        model, climber, state = (
            _kept_workspace(threading.get_ident(), *sizes) if small else _workspace(*sizes)
        )
        model.surface.loss[:] = loss_law(problem)
        work = model, climber, control, state, plan, links
        if states is None:
            left = race(*work, samples, None)
        else:
            if run.start is None:  # the continuous optimum is only a start, so it finishes nothing
                race(*work, samples._replace(done=samples.done.copy()), None)
            left = discrete.race(*work, samples, discrete.Discrete(states, history))
        if not left:
            break
    phases = problem.snap(phases)
    precoder = precoder_for(problem, links, phases, amplitudes, model.uplink)
    precoder *= root[..., None]
    return Answer((precoder, phases), samples.status, history=history.history)
