"""`least-power` is one linear solve: no powers that meet the floors lie below LEAST."""

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import entry
from bitjoule.power.kernels.floors import find_least, reach_floors
from bitjoule.power.kernels.network import OUT_OF_REACH, Network, Samples, copy, store_answer
from bitjoule.power.kernels.rows import BEST, LEAST
from bitjoule.power.kernels.sides import Sides, load_sides, row_sum


@entry
def find_least_power(
    net: Network, control: Control, samples: Samples, sides: Sides, tol: float
) -> None:
    """The bound is the answer to floors that are lower by more than the rounding amounts to."""
    for s in range(len(samples.power)):
        if stopped(control):
            break
        load_sides(net, sides, samples, s)
        if reach_floors(net, sides):
            lower = row_sum(net, LEAST) * (1 - 2e-16 * (net.size + 1))
            if find_least(net, sides, False) >= 1:
                copy(net, BEST, LEAST)
            store_answer(net, samples, s, lower, row_sum(net, BEST) <= (1 + tol) * lower)
        else:
            store_answer(net, samples, s, OUT_OF_REACH, True)
