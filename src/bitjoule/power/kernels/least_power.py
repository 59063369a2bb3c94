"""`least-power` is one linear solve: no powers that meet the floors lie below LEAST."""

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import entry
from bitjoule.power.kernels.floors import find_least, reach_floors
from bitjoule.power.kernels.network import OUT_OF_REACH, Network, Samples, store_answer
from bitjoule.power.kernels.rows import BEST, LEAST
from bitjoule.power.kernels.sides import Sides, load_sides, row_sum


@entry
def find_least_power(
    net: Network, control: Control, samples: Samples, sides: Sides, tol: float
) -> None:
    """The bound is the answer to floors that are lower by more than the rounding amounts to."""
    rounding = 5e-16 * (net.size + 10)
    for s in range(len(samples.power)):
        if stopped(control):
            break
        load_sides(net, sides, samples, s)
        share = reach_floors(net, sides)
        if share:
            solved = find_least(net, sides, share * (1 - rounding)) > 0
            lower = row_sum(net, LEAST) * (1 - rounding) if solved else 0.0
            store_answer(net, samples, s, lower, row_sum(net, BEST) <= (1 + tol) * lower)
        else:
            store_answer(net, samples, s, OUT_OF_REACH, True)
