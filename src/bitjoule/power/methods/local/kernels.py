"""Local search: ascents, between which single links are switched on or off."""

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.fields import Array
from bitjoule.power.kernels.ascent import ascend, climb, first_incumbent
from bitjoule.power.kernels.network import (
    Network,
    Samples,
    copy,
    load_sample,
    start_from,
    store_answer,
)
from bitjoule.power.kernels.response import start_selfishly
from bitjoule.power.kernels.rows import BEST, P_MAX, P_MIN, POWER, SAVED, SELFISH

_MOST_SWITCHES = 4e8  # over the square of the size: keeps the largest networks to a few seconds
_ON = 0.2  # the share of its selfish power from which a link counts as on
_NO_VALUE = -1.0  # which any point beats


@inner
def _switch_links(net: Network, control: Control, best: float, passes: int) -> tuple[float, bool]:
    """Switch each link of BEST off or on, ascend, and keep any gain. Also says if none is left."""
    state, untried = net.state, net.size
    affordable = int(_MOST_SWITCHES / (net.size * net.size))
    for attempt in range(min(passes * net.size, affordable)):
        k = attempt % net.size
        untried -= 1
        if net.parameters[P_MAX, k] > net.parameters[P_MIN, k]:
            copy(net, POWER, BEST)
            state[POWER, k] = 0.0 if state[BEST, k] > _ON * state[SELFISH, k] else state[SELFISH, k]
            ascend(net, 2 if state[POWER, k] == 0 else 1, 1e-2, k, True)
            if ascend(net, 20, 2e-2, k, False) > best * (1 + 1e-7):
                best, untried = climb(net, best), net.size
            record(control, best)
        if not untried or stopped(control):
            break
    return best, untried == 0


@inner
def _restart(
    net: Network, control: Control, passes: int, best: float, settled: bool
) -> tuple[float, bool]:
    """Search anew from POWER. BEST, its value and whether it is settled change only for a gain."""
    copy(net, SAVED, BEST)
    found, finished = _switch_links(net, control, climb(net, _NO_VALUE), passes)
    if found > best:
        return found, finished
    copy(net, BEST, SAVED)
    return best, settled


@inline
def _start_with_one(net: Network, k: int) -> None:
    """Set POWER to link k's selfish power, and the others' responses to that."""
    for i in range(net.size):
        net.state[POWER, i] = net.state[SELFISH, i] if i == k else net.parameters[P_MIN, i]
    ascend(net, 2, 1e-2, k, True)


@entry
def search_locally(
    net: Network,
    control: Control,
    samples: Samples,
    passes: int,
    restarts: int,
    resume: bool,
    best_link: Array,
) -> None:
    """From the selfish powers or, to `resume`, from those in `samples`. Then from single links.

    The last start is `best_link` (S, L), unless that is empty. Where every link drowns the others,
    a crowd is a local optimum that no single switch leaves, yet one link alone earns more.
    The value is stored in place of a bound.
    """
    for s in range(len(samples.power)):
        begin(control, s)
        best, settled = 0.0, True
        if load_sample(net, samples, s):
            start_selfishly(net)
            if resume:
                start_from(net, samples.power[s])
            best = first_incumbent(net)
            record(control, best)
            if passes:
                best, settled = _switch_links(net, control, best, passes)
                for restart in range(restarts):
                    _start_with_one(net, restart * net.size // restarts)
                    best, settled = _restart(net, control, passes, best, settled)
                if len(best_link):
                    start_from(net, best_link[s])
                    best, settled = _restart(net, control, passes, best, settled)
        store_answer(net, samples, s, best, settled)
