"""The search of the default method: many short climbs, of which only the best go on."""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, row_of, stopped
from bitjoule.compiled.jit import Kernel, entry, inline, inner
from bitjoule.compiled.lbfgs import POINT, Climber
from bitjoule.compiled.vectors import copy_row
from bitjoule.core.method import Status
from bitjoule.fields import Array
from bitjoule.ris.kernels.surface import pack
from bitjoule.ris.methods.dual.reduced import (
    POWER_STEP,
    Model,
    climb,
    first_user,
    gather,
    set_amplitudes,
    tau_for,
)
from bitjoule.ris.methods.dual.starts import FRESH_STARTS, Plan, Search, propose
from bitjoule.ris.model import Links

FINALISTS = 3
_CONVERGED, _BUDGET = int(Status.CONVERGED), int(Status.BUDGET)
# Above this received SNR, the rounding of single precision would look like extra streams.
_SINGLE_PRECISION_SNR = 1e9


class Samples(NamedTuple):
    """What goes in and out, beside the links."""

    cost: Array  # (1 or S, 2)
    phases: Array  # (S, N); on entry a start, if the amplitudes are not all zero
    amplitudes: Array  # (S, K): the uplink's √power
    status: Array  # (S,)
    done: Array  # (S,): these samples are skipped


@inner
def _admit(search: Search, rows: Array, value: float) -> None:
    """Give POINT its rank in the pool. It replaces a point of the same value."""
    place = FINALISTS - 1
    for i in range(FINALISTS):
        if abs(search.values[i] - value) < 1e-4:
            place = i
    if value > search.values[place]:
        while place and value > search.values[place - 1]:
            copy_row(search.pool, place, search.pool, place - 1)
            search.values[place] = search.values[place - 1]
            place -= 1
        copy_row(search.pool, place, rows, POINT)
        search.values[place] = value


@inline
def _load(
    model: Model, search: Search, plan: Plan, links: Links, samples: Samples, s: int
) -> float:
    """Set up sample s. Returns the highest SNR that a user of any weight could get."""
    pack(
        model.surface,
        row_of(links.incident, s),
        row_of(links.reflected, s),
        row_of(links.direct, s),
        search.promise,
    )
    peak = 0.0
    for k in range(len(model.weights)):
        weight = model.weights[k] = row_of(links.weights, s)[k]
        peak = max(peak, search.promise[k] if weight > 0 else 0.0)
        search.promise[k] = weight * math.log1p(search.promise[k] / plan.streams)
    for i in range(2):
        model.cost[i] = row_of(samples.cost, s)[i]
    for i in range(search.pool.shape[1]):
        search.pool[0, i] = 0
    for i in range(FINALISTS):
        search.values[i] = -math.inf
    if model.cost[0] > 0 and peak > 0:  # near the efficient power of the strongest user alone
        ratio = model.cost[1] / model.cost[0]
        search.pool[0, -1] = tau_for(
            math.sqrt(2 * ratio / peak) + ratio / (1 + math.log1p(peak * ratio))
        )
    search.seen[-1] = 0
    search.random[0] = plan.seed
    return peak


@inline
def _resume(model: Model, search: Search, rows: Array, samples: Samples, s: int) -> bool:
    """Put the caller's start in POINT, if there is one that serves anybody."""
    spent, first = 0.0, first_user(model)
    copy_row(rows, POINT, search.pool, 0)
    for k in range(len(model.weights)):
        amplitude = rows[POINT, first + k] = (
            samples.amplitudes[s, k] if search.promise[k] > 0 else 0.0
        )
        spent += amplitude * amplitude
    for n in range(samples.phases.shape[1] if spent > 0 else 0):
        rows[POINT, n] = samples.phases[s, n]
        # Each step of a track must try other changes than the step before.
        search.random[0] += np.uint64(samples.phases[s, n] * 1e6)
    search.random[0] += np.uint64(search.promise[0] * 1e3) if spent > 0 else np.uint64(0)
    rows[POINT, -1] = tau_for(spent)
    return spent > 0


