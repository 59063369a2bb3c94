"""Running the default method's kernels on a chunk of samples."""

import functools
import threading
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.control import new_control
from bitjoule.compiled.lbfgs import LbfgsState, new_lbfgs
from bitjoule.compiled.simd import padded
from bitjoule.core.method import Answer, Run
from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.design import Design
from bitjoule.ris.kernels.paths import Paths, new_paths
from bitjoule.ris.methods.dual import downlink
from bitjoule.ris.methods.dual.assembly import Layout, new_model, parts_of, stages_of
from bitjoule.ris.methods.dual.effort import (
    AMPLE_ROOM,
    Effort,
    races,
    room_for_streams,
    shares_out_carriers,
)
from bitjoule.ris.methods.dual.model import Parts
from bitjoule.ris.methods.dual.race import WAITING, Samples, racing
from bitjoule.ris.methods.dual.stages import REFINING_STEPS, ROUGH_STEPS
from bitjoule.ris.methods.dual.starts import FINALISTS, Plan, Search
from bitjoule.ris.methods.dual.subsets import better
from bitjoule.ris.model import Links, Shape
from bitjoule.ris.problem import Problem

_WORTH_KEEPING = 10**5  # entries; allocating would be a good part of a solve up to this size
_START_STEPS = ROUGH_STEPS + REFINING_STEPS
_SEEDS_APART = 1_000_003  # so that a user's next seed repeats no race
_FULL_POWER = np.zeros((1, 2))


class _Workspace(NamedTuple):
    paths: Paths
    streams: Any
    lbfgs: LbfgsState
    search: tuple[Array, ...]


def _workspace(
    thread: int,
    parts: Parts,
    shape: Shape,
    incident: tuple[int, ...],
    ends: tuple[int, int],
    starts: int,
    dtype: Any,
) -> _Workspace:
    (paths, elements, _), (vectors, size), slots = incident, ends, shape.users * shape.streams
    search = (
        np.zeros((FINALISTS + 1, size), dtype),
        np.zeros(FINALISTS),
        *np.zeros((3, slots)),
        np.zeros(shape.rows),
        np.zeros(2 * starts + 1, np.int64),
        np.zeros(1, np.int64),
    )
    return _Workspace(
        new_paths(shape.rows, padded(elements), shape.antennas, paths, dtype),
        parts.streams.new(shape, vectors),
        new_lbfgs(size, dtype),
        search,
    )


_kept_workspace = functools.lru_cache(maxsize=16)(_workspace)


def _levels(problem: Problem, parts: Parts) -> Array:
    if problem.goal.spends_all:
        return _FULL_POWER
    surface = 0 if problem.surface_power is None else problem.surface_power
    surface = surface / np.maximum(problem.unit_power(), 1e-300)
    cap = parts.utility.charges(problem) * (problem.headroom() + surface)
    return np.stack(np.broadcast_arrays(cap, surface), 1)


def _needs(problem: Problem) -> tuple[Array, Array]:
    """The users that must be served, and `Samples.room`."""
    if problem.picks_users():
        return np.zeros((1, problem.users), bool), AMPLE_ROOM
    floors = least_rates(np, problem)
    needy = (floors > 0) | (problem.goal.serves_all & (problem.stacked("weights") > 0))
    return needy, room_for_streams(problem)


def _links(problem: Problem, parts: Parts) -> Links:
    links = problem.links()
    if parts.budgets:  # an antenna that may send nothing is as good as gone
        live = problem.live_antennas(np)[:, None]
        links = links._replace(incident=links.incident * live[:, None], direct=links.direct * live)
    return parts.elements.laid_out(problem, links)


def search(problem: Problem, run: Run, effort: Effort, most_slots: int = 0) -> Answer:
    """The best design for the channels as they are given, serving any `most_slots` at most."""
    count, shape, parts = len(problem), problem.shape, parts_of(problem)
    starts, _, steps, _ = effort
    most_slots = most_slots or problem.users * shape.streams
    layout = Layout.of(problem, parts)
    links = _links(problem, parts)
    levels = _levels(problem, parts)
    points = np.zeros((count, layout.size))
    if run.start is not None:
        downlink.locate(problem, layout, levels[:, 0], run.start, points)
    status = np.full(count, WAITING, np.int8)
    samples = Samples(levels, *_needs(problem), points, np.zeros(count), status)
    streams = min(most_slots, shape.antennas * shape.carriers)
    plan = Plan(
        *effort,
        run.seed,
        problem.elements,
        most_slots,
        streams,
        shape.streams,
        shape.carriers,
        shares_out_carriers(problem),
    )
    stages = stages_of(problem, run.start is not None)
    by_starts = parts.has_multipliers or problem.hardware.is_discrete
    length = starts + 1 if by_starts else _START_STEPS * starts + (FINALISTS + 1) * steps
    silent, history = (new_control(run.stop, count, each) for each in (0, length * run.history))
    allocate = _kept_workspace if problem.entries < _WORTH_KEEPING else _workspace
    sizes = parts, shape, links.incident.shape[1:], (layout.vectors.start, layout.size), starts

    def race(stage: ModuleType, dtype: Any, samples: Samples, final: bool) -> int:
        space = allocate(threading.get_ident(), *sizes, dtype)
        model = new_model(problem, parts, layout, space.paths, space.streams, space.lbfgs.rows)
        trace = history if by_starts and final else silent
        state = Search(*space.search, model.random, trace, silent)  # type: ignore[call-arg, arg-type]
        control = silent if by_starts else history
        return racing(stage)(
            model, space.lbfgs, control, state, plan, links, samples, stage.new(problem)
        )

    for dtype in (np.float32, np.float64):  # the first pass leaves out samples of very high SNR
        for stage in stages[:-1]:
            race(stage, dtype, samples._replace(status=status.copy()), final=False)
        if not race(stages[-1], dtype, samples, final=True):
            break
    design = downlink.design_of(
        problem, parts, layout, downlink.Found(points, samples.ratios, levels[:, 0])
    )
    steps_taken = history.history
    if run.history and parts.has_multipliers:
        steps_taken = _settled_history(design, steps_taken)
    return Answer(design.variables, status, history=steps_taken, design=design)


def best_of_races(problem: Problem, run: Run, effort: Effort) -> Answer:
    answer = search(problem, run, effort)
    for number in range(1, races(problem) if run.start is None else 1):
        if run.stop[0]:
            break
        again = run._replace(seed=run.seed ^ number * _SEEDS_APART, history=False)
        answer = better(problem, answer, search(problem, again, effort))
    return answer


def _settled_history(design: Design, merits: Array) -> Array:
    """A start's value is an estimate until its multipliers settle, so cap it at the answer's."""
    goal = design.problem.goal
    value = goal.value(design)[:, None]
    if goal.less_is_better:
        return np.c_[
            np.where(merits > 0, np.maximum(1 / np.maximum(merits, 1e-300), value), 0), value
        ]
    return np.c_[np.minimum(merits, value), value]
