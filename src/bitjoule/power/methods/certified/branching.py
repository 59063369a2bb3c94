"""Branch and bound for `wsee`, `gee` and the sum rate, always on the box with the largest bound.

The order of the boxes depends neither on the budget nor on a `tol` above the default. So more
budget continues the same search, and a looser `tol` only ends it sooner.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.power.kernels.ascent import first_incumbent
from bitjoule.power.kernels.constrained_ascent import climb_within, start_inside
from bitjoule.power.kernels.floors import reach_floors, repair
from bitjoule.power.kernels.network import (
    GEE,
    OUT_OF_REACH,
    Network,
    Samples,
    copy,
    price_consumption,
    start_from,
    store_answer,
    value,
)
from bitjoule.power.kernels.response import start_selfishly
from bitjoule.power.kernels.rows import (
    ANCHOR,
    BEST,
    LEAST,
    P_MAX,
    P_MIN,
    POWER,
    POWER_MAX,
    POWER_MIN,
    TARGET,
)
from bitjoule.power.kernels.sides import Sides, load_either, merit, total_consumed
from bitjoule.power.kernels.work import allow, spent
from bitjoule.power.methods.certified.boxes import (
    NO_LINK,
    PAD,
    Contraction,
    bound_interference,
    contract,
    is_wide,
    upper_bound,
)
from bitjoule.power.methods.certified.budgets import PASS_ALLOWANCE
from bitjoule.power.methods.certified.constrained_bound import upper_bound_within
from bitjoule.power.methods.certified.constrained_cuts import contract_within
from bitjoule.power.methods.certified.pool import (
    Pool,
    Record,
    copy_top_to_stack,
    join_heap,
    keep_box,
    remove_top,
    sink_from_top,
    take_half,
)
from bitjoule.power.methods.certified.splitting import choose_split
from bitjoule.power.methods.certified.twins import find_twins

_ROOM_FOR_PADDING = 0.999
_LEVEL_GROWTH = 3.0  # by which each level of dives is meant to multiply the work done


class Limits(NamedTuple):
    tol: float  # the gap at which a search ends
    drop_tol: float  # the gap at which a box is dropped
    boxes: int  # for a sample, counted from its start
    passes: int
    work: float = math.inf  # nominal seconds, of what is counted beside the passes


@inline
def _try_point(
    net: Network, sides: Sides | None, control: Control, best: float, gain: float
) -> float:
    """Ascend from the box's most promising point, if that beats `best` by a relative `gain`."""
    if sides is None:
        if value(net, ANCHOR) > best * (1 + gain):
            copy(net, POWER, ANCHOR)
            return first_incumbent(net)
    else:
        copy(net, POWER, TARGET)
        repair(net, POWER)
        if merit(net, POWER) > best * (1 + gain):
            return climb_within(net, sides, control, best)
    return best


@inner
def _bound_box(
    net: Network,
    sides: Sides | None,
    pool: Pool,
    control: Control,
    upper: float,
    level: float,
    aim: float,
) -> float:
    """Contract and bound the box at hand while that pays, and its bound exceeds `level`.

    For `gee` the consumption is priced at the incumbent. The maximiser's own price is its value,
    which lies between that and the bound.
    """
    progress, priced = pool.progress[0], net.objective == GEE
    bound_interference(net)
    contraction = Contraction.HALVED
    while upper > max(level, (1 + aim) * progress.best) and contraction == Contraction.HALVED:
        progress.passes += 1
        if sides is not None:
            allow(net, PASS_ALLOWANCE)
        fixed = price_consumption(net, progress.best) if priced else 0.0
        surcharge = upper - progress.best if priced else 0.0
        if sides is None:
            contraction = contract(net, pool.twins, surcharge)
        else:
            contraction = contract_within(net, pool.twins, surcharge)
        if contraction == Contraction.EMPTY:
            return -math.inf
        if upper == math.inf and contraction == Contraction.HALVED and is_wide(net):
            continue  # the first box is still far too large for its bound to be of use
        if sides is None:
            bound = upper_bound(net)
        else:
            known = fixed + surcharge * total_consumed(net, POWER_MAX) if priced else upper
            bound = upper_bound_within(net, sides, known)
        if priced:
            bound = progress.best + max(bound - fixed, 0.0) / total_consumed(net, POWER_MIN)
        if bound < upper:
            upper = bound
        if upper > (1 + aim) * progress.best:
            progress.best = _try_point(net, sides, control, progress.best, 1e-3 * aim)
    return upper


@inline
def _begin_dive(pool: Pool, progress: Record) -> None:
    """With the heap full, its top box is searched depth first, down to a level that falls."""
    top = pool.places[0].bound
    if top <= progress.level:
        if progress.level == math.inf:
            stride = 0.8 * (progress.earlier_bound - top)
        else:
            growth = math.log((progress.passes + 1) / progress.level_set_at)
            stride = progress.stride * min(max(math.log(_LEVEL_GROWTH) / growth, 0.3), 3.0)
        gap = top - progress.best
        progress.stride = min(max(stride, 1e-3 * gap), gap)
        progress.level = top - progress.stride
        progress.level_set_at = progress.passes
    progress.dive_bound = -math.inf
    copy_top_to_stack(pool)


