"""`wmee` and `max-min` need no search: bisection on the term t that every link must reach.

Link i reaches t and its floor when p_i ≥ T_i(p) = I_i·γ / (a_i − γ s_i), for the larger of the two
SINRs γ that they take. T rises and lies above its tangents, so Newton's method from below rises
to the least such p without passing it. If it leaves the limits or the budget, or I − T′ has a
pivot that is not positive, there is none.
"""

import math

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.power.kernels.elimination import solve_in_place
from bitjoule.power.kernels.floors import power_per_interference, reach_floors, repair
from bitjoule.power.kernels.network import (
    OUT_OF_REACH,
    Network,
    Samples,
    copy,
    store_answer,
    sum_interference,
)
from bitjoule.power.kernels.response import best_response, start_selfishly
from bitjoule.power.kernels.rows import (
    BEST,
    FLOOR,
    GAIN,
    INTERFERENCE,
    LEAK,
    LEAST,
    MU,
    P_MAX,
    P_TOTAL,
    POWER,
    SAVED,
    SELFISH,
    WEIGHT,
)
from bitjoule.power.kernels.sides import (
    SOLUTION,
    Sides,
    consumed,
    earns,
    has_mute_link,
    keep_if_better,
    load_sides,
    merit,
    row_sum,
)

_PAD = 1e-13


@inline
def _linearise(net: Network, sides: Sides, target: float) -> bool:
    """Set SOLUTION to T(p) − p and the matrix to I − T′. False if T(p) is past a limit."""
    link, state = net.parameters, net.state
    sum_interference(net, INTERFERENCE, POWER)
    for i in range(net.size):
        p, interference = state[POWER, i], state[INTERFERENCE, i]
        needed, growth = link[FLOOR, i], 0.0
        if earns(net, i):
            per_watt = target / link[WEIGHT, i]
            to_reach = power_per_interference(net, i, per_watt * consumed(net, i, p))
            if to_reach > needed:
                needed, gain, leak = to_reach, link[GAIN, i], link[LEAK, i]
                per_nat = (1 + leak * needed) * (1 + (gain + leak) * needed) / gain
                growth = interference * per_nat * per_watt * link[MU, i]
        if needed * interference > link[P_MAX, i] * (1 + _PAD):
            return False
        sides.vectors[SOLUTION, i] = needed * interference - p
        for j in range(net.size):
            sides.matrix[i, j] = -needed * net.into[i, j]
        sides.matrix[i, i] = 1 - growth
    return True


@inner
def _newton_step(net: Network, sides: Sides, target: float) -> bool:
    """Raise POWER by one step. False if that shows `target` to be out of reach."""
    link, state, step = net.parameters, net.state, sides.vectors[SOLUTION]
    if not (_linearise(net, sides, target) and solve_in_place(sides.matrix, step, net.size)):
        return False
    for i in range(net.size):
        raised = state[POWER, i] + max(step[i], 0.0)
        if not raised <= link[P_MAX, i] * (1 + _PAD):
            return False
        state[POWER, i] = min(raised, link[P_MAX, i])
    return row_sum(net, POWER) <= link[P_TOTAL, 0] * (1 + _PAD)


@inline
def _interference_free_bound(net: Network) -> float:
    upper = math.inf
    for k in range(net.size):
        if earns(net, k):
            limit, guess = net.parameters[P_MAX, k], net.state[SELFISH, k]
            upper = min(upper, best_response(net, k, 1.0, 1.0, 0.0, 0.0, limit, guess)[2])
    return upper if upper < math.inf else 0.0


@inline
def _bisect(
    net: Network, sides: Sides, control: Control, tol: float, max_steps: int, shown: float
) -> tuple[float, float]:
    """BEST's value, and the bound. SAVED holds the least powers for the last t that was reached."""
    copy(net, SAVED, LEAST)
    start_selfishly(net)
    repair(net, POWER)
    best = keep_if_better(net, POWER, max(merit(net, BEST), 0.0))
    upper, steps = _interference_free_bound(net), 0
    record(control, shown * best)
    while upper > (1 + 0.9 * tol) * best and steps < max_steps and not stopped(control):
        target = math.sqrt(max(best, 1e-300)) * math.sqrt(upper)
        copy(net, POWER, SAVED)
        while best < target * (1 - 0.05 * tol) and steps < max_steps and not stopped(control):
            steps += 1
            if not _newton_step(net, sides, target):
                upper = target
                break
            best = keep_if_better(net, POWER, best)
        if upper > target:
            copy(net, SAVED, POWER)
        record(control, shown * best)
    return best, max(upper, best) * (1 + 1e-11)


@entry
def bisect_max_min(
    net: Network, control: Control, samples: Samples, sides: Sides, tol: float, max_steps: int
) -> None:
    """With a link that counts but cannot send the value is 0, and the others get their best."""
    for s in range(len(samples.power)):
        begin(control, s)
        load_sides(net, sides, samples, s)
        if reach_floors(net, sides):
            shown = 0.0 if has_mute_link(net, row_of(samples.weights, s)) else 1.0
            best, upper = _bisect(net, sides, control, tol, max_steps, shown)
            store_answer(net, samples, s, shown * upper, shown * upper <= (1 + tol) * best)
        else:
            store_answer(net, samples, s, OUT_OF_REACH, True)
