"""Side conditions in a kernel: self-interference, floors and the total budget.

Link i has the rate r_i(p, I) = ln(1 + a_i p / (I + s_i p)). Its floor reads p_i ≥ t_i I_i, so
floors and budget are linear rules A p ≥ b: one for each link, and the budget last.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import DOUBLES, padded
from bitjoule.fields import Array
from bitjoule.power.kernels.network import (
    FAIR,
    GEE,
    MAX_MIN,
    SUM_RATE,
    WMEE,
    WSEE,
    Network,
    Samples,
    copy,
    load_sample,
    log1p,
    sum_interference,
    value,
)
from bitjoule.power.kernels.rows import (
    BEST,
    FLOOR,
    FLOOR_RATE,
    FLOOR_ROUNDING,
    GAIN,
    INTERFERENCE,
    LEAK,
    MU,
    P_CIRCUIT,
    P_MAX,
    P_TOTAL,
    RATE_SCALE,
    TRUE_MU,
    TRUE_P_CIRCUIT,
    WEIGHT,
)
from bitjoule.power.kernels.work import begin_work, count_products
from bitjoule.power.linear_floors import LinearFloors

# The rows of Sides.vectors, each with an entry for every rule.
_vector = itertools.count()
RIGHT_SIDE = next(_vector)  # b; −inf for a rule that the problem does not have
SLACK = next(_vector)  # A p − b
SOLUTION = next(_vector)  # of a linear system, and before that its right side
CLIMB_DUAL = next(_vector)  # the rules' multipliers in an ascent: ν for floors, η for the budget
BOX_DUAL = next(_vector)  # the same for the box at hand
_VECTOR_ROWS = next(_vector)

MISSED = -1.0  # the merit of powers that miss a floor
_ROUNDING = 1e-11  # by which, relatively, a floor may be missed


class Sides(NamedTuple):
    """The problem's fields, each with 1 or S samples, and then room to work in."""

    self_interference: Array  # over the noise
    floors: LinearFloors
    p_total: Array
    rate_scale: Array
    rules: Array  # A
    matrix: Array  # of a linear system
    vectors: Array
    chosen: Array  # numbers of rules


def new_sides(
    self_interference: Array, floors: LinearFloors, p_total: Array, rate_scale: Array
) -> Sides:
    size = self_interference.shape[1]
    length = padded(size + 1, DOUBLES)
    return Sides(
        self_interference,
        floors,
        p_total,
        rate_scale,
        rules=np.zeros((size + 1, padded(size, DOUBLES))),
        matrix=np.zeros((size + 1, length)),
        vectors=np.zeros((_VECTOR_ROWS, length)),
        chosen=np.zeros(size + 1, np.int64),
    )


@inner
def load_sides(net: Network, sides: Sides, samples: Samples, s: int) -> bool:
    """Set up sample s. Returns whether any link may send."""
    load_sample(net, samples, s)
    begin_work(net)
    link, any_sends = net.parameters, False
    gains, noise = row_of(samples.gains, s), row_of(samples.noise, s)
    p_total = sides.p_total[min(s, len(sides.p_total) - 1)]
    for i in range(net.size):
        link[LEAK, i] = row_of(sides.self_interference, s)[i]
        link[FLOOR_RATE, i] = row_of(sides.floors.nats, s)[i]
        link[FLOOR_ROUNDING, i] = row_of(sides.floors.rounding, s)[i]
        link[FLOOR, i] = row_of(sides.floors.ratios, s)[i] * (1 - link[FLOOR_ROUNDING, i])
        link[P_TOTAL, i] = p_total
        link[RATE_SCALE, i] = sides.rate_scale[min(s, len(sides.rate_scale) - 1)]
        gain = gains[i, i] / noise[i]
        if link[P_MAX, i] == 0 and link[FLOOR_RATE, i] > 0 and gain > 1e-200:
            link[GAIN, i] = gain  # it earns nothing, but keeps its floor
            link[WEIGHT, i] = 0.0
            link[P_MAX, i] = row_of(samples.p_max, s)[i]
        link[P_MAX, i] = min(link[P_MAX, i], p_total)
        any_sends |= link[P_MAX, i] > 0
    return any_sends


@inline
def earns(net: Network, i: int) -> bool:
    return net.parameters[P_MAX, i] > 0 and net.parameters[WEIGHT, i] > 0


@inline
def has_mute_link(net: Network, weights: Array) -> bool:
    """Whether a link counts but cannot send, which holds a minimum or a product at 0."""
    mute = False
    for k in range(net.size):
        mute |= net.parameters[P_MAX, k] == 0 and weights[k] > 0
    return mute


@inline
def row_sum(net: Network, row: int) -> float:
    total = 0.0
    for i in range(net.size):
        total += net.state[row, i]
    return total


