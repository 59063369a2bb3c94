"""Where to climb from next.

Local optima differ in which users are served, and in which of them gets the strongest mode of
the surface. So starts vary both: first afresh, then mostly by changing the best point so far.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, uniform
from bitjoule.compiled.jit import Kernel, inline, inner
from bitjoule.compiled.lbfgs import POINT, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import form_channel
from bitjoule.ris.methods.dual import reduced
from bitjoule.ris.methods.dual.level import spent_power, tau_for
from bitjoule.ris.methods.dual.model import ALONE, CAP, WEIGHT, Model, Parts, served_rows

FRESH_STARTS = 6


class Plan(NamedTuple):
    starts: int
    steps: int
    tol: float
    seed: int
    elements: int
    most_slots: int  # a cap on those served
    streams: int  # how many slots the antennas can keep apart
    user_streams: int  # D
    carriers: int


class Search(NamedTuple):
    pool: Array  # the best points so far, best first; and a spare row
    values: Array
    promise: Array  # each slot's weighted rate if the surface served it alone
    needy: Array  # the slots that must be served
    reach: Array  # each row's SNR if all its paths added up
    seen: Array  # hashes of the sets of slots tried
    tried: Array  # (1,): their number
    random: Array
    trace: Control  # a history by starts, for where a climb's values are none that could be had


@inner
def _pick(search: Search, u: Array, served: bool, sign: float, chance: float) -> int:
    """The most (sign 1) or least (−1) promising user among those served or not; −1 if none."""
    chosen, best = -1, -math.inf
    for k in range(len(search.promise)):
        if search.promise[k] > 0 and (u[k] != 0) == served:
            key = sign * math.log(search.promise[k]) + chance * math.log(uniform(search.random))
            if key > best:
                chosen, best = k, key
    return chosen


@inner
def _is_new(search: Search, u: Array) -> bool:
    """Whether this set of users is untried. From now on it is not."""
    code, count = 0, search.tried[0]
    for k in range(len(search.promise)):
        code = code * 1_000_003 + (u[k] != 0)
    for i in range(count):
        if search.seen[i] == code:
            return False
    search.seen[count] = code
    search.tried[0] = min(count + 1, len(search.seen) - 1)
    return True


@inline
def _choose_afresh(search: Search, plan: Plan, u: Array, number: int) -> None:
    streams = plan.streams
    if number < 5:
        size = (streams, 2 * streams, (streams + 1) // 2, 1, (3 * streams + 1) // 4)[number]
    else:
        size = min(streams, 1 + int(2 * streams * uniform(search.random)))
    # The most promising set is worth several tries, as long as there are phases to vary.
    again = number >= 5 and plan.elements > 0 and uniform(search.random) < 0.6
    for attempt in range(5):
        for k in range(len(search.promise)):
            u[k] = 0
        for _ in range(min(size, plan.most_slots)):
            k = _pick(search, u, False, 1.0, 0.2 * attempt * attempt)
            if k >= 0:
                u[k] = 1
        if _is_new(search, u) or (again and size == streams):
            return


@inline
def _keep_strong(search: Search, best: Array, u: Array) -> int:
    """Serve the users to whom the best point gives a fair share. Returns their number."""
    largest, count = 0.0, 0
    for k in range(len(search.promise)):
        largest = max(largest, abs(best[k]))
    for k in range(len(search.promise)):
        u[k] = abs(best[k]) > 0.25 * largest
        count += int(u[k])
    return count


@inline
def _change_users(search: Search, plan: Plan, best: Array, u: Array) -> bool:
    """Add, drop or swap a user of the best point. False if that finds no untried set."""
    count = _keep_strong(search, best, u)
    _is_new(search, u)
    if count > 1 and plan.elements and uniform(search.random) < 0.4:
        return False
    for attempt in range(8):
        move, chance = uniform(search.random), 0.2 + 0.1 * attempt
        added = _pick(search, u, False, 1.0, chance) if move < 0.75 else -1
        if (move > 0.25 or added < 0 or count >= plan.streams) and (added >= 0 or count > 1):
            u[_pick(search, u, True, -1.0, chance)] = 0
        if added >= 0:
            u[added] = 1
        if _is_new(search, u):
            return True
        _keep_strong(search, best, u)
    return False


@inner
def _weigh(model: Model, search: Search, plan: Plan, u: Array) -> int:
    """Turn the choice of slots into first amplitudes. Returns how many are served."""
    count, crowded = 0, len(search.promise) > plan.streams
    for slot in range(len(search.promise)):
        if search.needy[slot]:
            u[slot] = 0.3 if crowded and not u[slot] else 1.0
        else:
            u[slot] *= math.sqrt(math.sqrt(model.users[WEIGHT, slot // plan.user_streams]))
        count += u[slot] != 0
    return count


def proposing(parts: Parts) -> Kernel:
    """Build the function that puts start number `number` in POINT."""
    elements, (_, climb, reset, streams) = parts.elements, reduced.build(parts)
    gather, seed, has_vectors = streams.gather, streams.seed, streams.seed is not None

    @inline
    def seed_streams(model: Model, rows: Array, search: Search) -> None:
        if has_vectors:
            gather(model, rows)
            elements.forward(model, rows)
            form_channel(model.paths, served_rows(model), model.streams.channel)
            seed(model, rows, search.random, search.needy)  # type: ignore[misc]

    @inline
    def favour_one(
        model: Model, lbfgs: LbfgsState, control: Control, search: Search, chance: float
    ) -> None:
        """Turn the surface toward one served user, loosely, so that it gets the strongest mode."""
        rows, slots = lbfgs.rows, len(search.promise)
        u, kept = rows[POINT, model.first_slot :], search.pool[-1, model.first_slot :]
        lead = _pick(search, u, True, 1.0, chance)
        for slot in range(slots):
            kept[slot], u[slot] = u[slot], slot == lead
        seed_streams(model, rows, search)
        model.numbers[ALONE] = 1
        climb(model, lbfgs, control, search.needy, np.int64(3), 1e-2, np.int64(0))
        model.numbers[ALONE] = 0
        for slot in range(slots):
            u[slot] = kept[slot]
        elements.shake(model, rows, search.random, 1.0)

    @inner
    def propose(
        model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan, number: int
    ) -> None:
        rows, first, cap = lbfgs.rows, model.first_slot, model.numbers[CAP]
        u, turned = rows[POINT, first:], True
        copy_row(rows, POINT, search.pool, 0)
        reset(model, rows)
        spent = spent_power(cap, rows[POINT, -1])[0]
        if number < FRESH_STARTS or uniform(search.random) < 0.35:
            _choose_afresh(search, plan, u, number)
            elements.shake(model, rows, search.random, math.pi)
            if cap and number:  # other users are best served with another power
                spent *= math.exp(4 * uniform(search.random) - 2)
        else:
            turned = not _change_users(search, plan, search.pool[0, first:], u)
            elements.shake(model, rows, search.random, 2.6 if turned else 0.5)
        rows[POINT, -1] = tau_for(cap, spent)
        shared = _weigh(model, search, plan, u) > 1
        if turned and plan.elements and shared and (number == 0 or uniform(search.random) < 0.5):
            favour_one(model, lbfgs, control, search, 0.3 if number else 0.0)
        seed_streams(model, rows, search)

    return propose
