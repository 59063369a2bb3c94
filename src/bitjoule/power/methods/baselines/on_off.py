"""The kernel that finds the best pattern of links off or on."""

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import entry, inline
from bitjoule.power.kernels.network import (
    Network,
    Samples,
    copy,
    load_sample,
    start_from,
    store_answer,
    value,
)
from bitjoule.power.kernels.rows import BEST, POWER, SELFISH


@inline
def _toggle(net: Network, k: int, best: float) -> float:
    """Switch link k of POWER, and keep the pattern as BEST if it beats `best`."""
    net.state[POWER, k] = net.state[SELFISH, k] - net.state[POWER, k]
    trial = value(net, POWER)
    if trial > best:
        copy(net, BEST, POWER)
        return trial
    return best


@inline
def _try_all(net: Network, control: Control, best: float) -> None:
    for step in range(1, 1 << net.size):
        if stopped(control):
            break
        k = 0
        while not step >> k & 1:  # a Gray code changes the link of the lowest set bit
            k += 1
        best = _toggle(net, k, best)


@inline
def _try_single_changes(net: Network, control: Control, best: float) -> None:
    k, untried = 0, net.size
    while untried and not stopped(control):
        found = _toggle(net, k, best)
        untried = net.size if found > best else untried - 1
        best = found
        net.state[POWER, k] = net.state[BEST, k]
        k = (k + 1) % net.size


@entry
def on_off(net: Network, control: Control, samples: Samples, exhaustive: bool) -> None:
    """A link that is on sends its `samples.power`."""
    for s in range(len(samples.power)):
        if load_sample(net, samples, s):
            start_from(net, samples.power[s])
            copy(net, SELFISH, POWER)
            copy(net, BEST, POWER)
            if exhaustive:
                _try_all(net, control, value(net, POWER))
            else:
                _try_single_changes(net, control, value(net, POWER))
        store_answer(net, samples, s, 0.0, True)