@inline
def _end_dive(pool: Pool, progress: Record) -> None:
    if progress.dive_bound == -math.inf:
        remove_top(pool)
    else:
        sink_from_top(pool, progress.dive_bound, pool.places[0].slot)


@inline
def _search_a_box(
    net: Network, sides: Sides | None, pool: Pool, control: Control, aim: float
) -> None:
    progress = pool.progress[0]
    if progress.heap_size == pool.room and progress.stack_size == 0:
        _begin_dive(pool, progress)
    elif progress.heap_size <= max(pool.room // 4, 1):
        progress.earlier_bound = pool.places[0].bound
    diving = progress.stack_size > 0
    place = pool.room + progress.stack_size - 1 if diving else 0
    upper, level = pool.places[place].bound, progress.level if diving else -math.inf
    if take_half(net, pool, sides, place):
        if diving:
            progress.stack_size -= 1
        else:
            remove_top(pool)
    upper = _bound_box(net, sides, pool, control, upper, level, aim)
    progress.boxes += 1
    is_open = upper > (1 + aim) * progress.best
    k, cut = choose_split(net, sides) if is_open and upper > level else (NO_LINK, 0.0)
    place = pool.room + progress.stack_size if diving else progress.heap_size
    if is_open and upper <= level:
        progress.dive_bound = max(progress.dive_bound, upper)
    elif k == NO_LINK or place == len(pool.places):
        progress.dropped = max(progress.dropped, upper)
    else:
        keep_box(net, pool, sides, place, k, cut)
        if diving:
            pool.places[place].bound = upper
            progress.stack_size += 1
        else:
            join_heap(pool, upper)
    if diving and progress.stack_size == 0:
        _end_dive(pool, progress)


@inline
def begin_search(net: Network, sides: Sides | None, pool: Pool, best: float) -> None:
    """From the box of all powers above the least, and the incumbent BEST, whose value is `best`."""
    state, progress = net.state, pool.progress[0]
    find_twins(net, pool.twins)
    for i in range(net.size):
        state[POWER_MIN, i] = max(net.parameters[P_MIN, i], state[LEAST, i] * (1 - PAD))
        state[POWER_MAX, i] = net.parameters[P_MAX, i]
        state[ANCHOR, i] = state[BEST, i]
    progress.best = best
    progress.dropped = -math.inf
    progress.level = math.inf
    progress.heap_size = progress.stack_size = progress.boxes = progress.passes = 0
    keep_box(net, pool, sides, 0, NO_LINK, 0.0)
    join_heap(pool, math.inf)


@inner
def search(
    net: Network, sides: Sides | None, pool: Pool, control: Control, limits: Limits
) -> tuple[float, bool]:
    """Go on until a limit is met or the pool must grow. Returns the bound, and if that is final."""
    progress, aim = pool.progress[0], _ROOM_FOR_PADDING * limits.drop_tol
    while True:
        top = pool.places[0].bound if progress.heap_size else -math.inf
        ended = top <= (1 + _ROOM_FOR_PADDING * limits.tol) * progress.best
        ended |= progress.boxes >= limits.boxes
        paused = progress.passes >= limits.passes or progress.heap_size == len(pool.places)
        if sides is not None:
            paused |= progress.boxes > 0 and spent(net) >= limits.work
        if ended or paused or stopped(control):
            return max(top, progress.dropped, progress.best) * (1 + 1e-12), ended
        _search_a_box(net, sides, pool, control, aim)
        record(control, progress.best)


@inline
def _first_value(
    net: Network, sides: Sides | None, control: Control, samples: Samples, s: int, warm: bool
) -> float:
    """Set BEST by an ascent from the selfish powers or, if `warm`, from those in `samples`."""
    if warm:
        start_from(net, samples.power[s])
    if sides is None:
        if not warm:
            start_selfishly(net)
        return first_incumbent(net)
    if warm:
        repair(net, POWER)
    else:
        start_inside(net)
    allow(net, PASS_ALLOWANCE)
    return climb_within(net, sides, control, max(merit(net, BEST), 0.0))


@inline
def _is_out_of_reach(net: Network, sides: Sides | None) -> bool:
    if sides is None:
        return False
    return not reach_floors(net, sides)


@entry
def certify(
    net: Network,
    control: Control,
    samples: Samples,
    sides: Sides | None,
    pool: Pool,
    limits: Limits,
    first: int,
    warm: bool,
    resume: bool,
) -> int:
    """Search the samples from `first` on, and return the number of the first that only paused.

    Its answer so far is stored. To `resume` is to go on with that sample alone.
    """
    end = first + 1 if resume else len(samples.power)
    for s in range(first, end):
        if not resume:
            begin(control, s)
            any_sends = load_either(net, sides, samples, s)
            if _is_out_of_reach(net, sides):
                store_answer(net, samples, s, OUT_OF_REACH, True)
                continue
            if not any_sends:
                store_answer(net, samples, s, 0.0, True)
                continue
            begin_search(net, sides, pool, _first_value(net, sides, control, samples, s, warm))
        upper, ended = search(net, sides, pool, control, limits)
        store_answer(net, samples, s, upper, upper <= (1 + limits.tol) * pool.progress[0].best)
        if not ended:
            return s
    return end
