"""The search of the default method: many short climbs, of which only the best go on."""

import functools
import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import Kernel, entry, inline, inner
from bitjoule.compiled.lbfgs import POINT, LbfgsState, forget
from bitjoule.compiled.references import by_reference
from bitjoule.compiled.vectors import copy_row
from bitjoule.core.method import Status
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import pack
from bitjoule.ris.methods.dual import elements, streams, utilities
from bitjoule.ris.methods.dual.level import tau_for
from bitjoule.ris.methods.dual.model import CAP, POWER_STEP, RATIO, WEIGHT, Model
from bitjoule.ris.methods.dual.reduced import merit, reset
from bitjoule.ris.methods.dual.starts import (
    FINALISTS,
    FRESH_STARTS,
    Plan,
    Search,
    drop_one,
    propose,
)
from bitjoule.ris.methods.dual.stopping import SAME, starts_due
from bitjoule.ris.model import Links

WAITING = -1  # beside the codes of Status
_CONVERGED, _BUDGET = int(Status.CONVERGED), int(Status.BUDGET)
# Above this received SNR, the rounding of single precision would look like extra streams.
_SINGLE_PRECISION_SNR = 1e9
_CAP, _LEAST_START = range(2)
_FIRST_POWER_STEP = 0.1  # any bolder, and users die before the surface turns to them


class Samples(NamedTuple):
    """What goes in and out, beside the links."""

    levels: Array  # (1 or S, 2): the cap, and the least power to start with
    needy: Array  # (1 or S, K): the users that must be served
    room: Array  # (1 or S,): the strong streams that floors leave room for; 0 if they cannot hold
    points: Array  # (S, size); on entry a start, if any u is not zero
    ratios: Array  # (S,): from the streams' numbers to their amplitudes
    status: Array  # (S,); only those that are WAITING are solved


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
def _rate_slots(model: Model, search: Search, plan: Plan, samples: Samples, s: int) -> float:
    """Each slot's promise. Returns the highest SNR that a user who counts could get."""
    users, peak = model.users.shape[1], 0.0
    each = len(search.reach) // (users * plan.carriers)  # rows of a user on a carrier
    heaviest = 0.0
    for k in range(users):
        heaviest = max(heaviest, model.users[WEIGHT, k])
    for k in range(users):
        reach, needy = 0.0, row_of(samples.needy, s)[k]
        for first in range(k * each, len(search.reach), users * each):
            for row in range(first, first + each):
                reach += search.reach[row] / plan.carriers
        weight = max(model.users[WEIGHT, k], (1e-3 * heaviest + 1e-200) * needy)
        peak = max(peak, reach if weight > 0 else 0.0)
        for stream in range(plan.user_streams):
            slot, fading = k * plan.user_streams + stream, 1 + 20 * stream * stream
            search.promise[slot] = weight * math.log1p(
                reach / (plan.streams * plan.carriers * fading)
            )
            search.claim[slot] = search.log_promise[slot] = math.log(search.promise[slot])
            model.needy[slot] = needy and stream == 0
    return peak


@inline
def _resume(model: Model, search: Search, rows: Array, samples: Samples, s: int) -> bool:
    """Put the caller's start in POINT, if there is one that serves anybody."""
    for i in range(rows.shape[1]):
        rows[POINT, i] = samples.points[s, i]
    served = False
    for slot in range(len(search.promise)):
        at = model.first_slot + slot
        rows[POINT, at] = rows[POINT, at] if search.promise[slot] > 0 else 0.0
        served |= rows[POINT, at] != 0
    if served:  # each step of a track must try other changes than the step before
        search.random[0] += np.uint64(search.promise[0] * 1e3)
        for n in range(model.first_slot):
            search.random[0] += np.uint64(abs(samples.points[s, n]) * 1e6)
    return served


