"""Where to climb from next.

Local optima differ in which users are served, and in which of them *leads*: gets the strongest mode
of the surface. So starts vary both: first afresh, then mostly by changing one of the best points so
far. The odds below were fitted on random problems, for the fewest missed optima in a given time.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import form_channel
from bitjoule.ris.methods.dual import elements, streams
from bitjoule.ris.methods.dual.level import spent_power, tau_for
from bitjoule.ris.methods.dual.model import ALONE, CAP, WEIGHT, Model, served_rows
from bitjoule.ris.methods.dual.reduced import climb, merit, reset

FRESH_STARTS = 3
FINALISTS = 3
SPARE = FINALISTS  # the row of the pool that is for scratch
_LED_STARTS = 4  # these all have a leader
_TIRING = 0.09  # what a user's log promise loses by leading, so that the others get their turn
_CLOSE = 0.04  # a finalist this near to the best may be changed in its place
_ODDS_OF_EXCHANGE = 0.7  # that a start only hands carriers from user to user
_SPARED_SHARE = 0.5  # of an equal share of the merit; a slot whose loss costs more is needed


class Plan(NamedTuple):
    starts: int  # at most
    thoroughness: float  # a factor on the starts that a sample seems to need; inf for all
    steps: int
    tol: float
    seed: int
    elements: int
    most_slots: int  # a cap on those served
    streams: int  # how many slots the antennas can keep apart
    user_streams: int  # D
    carriers: int
    exchanges: bool  # whether users take turns on the carriers


class Search(NamedTuple):
    pool: Array  # the best points so far, best first; and a spare row
    values: Array
    promise: Array  # each slot's weighted rate if the surface served it alone
    log_promise: Array
    claim: Array  # to lead
    reach: Array  # each row's SNR if all its paths added up
    seen: Array  # hashes of the sets of slots tried
    tried: Array  # (1,): their number
    random: Array
    trace: Control  # a history by starts, for where a climb's values are none that could be had
    silent: Control  # with no history, for climbs of another objective


@inner
def _pick(search: Search, u: Array, served: bool, sign: float, chance: float) -> int:
    """The most (sign 1) or least (−1) promising user among those served or not; −1 if none."""
    chosen, best = -1, -math.inf
    for k in range(len(search.promise)):
        if search.promise[k] > 0 and (u[k] != 0) == served:
            key = sign * search.log_promise[k] + chance * uniform(search.random)
            if key > best:
                chosen, best = k, key
    return chosen


@inline
def _next_leader(search: Search, u: Array) -> int:
    leader = -1
    for k in range(len(search.promise)):
        if u[k] != 0 and (leader < 0 or search.claim[k] > search.claim[leader]):
            leader = k
    search.claim[leader] -= _TIRING
    return leader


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
    size = most = plan.streams
    if number == 1 and len(search.promise) > most:
        size = 2 * most
    elif number:
        size = min(most, 1 + int(3 * most * uniform(search.random)))
    for attempt in range(5):
        for k in range(len(search.promise)):
            u[k] = 0
        for _ in range(min(size, plan.most_slots)):
            k = _pick(search, u, False, 1.0, 0.47 * attempt)
            if k >= 0:
                u[k] = 1
        # The most promising set is worth several tries, as long as there are phases to vary.
        if _is_new(search, u) or (size == most and plan.elements):
            return


@inline
def fair_share(search: Search, u: Array) -> float:
    """The amplitude above which a user counts as served."""
    largest = 0.0
    for k in range(len(search.promise)):
        largest = max(largest, abs(u[k]))
    return 0.25 * largest


@inline
def _keep_strong(search: Search, base: Array, u: Array) -> int:
    """Serve the users to whom a point gives a fair share. Returns their number."""
    least, count = fair_share(search, base), 0
    for k in range(len(search.promise)):
        u[k] = abs(base[k]) > least
        count += int(u[k])
    return count


@inline
def _add_user(search: Search, u: Array) -> bool:
    """Everybody gets a try at a spare antenna: who fits beside the others need not be strong."""
    for k in range(len(search.promise)):
        if u[k] == 0 and search.promise[k] > 0:
            u[k] = 1
            if _is_new(search, u):
                return True
            u[k] = 0
    return False


@inline
def _change_users(search: Search, plan: Plan, base: Array, u: Array) -> bool:
    """Add, drop or swap a user of a point, for a set that is untried. False if it keeps them."""
    count = _keep_strong(search, base, u)
    _is_new(search, u)
    spare, in_turn = count < plan.streams, plan.starts > FRESH_STARTS
    keeping = 0.16 if in_turn else 0.4
    if count == len(search.promise):  # with everybody served, another leader is the likely gain
        keeping = 0.85
    if count > 1 and plan.elements and uniform(search.random) < keeping:
        return False
    if spare and in_turn and _add_user(search, u):
        return True
    for attempt in range(8):
        chance = 0.2 * (1 + attempt)
        added = _pick(search, u, False, 1.0, chance) if uniform(search.random) < 0.85 else -1
        # A step of a track has too few starts to go through the users, so it adds one by chance.
        joins = spare and not in_turn and added >= 0 and uniform(search.random) < 0.3
        if not joins and (added >= 0 or count > 1):
            u[_pick(search, u, True, -1.0, chance)] = 0
        if added >= 0:
            u[added] = 1
        if _is_new(search, u):
            return True
        _keep_strong(search, base, u)
    search.tried[0] = 0  # each may have had bad luck with its phases
    return False


@inline
def _choose_base(search: Search) -> int:
    """A place in the pool. Always changing the best point would keep the search around it."""
    place = 0
    while place + 1 < FINALISTS and search.values[place + 1] > search.values[0] - _CLOSE:
        if uniform(search.random) > 0.56:
            break
        place += 1
    return place


@inner
def _weigh(model: Model, search: Search, plan: Plan, u: Array) -> int:
    """Turn the choice of slots into first amplitudes. Returns how many are served."""
    count, crowded = 0, len(search.promise) > plan.streams
    for slot in range(len(search.promise)):
        if model.needy[slot]:
            u[slot] = 0.3 if crowded and not u[slot] else 1.0
        else:
            u[slot] *= math.sqrt(math.sqrt(model.users[WEIGHT, slot // plan.user_streams]))
        count += u[slot] != 0
    return count


@inline
def _seed_streams(model: Model, rows: Array) -> None:
    if model.has_vectors:
        streams.gather(model.streams, rows)
        elements.forward(model.elements, rows)
        form_channel(model.paths, served_rows(model), model.channel)
        streams.seed(model.streams, rows)


@inline
def _favour_one(model: Model, lbfgs: LbfgsState, search: Search) -> None:
    """Turn the surface toward one served user, loosely, so that it leads."""
    rows, slots = lbfgs.rows, len(search.promise)
    u, kept = rows[POINT, model.first_slot :], search.pool[SPARE, model.first_slot :]
    leader = _next_leader(search, u)
    for slot in range(slots):
        kept[slot], u[slot] = u[slot], slot == leader
    _seed_streams(model, rows)
    model.numbers[ALONE] = 1
    climb(model, lbfgs, search.silent, 5, 1e-2, 0, UNRIVALLED)
    model.numbers[ALONE] = 0
    for slot in range(slots):
        u[slot] = kept[slot]
    elements.shake(model.elements, rows, 0.5)


@inline
def _best_without(model: Model, rows: Array, search: Search, slot: int) -> None:
    copy_row(rows, POINT, search.pool, 0)
    rows[POINT, model.first_slot + slot] = 0
    streams.gather(model.streams, rows)


@inner
def drop_one(model: Model, lbfgs: LbfgsState, search: Search) -> bool:
    """Put the best point in POINT, less the slot that it misses least. False if all are needed.

    No climb lets go of a user whom the others have all turned their beams away from.
    """
    rows, u, served = lbfgs.rows, search.pool[0, model.first_slot :], 0
    for slot in range(len(search.promise)):
        served += u[slot] != 0
    chosen, best = -1, search.values[0] - _SPARED_SHARE / max(served, 1)
    for slot in range(len(search.promise)):
        if u[slot] != 0 and served > 1 and not model.needy[slot]:
            _best_without(model, rows, search, slot)
            value = merit(model, rows)
            if value > best:
                chosen, best = slot, value
    if chosen >= 0:
        _best_without(model, rows, search, chosen)
        reset(model, rows)
    return chosen >= 0


@inner
def propose(model: Model, lbfgs: LbfgsState, search: Search, plan: Plan, number: int) -> bool:
    """Put start number `number` in POINT. Returns whether its surface is set anew."""
    rows, first, cap = lbfgs.rows, model.first_slot, model.numbers[CAP]
    u, base, anew = rows[POINT, first:], _choose_base(search), True
    copy_row(rows, POINT, search.pool, base)
    reset(model, rows)
    if plan.exchanges and number >= FRESH_STARTS and uniform(search.random) < _ODDS_OF_EXCHANGE:
        streams.gather(model.streams, rows)
        streams.exchange(model.streams, rows)
        return False
    spent = spent_power(cap, rows[POINT, -1])[0]
    if number < FRESH_STARTS or uniform(search.random) < 0.1:
        _choose_afresh(search, plan, u, number)
        if cap and number:  # other users are best served with another power
            spent *= math.exp(4 * uniform(search.random) - 2)
    else:
        anew = not _change_users(search, plan, search.pool[base, first:], u)
        anew = anew or uniform(search.random) < 0.25
    elements.shake(model.elements, rows, math.pi if anew else 0.25)
    rows[POINT, -1] = tau_for(cap, spent)
    shared = _weigh(model, search, plan, u) > 1 and plan.elements > 0
    shared &= model.users.shape[1] > 1  # the streams of a lone user do not compete for the surface
    if anew and shared and (number < _LED_STARTS or uniform(search.random) < 0.44):
        _favour_one(model, lbfgs, search)
    _seed_streams(model, rows)
    return anew
