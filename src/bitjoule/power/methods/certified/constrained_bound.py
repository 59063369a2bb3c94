"""Bounding a box under side conditions. docs/certificate.md derives it."""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.fields import Array
from bitjoule.power.kernels.network import Network, log1p, sum_interference, sum_prices
from bitjoule.power.kernels.rows import (
    ANCHOR,
    BOUND_PRICE,
    FLOOR,
    GAIN,
    INTERFERENCE,
    INTERFERENCE_MAX,
    INTERFERENCE_MIN,
    LEAK,
    MU,
    MULTIPLIER,
    P_CIRCUIT,
    P_TOTAL,
    POWER_MAX,
    POWER_MIN,
    POWER_PRICE,
    TARGET,
    WEIGHT,
)
from bitjoule.power.kernels.sides import BOX_DUAL, Sides, consumed, earned
from bitjoule.power.kernels.surrogate import add_own_prices, maximise_surrogate, set_shares
from bitjoule.power.methods.certified.boxes import balancing_power
from bitjoule.power.methods.certified.peaks import priced_maximum

_DUAL_STEPS = 3  # a box goes on from the multipliers of its parent
_FAR_OFF = 1.5


@inline
def _bearable(net: Network, k: int, power: float) -> float:
    """The most interference in the box under which this power meets link k's floor."""
    floor, state = net.parameters[FLOOR, k], net.state
    i_min, i_max = state[INTERFERENCE_MIN, k], state[INTERFERENCE_MAX, k]
    return max(power / floor, i_min) if power < floor * i_max else i_max


@inline
def _set_secants(net: Network) -> None:
    """λ_i: the secant slope of φ_i over its range of I, at the anchor clipped to the box."""
    link, state = net.parameters, net.state
    for i in range(net.size):
        z = state[ANCHOR, i] = min(max(state[ANCHOR, i], state[POWER_MIN, i]), state[POWER_MAX, i])
        i_min, i_max = state[INTERFERENCE_MIN, i], _bearable(net, i, state[POWER_MAX, i])
        signal, leaked = link[GAIN, i] * z, link[LEAK, i] * z
        spread = max(i_max - i_min, 1e-9 * i_min)
        drop = log1p(signal * spread / ((i_min + leaked) * (i_max + leaked + signal)))
        state[MULTIPLIER, i] = link[WEIGHT, i] * drop / (consumed(net, i, z) * spread)


@inline
def _choose_duals(net: Network, sides: Sides) -> None:
    """Choose ν and η as the multipliers of the surrogate in the box. Any that are ≥ 0 would do."""
    state = net.state
    sum_interference(net, INTERFERENCE, ANCHOR)
    sum_prices(net, POWER_PRICE, MULTIPLIER)
    set_shares(net, ANCHOR, 0.0)
    add_own_prices(net, ANCHOR)
    duals = sides.vectors[BOX_DUAL]
    maximise_surrogate(net, sides, duals, state[POWER_MIN], state[POWER_MAX], _DUAL_STEPS, 1e-9)


@inline
def _polygon_maximum(net: Network, k: int) -> tuple[float, float]:
    """The maximum of φ(p, I) + λ (I − 1) − πp where p ≥ t·I, and a power near its maximisers.

    It lies on the lowest or the highest edge of I, or at the lower end of the floor's edge.
    """
    state, floor = net.state, net.parameters[FLOOR, k]
    price, multiplier = state[BOUND_PRICE, k], state[MULTIPLIER, k]
    high, i_min = state[POWER_MAX, k], state[INTERFERENCE_MIN, k]
    low, i_max = min(max(state[POWER_MIN, k], floor * i_min), high), _bearable(net, k, high)
    first, at_min = priced_maximum(net, k, i_min, price, low, high, state[ANCHOR, k])
    raised = min(max(low, floor * i_max), high)
    second, at_max = priced_maximum(net, k, i_max, price, raised, high, first)
    top = max(at_min + multiplier * (i_min - 1), at_max + multiplier * (i_max - 1))
    if raised > low:
        corner = _bearable(net, k, low)
        top = max(top, earned(net, k, low, corner) - price * low + multiplier * (corner - 1))
    link = net.parameters
    if link[MU, k] == 0 and link[LEAK, k] == 0 and first > second:
        drop = (at_min - at_max) * link[P_CIRCUIT, k] / link[WEIGHT, k]
        return top, min(max(balancing_power(net, k, drop, i_min, i_max), second), first)
    return top, 0.5 * (first + second)


@inner
def _lagrangian_bound(net: Network, duals: Array) -> float:
    """For the secants in MULTIPLIER and these multipliers of the rules. Moves the anchor."""
    state, budget_price = net.state, duals[net.size]
    for i in range(net.size):
        state[MULTIPLIER, i] += duals[i] * net.parameters[FLOOR, i]
    sum_prices(net, BOUND_PRICE, MULTIPLIER)
    upper = magnitude = budget_price * net.parameters[P_TOTAL, 0] if budget_price > 0 else 0.0
    for k in range(net.size):
        state[BOUND_PRICE, k] += budget_price
        if state[POWER_MAX, k] > 0:
            top, near = _polygon_maximum(net, k)
            upper += top
            magnitude += abs(top) + state[BOUND_PRICE, k] * state[POWER_MAX, k]
            magnitude += state[MULTIPLIER, k] * state[INTERFERENCE_MAX, k]
            state[ANCHOR, k] = 0.8 * near + 0.2 * state[TARGET, k]
    return upper + 1e-13 * magnitude


@inner
def upper_bound_within(net: Network, sides: Sides, known: float) -> float:
    """A bound on the priced objective where the box keeps the rules.

    Floors that leave only a sliver can throw their multipliers far off. So if those give nothing
    near the `known` bound, the box starts again from none.
    """
    duals = sides.vectors[BOX_DUAL]
    _set_secants(net)
    _choose_duals(net, sides)
    upper = _lagrangian_bound(net, duals)
    if upper < _FAR_OFF * known < math.inf:
        return upper
    for rule in range(net.size + 1):
        duals[rule] = 0.0
    _set_secants(net)
    unpriced = _lagrangian_bound(net, duals)
    return upper if upper < unpriced else unpriced