@inline
def _within(plan: Plan, room: int) -> Plan:
    """Fewer strong streams make fewer sets to try, and hopeless floors need only one start."""
    streams = min(max(room, 1), plan.streams)
    starts = max(plan.starts * streams // plan.streams, min(plan.starts, 3 * plan.most_slots))
    return Plan(
        starts if room else 1,
        plan.thoroughness,
        plan.steps,
        plan.tol,
        plan.seed,
        plan.elements,
        plan.most_slots,
        streams,
        plan.user_streams,
        plan.carriers,
        plan.exchanges,
    )


@inline
def _load(
    model: Model, search: Search, plan: Plan, links: Links, samples: Samples, s: int
) -> float:
    """Set up sample s, and give its peak SNR."""
    pack(model.paths, links, s, search.reach)
    for k in range(model.users.shape[1]):
        model.users[WEIGHT, k] = row_of(links.weights, s)[k]
    peak, levels = _rate_slots(model, search, plan, samples, s), row_of(samples.levels, s)
    model.numbers[CAP], model.numbers[POWER_STEP] = levels[_CAP], _FIRST_POWER_STEP
    elements.load(model.elements, s)
    if len(model.floors):
        utilities.load(model.floors, s, peak)
    streams.load(model.streams, s)
    for i in range(search.pool.shape[1]):
        search.pool[0, i] = 0
    for i in range(FINALISTS):
        search.values[i] = -math.inf
    spent = max(utilities.load(model.utility, s, peak), levels[_LEAST_START])
    search.pool[0, -1] = tau_for(levels[_CAP], spent)
    search.tried[0], search.random[0] = 0, plan.seed
    return peak


@functools.cache
def racing(stage: ModuleType) -> Kernel:
    """Build the search. `stage` is one of the `stages`, whose state is `extra`."""
    refine, finish, uncertainty = stage.refine, stage.finish, stage.uncertainty

    @inner
    def thin_out(
        model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan, extra: Any
    ) -> bool:
        """Drop slots from the best point for as long as that pays. Returns whether it did."""
        before, lead = search.values[0], math.inf
        while plan.starts > FRESH_STARTS and lead > SAME and drop_one(model, lbfgs, search):
            value = refine(model, lbfgs, control, search, plan, extra)
            lead = value - search.values[0]
            _admit(search, lbfgs.rows, value)
        return search.values[0] > before + SAME

    @inline
    def explore(
        model: Model,
        lbfgs: LbfgsState,
        control: Control,
        search: Search,
        plan: Plan,
        extra: Any,
        resumed: bool,
    ) -> None:
        """Fill the pool from as many starts as the sample seems to need."""
        agreeing, best = 0, search.pool[0, model.first_slot :]
        thinned = -math.inf  # the value of the last point that had no slot to spare
        for number in range(plan.starts):
            anew = False
            if number or not resumed:
                follows = resumed and search.values[0] > -math.inf
                anew = propose(model, lbfgs, search, plan, number + FRESH_STARTS * follows)
            else:
                reset(model, lbfgs.rows)
            model.numbers[POWER_STEP] = _FIRST_POWER_STEP
            value = refine(model, lbfgs, control, search, plan, extra)
            lead = value - search.values[0]
            agreeing = 0 if lead > SAME else agreeing + (anew and lead > -SAME)
            _admit(search, lbfgs.rows, value)
            record(search.trace, math.exp(search.values[0]))
            if number + 1 == FRESH_STARTS:  # so that the changes begin from a lean set
                agreeing *= not thin_out(model, lbfgs, control, search, plan, extra)
                thinned = search.values[0]
            if number + 1 >= starts_due(search, plan, best, agreeing) or stopped(control):
                break
        if search.values[0] > thinned + SAME:
            thin_out(model, lbfgs, control, search, plan, extra)

    @inline
    def conclude(
        model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan, extra: Any
    ) -> bool:
        """Take the close finalists further, and the winner to the end, in POINT."""
        winner, best, least = 0, -math.inf, search.values[0] - uncertainty(model)
        for place in range(FINALISTS):
            if plan.starts > FINALISTS and min(search.values[1], search.values[place]) > least:
                copy_row(lbfgs.rows, POINT, search.pool, place)
                value, _ = finish(model, lbfgs, control, search, plan, extra, max(plan.tol, 1e-4))
                copy_row(search.pool, place, lbfgs.rows, POINT)
                if value > best:
                    winner, best = place, value
        copy_row(lbfgs.rows, POINT, search.pool, winner)
        value, converged = finish(model, lbfgs, control, search, plan, extra, plan.tol)
        record(search.trace, math.exp(value))
        return converged

    def race(
        given: Model,
        lbfgs: LbfgsState,
        control: Control,
        search: Search,
        plan: Plan,
        links: Links,
        samples: Samples,
        extra: Any,
    ) -> int:
        """Returns the number of samples that it left for double precision."""
        model, rows, left = by_reference(given), lbfgs.rows, 0
        for s in range(len(samples.status)):
            if samples.status[s] != WAITING or stopped(control):
                continue
            peak, converged = _load(model, search, plan, links, samples, s), True
            if peak / plan.carriers > _SINGLE_PRECISION_SNR and rows.itemsize == 4:
                left += 1
                continue
            forget(lbfgs)
            begin(control, s)
            begin(search.trace, s)
            resumed = _resume(model, search, rows, samples, s)
            if peak > 0:
                explore(
                    model,
                    lbfgs,
                    control,
                    search,
                    _within(plan, row_of(samples.room, s)),
                    extra,
                    resumed,
                )
            if search.values[0] > -math.inf:
                converged = conclude(model, lbfgs, control, search, plan, extra)
                streams.gather(model.streams, rows)
                merit(model, rows)
                samples.ratios[s] = model.numbers[RATIO]
                for i in range(rows.shape[1]):
                    samples.points[s, i] = rows[POINT, i]
            samples.status[s] = _CONVERGED if converged else _BUDGET
        return left

    return entry(race)
