"""Local search under side conditions: ascents from several starts, then switching single links."""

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
from bitjoule.power.kernels.rows import BEST, FLOOR, LEAST, P_MAX, POWER, SELFISH
from bitjoule.power.kernels.sides import Sides, earns, load_sides, merit

_ROUGH_STEPS = 12
_ROUGH_TOL = 1e-4
_ON = 0.02  # the share of its selfish power, above the least, from which a link counts as on


@inner
def _try_start(net: Network, sides: Sides, control: Control, best: float, off: int) -> float:
    """Ascend roughly from POWER, at first without link `off`, and to the end if that gains."""
    link = net.parameters
    repair(net, POWER)
    if off >= 0 and link[FLOOR, off] == 0:
        limit, link[P_MAX, off] = link[P_MAX, off], 0.0
        ascend_within(net, sides, control, 2, _ROUGH_TOL)
        link[P_MAX, off] = limit
    if ascend_within(net, sides, control, _ROUGH_STEPS, _ROUGH_TOL) > best * (1 + 1e-7):
        best = climb_within(net, sides, control, best)
    record(control, best)
    return best


@inline
def _switch_links(net: Network, sides: Sides, control: Control, best: float, tries: int) -> bool:
    """Switch each link of BEST on, or down to its floor. Returns whether no gain is left."""
    state, untried = net.state, net.size
    for attempt in range(tries):
        k = attempt % net.size
        untried -= 1
        if earns(net, k):
            copy(net, POWER, BEST)
            is_on = state[BEST, k] > state[LEAST, k] + _ON * state[SELFISH, k]
            state[POWER, k] = 0.0 if is_on else state[SELFISH, k]
            found = _try_start(net, sides, control, best, k if is_on else -1)
            if found > best:
                best, untried = found, net.size
        if not untried or stopped(control):
            break
    return untried == 0


@entry
def search_within(
    net: Network,
    control: Control,
    samples: Samples,
    sides: Sides,
    tries: int,
    restarts: int,
    resume: bool,
) -> None:
    """From the selfish powers or, to `resume`, from those in `samples`. Then from single links."""
    for s in range(len(samples.power)):
        begin(control, s)
        settled, any_sends = True, load_sides(net, sides, samples, s)
        reached = reach_floors(net, sides)
        if reached and any_sends:
            start_inside(net)
            if resume:
                start_from(net, samples.power[s])
                repair(net, POWER)
            best = climb_within(net, sides, control, max(merit(net, BEST), 0.0))
            record(control, best)
            for restart in range(restarts):
                alone = restart * net.size // restarts
                for i in range(net.size):
                    net.state[POWER, i] = net.state[SELFISH, i] if i == alone else 0.0
                best = _try_start(net, sides, control, best, -1)
            if tries:
                settled = _switch_links(net, sides, control, best, tries)
        store_answer(net, samples, s, 0.0 if reached else OUT_OF_REACH, settled)
