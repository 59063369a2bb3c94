"""What can be said about the optimum inside a box of powers. docs/certificate.md derives it."""

import enum
import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.fields import Array
from bitjoule.power.kernels.network import (
    GEE,
    SUM_RATE,
    Network,
    link_price,
    log1p,
    sum_interference,
    sum_prices,
)
from bitjoule.power.kernels.response import best_response
from bitjoule.power.kernels.rows import (
    ANCHOR,
    BOUND_PRICE,
    GAIN,
    INTERFERENCE_MAX,
    INTERFERENCE_MIN,
    INTERFERENCE_PRICE_MAX,
    INTERFERENCE_PRICE_MIN,
    MU,
    MULTIPLIER,
    P_CIRCUIT,
    P_MAX,
    P_MIN,
    POWER_MAX,
    POWER_MIN,
    POWER_PRICE_MAX,
    POWER_PRICE_MIN,
    TRUE_MU,
    WEIGHT,
)

NO_LINK = -1
PAD = 1e-12


class Contraction(enum.Enum):
    EMPTY = 0  # the box holds no maximiser
    SETTLED = 1
    HALVED = 2  # some width did, so another round is worth its cost


@inline
def bound_interference(net: Network) -> None:
    """The range of each link's interference over the box."""
    sum_interference(net, INTERFERENCE_MIN, POWER_MIN)
    sum_interference(net, INTERFERENCE_MAX, POWER_MAX)


@inline
def sum_price_ranges(net: Network, surcharge: float) -> None:
    """The range of π from that of c. For `gee` a watt consumed may cost `surcharge` more."""
    sum_prices(net, POWER_PRICE_MAX, INTERFERENCE_PRICE_MAX)
    sum_prices(net, POWER_PRICE_MIN, INTERFERENCE_PRICE_MIN)
    if net.objective == GEE:
        for k in range(net.size):
            if net.parameters[TRUE_MU, k] > 0:
                net.state[POWER_PRICE_MAX, k] += surcharge * net.parameters[TRUE_MU, k]


@inline
def _bound_prices(net: Network, surcharge: float) -> None:
    """The ranges of c and π. c falls in I, and peaks in p at √(p_circuit·I / (mu·a))."""
    link, state = net.parameters, net.state
    for i in range(net.size):
        low, high = state[POWER_MIN, i], state[POWER_MAX, i]
        i_min, i_max = state[INTERFERENCE_MIN, i], state[INTERFERENCE_MAX, i]
        peak = high
        if link[MU, i] > 0:
            peak = math.sqrt(link[P_CIRCUIT, i] * i_min / (link[MU, i] * link[GAIN, i]))
            peak = min(max(peak, low), high)
        state[INTERFERENCE_PRICE_MAX, i] = link_price(net, i, peak, i_min)
        at_low, at_high = link_price(net, i, low, i_max), link_price(net, i, high, i_max)
        state[INTERFERENCE_PRICE_MIN, i] = min(at_low, at_high)
    sum_price_ranges(net, surcharge)


@inline
def _response_range(net: Network, k: int) -> tuple[float, float]:
    """Bounds on link k's best response, which may lie just outside its interval."""
    link, state = net.parameters, net.state
    i_min, i_max = state[INTERFERENCE_MIN, k], state[INTERFERENCE_MAX, k]
    price_min = state[POWER_PRICE_MIN, k] * (1 - PAD)
    price_max = state[POWER_PRICE_MAX, k] * (1 + PAD)
    pad = PAD * (state[POWER_MAX, k] + i_max / link[GAIN, k])
    low = max(state[POWER_MIN, k] - 4 * pad, 0.0)
    high = min(state[POWER_MAX, k] + 4 * pad, link[P_MAX, k])
    if link[MU, k] == 0:  # water-filling, which falls in I
        level, floor = link[WEIGHT, k] / link[P_CIRCUIT, k], 1 / link[GAIN, k]
        least = min(max(level / price_max - i_max * floor - pad, low), high)
        return least, min(max(level / price_min - i_min * floor + pad, low), high)
    most, error, _ = best_response(net, k, i_min, i_max, price_min, low, high, high)
    most = min(most + error + (pad if most > 0 else 0.0), high)
    # Interference lowers the response where I / a exceeds mu p² / p_circuit, and else raises it.
    turning = link[GAIN, k] * link[MU, k] / link[P_CIRCUIT, k]
    least, slack = most, 0.0
    if i_max >= turning * low * low:
        least, slack, _ = best_response(net, k, i_max, i_max, price_max, low, least, low)
    if i_min < turning * least * least and least > low:
        least, error, _ = best_response(net, k, i_min, i_min, price_max, low, least, least)
        slack += error
    return least - slack - (pad if least < link[P_MAX, k] else 0.0), most


