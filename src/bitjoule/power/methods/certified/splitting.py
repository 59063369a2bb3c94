"""Where to split a box. Any choice keeps the certificate; a good one saves boxes."""

import math

from bitjoule.compiled.jit import inline
from bitjoule.power.kernels.network import WSEE, Network
from bitjoule.power.kernels.rows import (
    BOUND_PRICE,
    CONSUMPTION_PRICE,
    INTERFERENCE_MIN,
    INTERFERENCE_PRICE_MAX,
    POWER_MAX,
    POWER_MIN,
    POWER_PRICE_MAX,
    POWER_PRICE_MIN,
    WEIGHT,
)
from bitjoule.power.kernels.sides import Sides, consumed, rate_curve
from bitjoule.power.methods.certified.boxes import NO_LINK

_RATE_BEND = 0.05  # where rates are not divided by consumption, cuts do best nearer the middle


@inline
def _stake(net: Network, k: int, width: float) -> float:
    """What link k's interval is worth to itself, times what it costs the others in the bound."""
    state = net.state
    middle = state[POWER_MIN, k] + 0.35 * width
    slope = rate_curve(net, k, middle, state[INTERFERENCE_MIN, k])[0]
    own = net.parameters[WEIGHT, k] * slope * width / consumed(net, k, middle)
    unsure = state[INTERFERENCE_PRICE_MAX, k] + state[POWER_PRICE_MAX, k]
    cost = width * max(state[BOUND_PRICE, k] - state[CONSUMPTION_PRICE, k], 1e-30 * unsure)
    return (own + 0.01 * cost) * cost


@inline
def choose_split(net: Network, sides: Sides | None) -> tuple[int, float]:
    """The link that leaves most in doubt, and a cut: lower, the sooner its harm levels off."""
    state = net.state
    by_price_range = sides is None and net.objective == WSEE
    chosen, most = NO_LINK, 0.0
    for k in range(net.size):
        width = state[POWER_MAX, k] - state[POWER_MIN, k]
        if width > 1e-14 * state[POWER_MAX, k]:
            if by_price_range:
                doubt = width * (state[POWER_PRICE_MAX, k] - state[POWER_PRICE_MIN, k])
            else:
                doubt = _stake(net, k, width)
            if doubt > most:
                chosen, most = k, doubt
    if chosen == NO_LINK:
        return NO_LINK, 0.0
    curvature = 0.0
    for i in range(net.size):
        cross = net.out_of[chosen, i]
        curvature += cross * cross * state[INTERFERENCE_PRICE_MAX, i] / state[INTERFERENCE_MIN, i]
    low = state[POWER_MIN, chosen]
    width = state[POWER_MAX, chosen] - low
    bend = width * curvature / state[POWER_PRICE_MAX, chosen] if curvature > 0 else 0.0
    if not by_price_range:
        bend *= _RATE_BEND
    return chosen, low + width / (1 + math.sqrt(1 + bend))
