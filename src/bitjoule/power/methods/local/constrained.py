"""Local search under side conditions: ascents from several starts, then switching single links.

Under many floors an exact ascent is dear. A first search then goes by the rough ascent alone.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.power.kernels.constrained_ascent import ascend_within, climb_within, start_inside
from bitjoule.power.kernels.floors import reach_floors, repair
from bitjoule.power.kernels.network import (
    OUT_OF_REACH,
    Network,
    Samples,
    copy,
    start_from,
    store_answer,
)
from bitjoule.power.kernels.pricing import follow_prices
from bitjoule.power.kernels.rows import BEST, FLOOR, LEAST, P_MAX, POWER, SELFISH
from bitjoule.power.kernels.sides import Sides, earns, keep_if_better, load_sides, merit
from bitjoule.power.kernels.work import allow, is_spent, spent

_ROUGH_STEPS = 12
_ROUGH_TOL = 1e-4
_ON = 0.02  # the share of its selfish power, above the least, from which a link counts as on
_PRICED_STEPS = 400
_TRIAL_STEPS = 25
_PRICED_SHARE = 0.6  # of the work, for the first search


class Effort(NamedTuple):
    tries: int  # switches of single links
    restarts: int
    seconds: float  # nominal ones. If they are finite, the search goes by prices first.


@inline
def _try_by_prices(net: Network, sides: Sides, control: Control, best: float) -> float:
    if follow_prices(net, sides, control, _TRIAL_STEPS) > best * (1 + 1e-5):
        follow_prices(net, sides, control, 2 * _TRIAL_STEPS)
        best = keep_if_better(net, POWER, best)
    return best


@inline
def _try_exactly(net: Network, sides: Sides, control: Control, best: float, off: int) -> float:
    link = net.parameters
    repair(net, POWER)
    if off >= 0 and link[FLOOR, off] == 0:
        limit, link[P_MAX, off] = link[P_MAX, off], 0.0
        ascend_within(net, sides, control, 2, _ROUGH_TOL)
        link[P_MAX, off] = limit
    if ascend_within(net, sides, control, _ROUGH_STEPS, _ROUGH_TOL) > best * (1 + 1e-7):
        best = climb_within(net, sides, control, best)
    return best


@inner
def _try_start(
    net: Network, sides: Sides, control: Control, best: float, off: int, by_prices: bool
) -> float:
    """Ascend briefly from POWER, at first without link `off`, and to the end if that gains."""
    if by_prices:
        best = _try_by_prices(net, sides, control, best)
    else:
        best = _try_exactly(net, sides, control, best, off)
    record(control, best)
    return best


@inline
def _switch_links(
    net: Network, sides: Sides, control: Control, best: float, tries: int, by_prices: bool
) -> bool:
    """Switch each link of BEST on, or down to its floor. Returns whether no gain is left."""
    state, untried = net.state, net.size
    for attempt in range(tries):
        if not untried or is_spent(net) or stopped(control):
            break
        k = attempt % net.size
        untried -= 1
        if earns(net, k):
            copy(net, POWER, BEST)
            is_on = state[BEST, k] > state[LEAST, k] + _ON * state[SELFISH, k]
            state[POWER, k] = 0.0 if is_on else state[SELFISH, k]
            found = _try_start(net, sides, control, best, k if is_on else -1, by_prices)
            if found > best:
                best, untried = found, net.size
    return untried == 0 or tries == 0


@inner
def _search(net: Network, sides: Sides, control: Control, effort: Effort, by_prices: bool) -> bool:
    """Better BEST, from POWER and from single links. Returns whether no gain is left."""
    best = max(merit(net, BEST), 0.0)
    if by_prices:
        best = keep_if_better(net, POWER, best)
        follow_prices(net, sides, control, _PRICED_STEPS)
        best = keep_if_better(net, POWER, best)
    else:
        best = climb_within(net, sides, control, best)
    record(control, best)
    for restart in range(effort.restarts):
        if is_spent(net) or stopped(control):
            break
        alone = restart * net.size // effort.restarts
        for i in range(net.size):
            net.state[POWER, i] = net.state[SELFISH, i] if i == alone else 0.0
        best = _try_start(net, sides, control, best, -1, by_prices)
    return _switch_links(net, sides, control, best, effort.tries, by_prices)


@inline
def _search_twice(net: Network, sides: Sides, control: Control, effort: Effort) -> bool:
    """By prices, and then exactly with the work that is left."""
    started = spent(net)
    allow(net, _PRICED_SHARE * effort.seconds)
    _search(net, sides, control, effort, True)
    allow(net, effort.seconds - (spent(net) - started))
    copy(net, POWER, BEST)
    follow_prices(net, sides, control, _TRIAL_STEPS)  # for the multipliers
    copy(net, POWER, BEST)
    return _search(net, sides, control, effort, False)


@entry
def search_within(
    net: Network, control: Control, samples: Samples, sides: Sides, effort: Effort, resume: bool
) -> None:
    """From the selfish powers or, to `resume`, from those in `samples`."""
    for s in range(len(samples.power)):
        begin(control, s)
        settled, any_sends = True, load_sides(net, sides, samples, s)
        reached = reach_floors(net, sides)
        if reached and any_sends:
            start_inside(net)
            if resume:
                start_from(net, samples.power[s])
                repair(net, POWER)
            if effort.seconds < math.inf:
                settled = _search_twice(net, sides, control, effort)
            else:
                settled = _search(net, sides, control, effort, False)
        store_answer(net, samples, s, 0.0 if reached else OUT_OF_REACH, settled)