@inline
def order_twins(net: Network, twins: Array) -> None:
    """twins[k] is an earlier link that can trade places with k, or NO_LINK. It sends no less."""
    state = net.state
    for k in range(net.size - 1, 0, -1):
        if twins[k] != NO_LINK:
            state[POWER_MIN, twins[k]] = max(state[POWER_MIN, twins[k]], state[POWER_MIN, k])


@inline
def reach_a_limit(net: Network) -> bool:
    """Keep the points at which some link is at its limit. False if the box has none."""
    state, count, last = net.state, 0, 0
    for k in range(net.size):
        if state[POWER_MAX, k] >= net.parameters[P_MAX, k] > 0:
            count, last = count + 1, k
    if count == 1:
        state[POWER_MIN, last] = state[POWER_MAX, last]
    return count > 0


@inline
def has_halved(low: float, high: float, earlier_width: float) -> bool:
    return earlier_width > 1e-6 * high and high - low < 0.5 * earlier_width


@inner
def contract(net: Network, twins: Array, surcharge: float) -> Contraction:
    """Cut away what cannot hold a maximiser, which is a fixed point of the best responses."""
    link, state, halved = net.parameters, net.state, False
    _bound_prices(net, surcharge)
    for k in range(net.size):
        low, high = state[POWER_MIN, k], state[POWER_MAX, k]
        width = high - low
        if link[P_MAX, k] > link[P_MIN, k]:
            least, most = _response_range(net, k)
            low, high = max(low, least), min(high, most)
        if twins[k] != NO_LINK:
            high = min(high, state[POWER_MAX, twins[k]])
        if low > high:
            return Contraction.EMPTY
        state[POWER_MIN, k], state[POWER_MAX, k] = low, high
        halved |= has_halved(low, high, width)
    order_twins(net, twins)
    if net.objective == SUM_RATE and not reach_a_limit(net):  # else scaling up would gain
        return Contraction.EMPTY
    bound_interference(net)
    return Contraction.HALVED if halved else Contraction.SETTLED


@inline
def is_wide(net: Network) -> bool:
    state = net.state
    for k in range(net.size):
        if state[POWER_MAX, k] - state[POWER_MIN, k] > 0.03 * state[POWER_MAX, k]:
            return True
    return False


@inline
def _set_multipliers(net: Network) -> None:
    """λ_i: the secant slope of φ_i over its range of I, at the anchor clipped to the box."""
    link, state = net.parameters, net.state
    for i in range(net.size):
        z = state[ANCHOR, i] = min(max(state[ANCHOR, i], state[POWER_MIN, i]), state[POWER_MAX, i])
        i_min, i_max = state[INTERFERENCE_MIN, i], state[INTERFERENCE_MAX, i]
        signal, consumed = link[GAIN, i] * z, link[MU, i] * z + link[P_CIRCUIT, i]
        spread = max(i_max - i_min, 1e-9 * i_min)
        drop = log1p(signal * spread / (i_min * (i_max + signal)))
        state[MULTIPLIER, i] = link[WEIGHT, i] * drop / (consumed * spread)


@inline
def balancing_power(net: Network, k: int, drop: float, i_min: float, i_max: float) -> float:
    """The power at which link k's rate, with no self-interference, falls by `drop` over the range.

    As the next anchor, it makes the two ends of I count alike in the bound, which is then least.
    """
    ratio = math.expm1(max(drop, 0.0))
    room = max(i_max - i_min - ratio * i_min, 1e-300)
    return ratio * i_min * i_max / (net.parameters[GAIN, k] * room)


@inner
def upper_bound(net: Network) -> float:
    """U = Σ_k max of φ_k(p, I) + λ_k (I − 1) − π_k p, over the box and the two ends of I.

    It bounds the priced objective in the box. Moves the anchor toward its maximiser.
    """
    link, state = net.parameters, net.state
    upper = magnitude = 0.0
    _set_multipliers(net)
    sum_prices(net, BOUND_PRICE, MULTIPLIER)
    for k in range(net.size):
        low, high = state[POWER_MIN, k], state[POWER_MAX, k]
        i_min, i_max = state[INTERFERENCE_MIN, k], state[INTERFERENCE_MAX, k]
        price, multiplier = state[BOUND_PRICE, k], state[MULTIPLIER, k]
        if high > 0:
            anchor = state[ANCHOR, k]
            first, _, at_min = best_response(net, k, i_min, i_min, price, low, high, anchor)
            second, _, at_max = best_response(net, k, i_max, i_max, price, low, high, first)
            upper += max(at_min + multiplier * (i_min - 1), at_max + multiplier * (i_max - 1))
            magnitude += price * max(first, second) + multiplier * i_max
            state[ANCHOR, k] = 0.5 * (first + second)
            if link[MU, k] == 0 and first > second:
                drop = (at_min - at_max) * link[P_CIRCUIT, k] / link[WEIGHT, k]
                balanced = min(max(balancing_power(net, k, drop, i_min, i_max), second), first)
                state[ANCHOR, k] = 0.2 * anchor + 0.8 * balanced
    return upper + 1e-13 * (upper + magnitude)