@inline
def rate(net: Network, i: int, power: float, interference: float) -> float:
    """r_i(p, I)."""
    link = net.parameters
    return log1p(link[GAIN, i] * power / (interference + link[LEAK, i] * power))


@inline
def rate_curve(net: Network, i: int, power: float, interference: float) -> tuple[float, float]:
    """∂r/∂p = a I / ((I + s p)(I + (a + s) p)), and how fast that falls, relatively."""
    gain, leak = net.parameters[GAIN, i], net.parameters[LEAK, i]
    unwanted = interference + leak * power
    heard = unwanted + gain * power
    return (gain / heard) * (interference / unwanted), leak / unwanted + (gain + leak) / heard


@inline
def rate_loss(net: Network, i: int, power: float, interference: float) -> float:
    """−∂r/∂I."""
    signal = net.parameters[GAIN, i] * power
    unwanted = interference + net.parameters[LEAK, i] * power
    return signal / (unwanted * (unwanted + signal))


@inline
def power_at_slope(net: Network, i: int, interference: float, slope: float) -> float:
    """The p at which ∂r/∂p is `slope`, from a quadratic. Not positive if it is less at 0."""
    gain, leak = net.parameters[GAIN, i], net.parameters[LEAK, i]
    if not slope > 0:
        return math.inf
    if leak == 0:
        return 1 / slope - interference / gain
    level, ratio = gain / (interference * slope), leak / gain
    root = math.sqrt(1 + 4 * ratio * (1 + ratio) * level)
    return 2 * (level - 1) / (1 + 2 * ratio + root) * interference / gain


@inline
def consumed(net: Network, i: int, power: float) -> float:
    """D_i(p), as it stands in φ."""
    return net.parameters[MU, i] * power + net.parameters[P_CIRCUIT, i]


@inline
def total_consumed(net: Network, power: int) -> float:
    link, total = net.parameters, 0.0
    for i in range(net.size):
        total += link[TRUE_MU, i] * net.state[power, i] + link[TRUE_P_CIRCUIT, i]
    return total


@inline
def earned(net: Network, i: int, power: float, interference: float) -> float:
    """φ_i(p, I)."""
    return net.parameters[WEIGHT, i] * rate(net, i, power, interference) / consumed(net, i, power)


@inline
def total_weight(net: Network) -> float:
    total = 0.0
    for i in range(net.size):
        if earns(net, i):
            total += net.parameters[WEIGHT, i]
    return total


@inline
def _geometric_mean_rate(net: Network, power: int) -> float:
    link, state, logarithm = net.parameters, net.state, 0.0
    for i in range(net.size):
        if earns(net, i):
            own = rate(net, i, state[power, i], state[INTERFERENCE, i])
            logarithm += link[WEIGHT, i] * math.log(own) if own > 0 else -math.inf
    weight = total_weight(net)
    return math.exp(logarithm / weight) * link[RATE_SCALE, 0] / math.log(2) if weight else 0.0


@inline
def objective_at(net: Network, power: int) -> float:
    """At a row of powers whose INTERFERENCE is known, whether or not they meet the floors."""
    state, total, least = net.state, 0.0, math.inf
    for i in range(net.size):
        if earns(net, i):
            own = earned(net, i, state[power, i], state[INTERFERENCE, i])
            total += own
            least = min(least, own)
    if net.objective in (WSEE, SUM_RATE):
        return total
    if net.objective == GEE:
        return total / total_consumed(net, power)
    if net.objective in (WMEE, MAX_MIN):
        return least if least < math.inf else 0.0
    return _geometric_mean_rate(net, power) if net.objective == FAIR else math.nan


@inner
def merit(net: Network, power: int) -> float:
    """The objective at a row of powers, or MISSED. Leaves their INTERFERENCE."""
    sum_interference(net, INTERFERENCE, power)
    count_products(net, 1)
    for i in range(net.size):
        needed = net.parameters[FLOOR, i] * net.state[INTERFERENCE, i]
        if not net.state[power, i] >= needed * (1 - _ROUNDING):
            return MISSED
    return objective_at(net, power)


@inline
def keep_if_better(net: Network, power: int, best: float) -> float:
    """Make a row of powers BEST if its merit beats `best`. Returns the larger."""
    found = merit(net, power)
    if found > best:
        copy(net, BEST, power)
    return max(found, best)


@inline
def load_either(net: Network, sides: Sides | None, samples: Samples, s: int) -> bool:
    if sides is None:
        return load_sample(net, samples, s)
    return load_sides(net, sides, samples, s)


@inline
def value_or_merit(net: Network, sides: Sides | None, power: int) -> float:
    if sides is None:
        return value(net, power)
    return merit(net, power)
