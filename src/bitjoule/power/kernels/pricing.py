"""A rough ascent under many floors, whose steps cost L² where those of the exact one cost L³.

It iterates the conditions that a maximiser meets. Link k faces the price
π_k = η + Σ_i b_ik (c_i + ν_i t_i), and sends the larger of its response and its floor t_k I_k. On
its floor, the multiplier ν_k is what the price exceeds the link's own slope by. Steps are damped,
and need not converge, so the best point that keeps every rule is kept.
"""

import math

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import inline, inner
from bitjoule.power.kernels.constrained_ascent import set_prices
from bitjoule.power.kernels.floors import repair, scale_into_budget
from bitjoule.power.kernels.network import GEE, Network, copy
from bitjoule.power.kernels.rows import (
    FLOOR,
    INTERFERENCE,
    LIMIT_PRICE,
    P_MAX,
    P_TOTAL,
    POWER,
    POWER_PRICE,
    SAVED,
    SHARE,
    TARGET,
)
from bitjoule.power.kernels.sides import (
    CLIMB_DUAL,
    Sides,
    merit,
    objective_at,
    power_at_slope,
    rate_curve,
    row_sum,
)
from bitjoule.power.kernels.work import count_products, is_spent

_MARGIN = 1.002  # above the floors, so that points keep them before they have settled
_LIMIT_STEP = 0.3
_FALL = 0.1  # the least share of its power that a link keeps in a step
_FAINTEST = 1e-30  # of the limit. A step multiplies a power, so from 0 it would never come back.
_BISECTIONS = 16
_BUDGET_PRICE_RANGE = 1e-12  # from the least η that is tried to the largest


@inline
def _needed(net: Network, k: int) -> float:
    return _MARGIN * net.parameters[FLOOR, k] * net.state[INTERFERENCE, k]


@inline
def _slope_on_floor(net: Network, k: int) -> float:
    state = net.state
    return state[SHARE, k] * rate_curve(net, k, _needed(net, k), state[INTERFERENCE, k])[0]


@inner
def _respond(net: Network, budget_price: float) -> bool:
    """Set TARGET. Returns whether it keeps the budget."""
    state = net.state
    for k in range(net.size):
        slope = (state[POWER_PRICE, k] + budget_price) / state[SHARE, k]
        free = power_at_slope(net, k, state[INTERFERENCE, k], slope)
        state[TARGET, k] = min(max(free, _needed(net, k)), net.parameters[P_MAX, k])
    return row_sum(net, TARGET) <= net.parameters[P_TOTAL, 0]


@inline
def _respond_within_budget(net: Network) -> float:
    """Set TARGET, and return η."""
    if _respond(net, 0.0):
        return 0.0
    over = 0.0  # at which every link is down on its floor
    for k in range(net.size):
        over = max(over, _slope_on_floor(net, k))
    under = _BUDGET_PRICE_RANGE * over
    for _ in range(_BISECTIONS):
        price = math.sqrt(under * over)
        if _respond(net, price):
            over = price
        else:
            under = price
    _respond(net, over)
    count_products(net, 2)
    return over


@inline
def _move(net: Network, sides: Sides, budget_price: float) -> None:
    """POWER goes halfway to TARGET on a log scale. A floor past the limit gets a further price."""
    link, state, duals = net.parameters, net.state, sides.vectors[CLIMB_DUAL]
    duals[net.size] = budget_price
    for k in range(net.size):
        needed, limit = _needed(net, k), link[P_MAX, k]
        if needed > 0:
            slope, extra = _slope_on_floor(net, k), state[LIMIT_PRICE, k]
            excess = min(needed / limit - 1, 1.0)
            state[LIMIT_PRICE, k] = extra = max(extra + _LIMIT_STEP * (extra + slope) * excess, 0.0)
            duals[k] = max(state[POWER_PRICE, k] + budget_price + extra - slope, 0.0)
        power = max(state[POWER, k], _FAINTEST * limit)
        moved = max(math.sqrt(power * state[TARGET, k]), _FALL * power)
        state[POWER, k] = min(max(moved, needed), limit)
    scale_into_budget(net, POWER)


@inner
def follow_prices(net: Network, sides: Sides, control: Control, steps: int) -> float:
    """Move POWER, which need not keep the rules, to a point that does. Returns its value."""
    best = 0.0
    for k in range(net.size):
        net.state[LIMIT_PRICE, k] = sides.vectors[CLIMB_DUAL, k] = 0.0
    scale_into_budget(net, POWER)
    for _ in range(steps):
        found = merit(net, POWER)
        if found > best:
            best = found
            copy(net, SAVED, POWER)
        if is_spent(net) or stopped(control):
            break
        efficiency = objective_at(net, POWER) if net.objective == GEE else 0.0
        set_prices(net, efficiency, sides.vectors[CLIMB_DUAL])
        _move(net, sides, _respond_within_budget(net))
        count_products(net, 2)
    if best > 0:
        copy(net, POWER, SAVED)
    else:
        repair(net, POWER)
    return merit(net, POWER)
