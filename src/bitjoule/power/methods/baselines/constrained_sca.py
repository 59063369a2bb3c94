"""Successive concave approximation under side conditions, which every step keeps."""

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry
from bitjoule.compiled.vectors import copy_row
from bitjoule.power.kernels.constrained_ascent import surrogate_step
from bitjoule.power.kernels.floors import reach_floors, repair
from bitjoule.power.kernels.network import OUT_OF_REACH, Network, Samples, copy, store_answer
from bitjoule.power.kernels.rows import BEST, P_MAX, POWER
from bitjoule.power.kernels.sides import Sides, load_sides


@entry
def sca_within(
    net: Network, control: Control, samples: Samples, sides: Sides, iterations: int, tol: float
) -> None:
    """Armijo steps from full power, repaired to keep the floors and the budget."""
    for s in range(len(samples.power)):
        begin(control, s)
        stationary, any_sends = True, load_sides(net, sides, samples, s)
        reached = reach_floors(net, sides)
        if reached and any_sends:
            copy_row(net.state, POWER, net.parameters, P_MAX)
            repair(net, POWER)
            for _ in range(iterations):
                now, moved, stationary = surrogate_step(net, sides, tol)
                record(control, now)
                if stationary or not moved or stopped(control):
                    break
            copy(net, BEST, POWER)
        store_answer(net, samples, s, 0.0 if reached else OUT_OF_REACH, stationary)
