"""`wmee` and `max-min` need no search: bisection on the term t that every link must reach.

Link i reaches t and its floor when p_i ≥ T_i(p) = I_i·γ / (a_i − γ s_i), for the larger of the two
SINRs γ that they take. T rises and lies above its tangents, so Newton's method from below rises
to the least such p without passing it. If it leaves the limits or the budget, or I − T′ has a
pivot that is not positive, there is none.

The answer is the least powers for the largest t. Near a pole of I − T′ the last digits of t still
multiply them, so the search goes on until the powers are settled, whatever the tolerance is.
Secants make that quicker than halving.
"""

import enum
import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.power.kernels.elimination import solve_in_place
from bitjoule.power.kernels.floors import (
    headroom,
    power_per_interference,
    reach_floors,
    repair,
    scale_to_the_limits,
)
from bitjoule.power.kernels.network import (
    MAX_MIN,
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

_ROUNDING = 2e-15  # of t and of a power, relative
# Where a limit is met or an efficiency peaks, this much of t moves the powers by 1e-5 at most.
_SETTLED = 1e-12
_MORE_CAUTION = 4.0  # after a secant that went too far


class Outcome(enum.Enum):
    REACHED = 0
    OUT_OF_REACH = 1
    CUT_SHORT = 2


class Reached(NamedTuple):
    term: float
    spare: float  # the headroom of its least powers, less 1


@inline
def _linearise(net: Network, sides: Sides, target: float) -> float:
    """Set SOLUTION to T(p) − p and the matrix to I − T′.

    Returns the most power that a link lacks beyond rounding, or infinity if T(p) is past a limit.
    """
    link, state, lack = net.parameters, net.state, 0.0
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
        if needed * interference > link[P_MAX, i]:
            return math.inf
        sides.vectors[SOLUTION, i] = max(needed * interference - p, 0.0)
        lack = max(lack, sides.vectors[SOLUTION, i] - _ROUNDING * p)
        for j in range(net.size):
            sides.matrix[i, j] = -needed * net.into[i, j]
        sides.matrix[i, i] = 1 - growth
    return lack


@inline
def _newton_step(net: Network, sides: Sides) -> bool:
    """Raise POWER by one step. False if that shows the target to be out of reach."""
    link, state, step = net.parameters, net.state, sides.vectors[SOLUTION]
    if not solve_in_place(sides.matrix, step, net.size):
        return False
    for i in range(net.size):
        state[POWER, i] += step[i]
        if not state[POWER, i] <= link[P_MAX, i]:
            return False
    return row_sum(net, POWER) <= link[P_TOTAL, 0]


@inner
def _climb_to(
    net: Network, sides: Sides, control: Control, target: float, most_steps: int
) -> tuple[Outcome, int]:
    """Raise POWER from SAVED to the least powers for `target`. Also returns the steps taken."""
    copy(net, POWER, SAVED)
    for step in range(most_steps):
        lack = _linearise(net, sides, target)
        if lack == 0 and step > 0:
            return Outcome.REACHED, step
        if not (lack < math.inf and _newton_step(net, sides)):
            return Outcome.OUT_OF_REACH, step + 1
        if net.objective == MAX_MIN:  # for which T is linear
            return Outcome.REACHED, step + 1
        if stopped(control):
            break
    return Outcome.CUT_SHORT, most_steps


@inline
def _interference_free_bound(net: Network) -> float:
    upper = math.inf
    for k in range(net.size):
        if earns(net, k):
            limit, guess = net.parameters[P_MAX, k], net.state[SELFISH, k]
            upper = min(upper, best_response(net, k, 1.0, 1.0, 0.0, 0.0, limit, guess)[2])
    return upper if upper < math.inf else 0.0


@inline
def _secant_stride(earlier: Reached, last: Reached, caution: float) -> float:
    """From the last term to just short of where a limit seems to be met. Infinite if unknown.

    The headroom is nearly linear in 1 / t, and a secant's relative error is about the distance of
    its points.
    """
    if not last.spare < earlier.spare < math.inf:
        return math.inf
    slope = (1 / earlier.term - 1 / last.term) / (earlier.spare - last.spare)
    inverse = 1 / last.term - slope * last.spare
    trust = 1 - caution * (1 - earlier.term * inverse)
    return trust * (1 / inverse - last.term) if trust > 0.5 else math.inf


@inline
def _close_in(
    net: Network, sides: Sides, control: Control, known: float, most_steps: int, shown: float
) -> float:
    """Set SAVED to the least powers for the largest term, which is at least `known`. Bounds it."""
    copy(net, SAVED, LEAST)
    lower, upper = max(0.999 * known, 1e-300), _interference_free_bound(net)
    earlier = last = Reached(0.0, math.inf)
    last_stride, caution, by_secant = math.inf, 1.0, False
    while most_steps > 0 and not stopped(control):
        is_settled = net.objective != MAX_MIN or last.spare < _SETTLED
        resolution = lower * (_SETTLED if is_settled else _ROUNDING)
        gap = upper - lower
        if gap <= 2 * resolution:
            break
        stride = _secant_stride(earlier, last, caution)
        by_secant = stride < min(0.5 * last_stride if by_secant else math.inf, gap)
        if not by_secant:  # halve the gap, or its ratio to the last stride if that was far shorter
            middle = math.sqrt(lower) * math.sqrt(upper)
            stride = min(middle - lower, math.sqrt(last_stride) * math.sqrt(gap))
        stride = max(stride, resolution)
        outcome, steps = _climb_to(net, sides, control, lower + stride, most_steps)
        most_steps -= steps
        if outcome == Outcome.REACHED:
            copy(net, SAVED, POWER)
            lower, last_stride = lower + stride, stride
            earlier, last = last, Reached(lower, headroom(net, POWER) - 1)
        elif outcome == Outcome.OUT_OF_REACH:
            upper = lower + stride
            caution *= _MORE_CAUTION if by_secant else 1.0
        record(control, shown * max(known, last.term * (1 - _SETTLED)))
    return upper


@inline
def _bisect(
    net: Network, sides: Sides, control: Control, max_steps: int, shown: float
) -> tuple[float, float]:
    """BEST's value, and the bound."""
    start_selfishly(net)
    repair(net, POWER)
    best = keep_if_better(net, POWER, max(merit(net, BEST), 0.0))
    record(control, shown * best)
    upper = _close_in(net, sides, control, best, max_steps, shown)
    if net.objective == MAX_MIN:  # what the rounding of t leaves
        scale_to_the_limits(net, SAVED)
    best = keep_if_better(net, SAVED, best * (1 - 10 * _SETTLED))  # in a tie, the least powers
    return best, max(upper, best) * (1 + 2e-11)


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
            best, upper = _bisect(net, sides, control, max_steps, shown)
            store_answer(net, samples, s, shown * upper, shown * upper <= (1 + tol) * best)
        else:
            store_answer(net, samples, s, OUT_OF_REACH, True)
