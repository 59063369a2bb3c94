"""Where to climb from next.

Local optima differ in which users are served, and in which of them gets the strongest mode of
the surface. So starts vary both: first afresh, then mostly by changing the best point so far.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, Climber
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.reduced import Model, climb, first_user, spent_power, tau_for

FRESH_STARTS = 6


class Plan(NamedTuple):
    starts: int
    steps: int
    tol: float
    seed: int
    elements: int
    most_users: int  # a cap on the users served
    streams: int  # how many users the antennas can keep apart


class Search(NamedTuple):
    pool: Array  # the best points so far, best first
    values: Array
    promise: Array  # (K,): a user's weighted rate if the surface served it alone
    seen: Array  # hashes of the user sets tried; the last entry counts them
    random: Array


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
    code, count = 0, search.seen[-1]
    for k in range(len(search.promise)):
        code = code * 1_000_003 + (u[k] != 0)
    for i in range(count):
        if search.seen[i] == code:
            return False
    search.seen[count] = code
    search.seen[-1] = min(count + 1, len(search.seen) - 2)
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
        for _ in range(min(size, plan.most_users)):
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


@inline
def _shake(search: Search, plan: Plan, rows: Array, reach: float) -> None:
    for n in range(plan.elements):
        rows[POINT, n] += reach * (2 * uniform(search.random) - 1)


@inline
def _favour_one(
    model: Model, climber: Climber, control: Control, search: Search, plan: Plan, chance: float
) -> None:
    """Turn the surface toward one served user, loosely, so that it gets the strongest mode."""
    first, users = first_user(model), len(search.promise)
    u, kept = climber.rows[POINT, first:], search.pool[-1, first:]
    lead = _pick(search, u, True, 1.0, chance)
    for k in range(users):
        kept[k], u[k] = u[k], k == lead
    climb(model, climber, control, int(plan.elements > 0) + 2, 1e-2)
    for k in range(users):
        u[k] = kept[k]
    _shake(search, plan, climber.rows, 1.0)


@inner
def propose(
    model: Model, climber: Climber, control: Control, search: Search, plan: Plan, number: int
) -> None:
    """Put start number `number` in POINT."""
    rows, first = climber.rows, first_user(model)
    u, new_phases = rows[POINT, first:], True
    copy_row(rows, POINT, search.pool, 0)
    spent = spent_power(model.cost, rows[POINT, -1])[0]
    rows[POINT, -1] = tau_for(spent)
    if number < FRESH_STARTS or uniform(search.random) < 0.35:
        _choose_afresh(search, plan, u, number)
        _shake(search, plan, rows, math.pi)
        if model.cost[0] > 0 and number:  # other users are best served with another power
            rows[POINT, -1] = tau_for(spent * math.exp(4 * uniform(search.random) - 2))
    else:
        new_phases = not _change_users(search, plan, search.pool[0, first:], u)
        _shake(search, plan, rows, 2.6 if new_phases else 0.5)
    count = 0
    for k in range(len(search.promise)):
        count += u[k] != 0
        u[k] *= math.sqrt(math.sqrt(model.weights[k]))
    if new_phases and plan.elements and count > 1 and (number == 0 or uniform(search.random) < 0.5):
        _favour_one(model, climber, control, search, plan, 0.3 if number else 0.0)