@inline
def _deliver(model: Model, rows: Array, samples: Samples, s: int) -> None:
    gather(model, rows)
    ratio, _ = set_amplitudes(model, rows)
    for k in range(len(model.weights)):
        samples.amplitudes[s, k] = ratio * abs(rows[POINT, first_user(model) + k])
    for n in range(samples.phases.shape[1]):
        samples.phases[s, n] = rows[POINT, n]


def racing(refine: Kernel, finish: Kernel) -> Kernel:
    """Build the search from its two later stages, which `extra` is passed to.

    `refine` takes a roughly climbed POINT and its value, and returns a value to rank it by.
    `finish` does the same for a finalist, to a tolerance, and also says whether it converged.
    """

    @inline
    def explore(
        model: Model,
        climber: Climber,
        control: Control,
        search: Search,
        plan: Plan,
        extra: Any,
        resumed: bool,
    ) -> None:
        """Fill the pool from the starts, until enough of them agree on its best."""
        agreeing = 0
        for number in range(plan.starts):
            if number or not resumed:
                follows = resumed and search.values[0] > -math.inf
                propose(model, climber, control, search, plan, number + FRESH_STARTS * follows)
            model.mode[POWER_STEP] = 0.1  # or users die before the surface turns to them
            value, _ = climb(model, climber, control, min(plan.steps, 60), 1e-2)
            model.mode[POWER_STEP] = 0.5
            value = refine(model, climber, control, search, plan, extra, value)
            lead = value - search.values[0]
            agreeing = 1 if lead > 1e-3 else agreeing + (lead > -1e-3)
            _admit(search, climber.rows, value)
            if agreeing >= max(5, min(0.3 * plan.starts, 2 + 0.4 * number)) or stopped(control):
                return

    @inline
    def conclude(
        model: Model, climber: Climber, control: Control, search: Search, plan: Plan, extra: Any
    ) -> bool:
        """Take the close finalists further, and the winner to the end, in POINT."""
        winner, best = 0, -math.inf
        for place in range(FINALISTS if plan.starts > FINALISTS else 0):
            if search.values[place] > search.values[0] - 0.02:
                copy_row(climber.rows, POINT, search.pool, place)
                value, _ = finish(model, climber, control, search, plan, extra, max(plan.tol, 1e-4))
                copy_row(search.pool, place, climber.rows, POINT)
                if value > best:
                    winner, best = place, value
        copy_row(climber.rows, POINT, search.pool, winner)
        return finish(model, climber, control, search, plan, extra, plan.tol)[1]

    def race(
        model: Model,
        climber: Climber,
        control: Control,
        search: Search,
        plan: Plan,
        links: Links,
        samples: Samples,
        extra: Any,
    ) -> int:
        """Returns the number of samples that it left for double precision."""
        left = 0
        for s in range(len(samples.status)):
            if samples.done[s] or stopped(control):
                continue
            peak, converged = _load(model, search, plan, links, samples, s), True
            if peak > _SINGLE_PRECISION_SNR and climber.rows.itemsize == 4:
                left += 1
                continue
            begin(control, s)
            resumed = _resume(model, search, climber.rows, samples, s)
            if peak > 0:
                explore(model, climber, control, search, plan, extra, resumed)
            for k in range(len(model.weights)):
                samples.amplitudes[s, k] = 0
            if search.values[0] > -math.inf:
                converged = conclude(model, climber, control, search, plan, extra)
                _deliver(model, climber.rows, samples, s)
            samples.status[s], samples.done[s] = _CONVERGED if converged else _BUDGET, True
        return left

    return entry(race)


@inline
def _refine(
    model: Model,
    climber: Climber,
    control: Control,
    search: Search,
    plan: Plan,
    _: None,
    value: float,
) -> float:
    if value < search.values[0] - 0.1:  # the rest of a climb rarely gains 10%
        return value
    return climb(model, climber, control, min(plan.steps, 100), 6e-4)[0]


@inline
def _finish(
    model: Model,
    climber: Climber,
    control: Control,
    search: Search,
    plan: Plan,
    _: None,
    tol: float,
) -> tuple[float, bool]:
    return climb(model, climber, control, plan.steps, tol)


race = racing(_refine, _finish)
