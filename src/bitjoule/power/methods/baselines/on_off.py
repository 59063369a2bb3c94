"""The kernel that finds the best pattern of links off or on."""

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import entry, inline
from bitjoule.power.kernels.floors import scale_into_budget
from bitjoule.power.kernels.network import Network, Samples, copy, start_from, store_answer, value
from bitjoule.power.kernels.rows import BEST, POWER, SELFISH, TRIAL
from bitjoule.power.kernels.sides import Sides, load_either, merit


@inline
def _pattern_value(net: Network, sides: Sides | None) -> float:
    if sides is None:
        return value(net, POWER)
    copy(net, TRIAL, POWER)
    scale_into_budget(net, TRIAL)
    return merit(net, TRIAL)


@inline
def _toggle(net: Network, sides: Sides | None, k: int, best: float) -> float:
    """Switch link k of POWER, and keep the pattern as BEST if it beats `best`."""
    net.state[POWER, k] = net.state[SELFISH, k] - net.state[POWER, k]
    trial = _pattern_value(net, sides)
    if trial > best:
        copy(net, BEST, POWER)
        return trial
    return best


@inline
def _try_all(net: Network, sides: Sides | None, control: Control, best: float) -> None:
    for step in range(1, 1 << net.size):
        if stopped(control):
            break
        k = 0
        while not step >> k & 1:  # a Gray code changes the link of the lowest set bit
            k += 1
        best = _toggle(net, sides, k, best)


@inline
def _try_single_changes(net: Network, sides: Sides | None, control: Control, best: float) -> None:
    k, untried = 0, net.size
    while untried and not stopped(control):
        found = _toggle(net, sides, k, best)
        untried = net.size if found > best else untried - 1
        best = found
        net.state[POWER, k] = net.state[BEST, k]
        k = (k + 1) % net.size


@entry
def on_off(
    net: Network, control: Control, samples: Samples, sides: Sides | None, exhaustive: bool
) -> None:
    """A link that is on sends its `samples.power`."""
    for s in range(len(samples.power)):
        if load_either(net, sides, samples, s):
            start_from(net, samples.power[s])
            copy(net, SELFISH, POWER)
            copy(net, BEST, POWER)
            if exhaustive:
                _try_all(net, sides, control, _pattern_value(net, sides))
            else:
                _try_single_changes(net, sides, control, _pattern_value(net, sides))
            scale_into_budget(net, BEST)
        store_answer(net, samples, s, 0.0, True)
