"""The concave surrogate Σ share_k r_k(p_k, I_k) − price_k p_k, maximised under the linear rules.

Each I_k is held. For given multipliers the links then separate, and each has a closed form. So
Newton's method works on the multipliers, of which few are positive.
"""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import DOUBLES, fma, load, total, zeros
from bitjoule.fields import Array
from bitjoule.power.kernels.elimination import solve_in_place
from bitjoule.power.kernels.network import FAIR, Network
from bitjoule.power.kernels.rows import (
    COMPLIANCE,
    INTERFERENCE,
    MU,
    NET_PRICE,
    NET_PRICE_STEP,
    P_MAX,
    POWER_PRICE,
    SHARE,
    TARGET,
    WEIGHT,
)
from bitjoule.power.kernels.sides import (
    RIGHT_SIDE,
    SLACK,
    SOLUTION,
    Sides,
    consumed,
    earns,
    power_at_slope,
    rate,
    rate_curve,
    row_sum,
    total_weight,
)
from bitjoule.power.kernels.work import afford_system

_STUCK = 1e-7  # the share of its compliance that a link at an end of its interval is given
_IDLE_SHARE = 1e-3  # of the mean: the curvature that a link of weight 0 is given
_MOST_TRIALS = 60


@inline
def set_shares(net: Network, power: int, value: float) -> None:
    """SHARE = ∂f/∂r at a row of powers, whose INTERFERENCE and value are known."""
    link, state = net.parameters, net.state
    per_weight = value / total_weight(net) if net.objective == FAIR else 0.0
    for k in range(net.size):
        p = state[power, k]
        share = link[WEIGHT, k] / consumed(net, k, p) if earns(net, k) else 0.0
        if net.objective == FAIR and share > 0:
            share *= per_weight / rate(net, k, p, state[INTERFERENCE, k])
        state[SHARE, k] = share


@inline
def add_own_prices(net: Network, power: int) -> None:
    """Add to POWER_PRICE what a link's consumption costs itself.

    A link that earns nothing would answer prices in jumps. It gets a small share, and a price
    that takes the slope of that back.
    """
    link, state = net.parameters, net.state
    idle = _IDLE_SHARE * row_sum(net, SHARE) / net.size + 1e-200
    for k in range(net.size):
        p, interference = state[power, k], state[INTERFERENCE, k]
        if state[SHARE, k] == 0:
            state[SHARE, k] = idle
            state[POWER_PRICE, k] += idle * rate_curve(net, k, p, interference)[0]
        elif link[MU, k] > 0:
            own = state[SHARE, k] * rate(net, k, p, interference)
            state[POWER_PRICE, k] += own * link[MU, k] / consumed(net, k, p)


@inline
def _response(net: Network, k: int, price: float, low: Array, high: Array) -> float:
    state = net.state
    free = power_at_slope(net, k, state[INTERFERENCE, k], price / state[SHARE, k])
    return max(free, low[k]) if free < high[k] else high[k]


@inline
def _respond(net: Network, sides: Sides, duals: Array, low: Array, high: Array) -> None:
    """Set NET_PRICE, TARGET and COMPLIANCE for these multipliers."""
    state = net.state
    for k in range(net.size):
        state[NET_PRICE, k] = state[POWER_PRICE, k]
    for rule in range(net.size + 1):
        if duals[rule] > 0:
            for k in range(net.size):
                state[NET_PRICE, k] -= duals[rule] * sides.rules[rule, k]
    for k in range(net.size):
        p = state[TARGET, k] = _response(net, k, state[NET_PRICE, k], low, high)
        slope, bend = rate_curve(net, k, p, state[INTERFERENCE, k])
        compliance = 1 / (state[SHARE, k] * slope * bend) if net.parameters[P_MAX, k] > 0 else 0.0
        state[COMPLIANCE, k] = compliance if low[k] < p < high[k] else _STUCK * compliance


@inline
def _choose_rules(net: Network, sides: Sides, duals: Array, accuracy: float) -> int:
    """List the rules that are broken or priced. 0 if all of those just hold, as they should."""
    state, vectors = net.state, sides.vectors
    count, settled = 0, True
    for rule in range(net.size + 1):
        if vectors[RIGHT_SIDE, rule] > -math.inf:
            product = zeros(state)
            for k in range(0, state.shape[1], DOUBLES):
                product = fma(load(sides.rules, (rule, k)), load(state, (TARGET, k)), product)
            slack = vectors[SLACK, rule] = total(product) - vectors[RIGHT_SIDE, rule]
            if slack < 0 or duals[rule] > 0:
                size = state[TARGET, rule] if rule < net.size else -vectors[RIGHT_SIDE, rule]
                settled &= abs(slack) <= accuracy * size
                sides.chosen[count] = rule
                count += 1
    return 0 if settled else count


@inline
def _newton_system(net: Network, sides: Sides, count: int) -> None:
    """A · COMPLIANCE · Aᵀ and −SLACK, over the chosen rules."""
    state = net.state
    for row in range(count):
        first = sides.chosen[row]
        for column in range(row + 1):
            second, product = sides.chosen[column], zeros(state)
            for k in range(0, state.shape[1], DOUBLES):
                weighted = load(sides.rules, (first, k)) * load(state, (COMPLIANCE, k))
                product = fma(weighted, load(sides.rules, (second, k)), product)
            sides.matrix[row, column] = sides.matrix[column, row] = total(product)
        sides.matrix[row, row] *= 1 + 1e-13
        sides.vectors[SOLUTION, row] = -sides.vectors[SLACK, first]


@inline
def _newton_direction(net: Network, sides: Sides, duals: Array, count: int) -> int:
    """Set SOLUTION, without the rules whose multiplier it would take below 0. Counts the rest."""
    step = sides.vectors[SOLUTION]
    while count:
        if not afford_system(net, count):
            return 0
        _newton_system(net, sides, count)
        if not solve_in_place(sides.matrix, step, count):
            return 0
        kept = 0
        for row in range(count):
            if duals[sides.chosen[row]] > 0 or step[row] >= 0:
                sides.chosen[kept] = sides.chosen[row]
                kept += 1
        if kept == count:
            break
        count = kept
    return count


@inline
def _step_length(net: Network, descent: float, longest: float, low: Array, high: Array) -> float:
    """Roughly where the dual function, whose slope is −descent at first, stops falling."""
    state, length = net.state, min(1.0, longest)
    under, over = 0.0, math.inf
    for _ in range(_MOST_TRIALS):
        slope = -descent
        for k in range(net.size):
            step = state[NET_PRICE_STEP, k]
            moved = _response(net, k, state[NET_PRICE, k] + length * step, low, high)
            slope -= step * (moved - state[TARGET, k])
        if abs(slope) <= 0.2 * descent or (slope < 0 and length == longest):
            return length
        if slope < 0:
            under = length
        else:
            over = length
        if over == math.inf:
            length = min(4 * length, longest)
        elif under == 0:
            length = over / 16
        else:
            length = math.sqrt(under * over)
    return under


@inline
def _move_duals(
    net: Network, sides: Sides, duals: Array, count: int, low: Array, high: Array
) -> bool:
    """Go along SOLUTION. False if that gains nothing."""
    state, step = net.state, sides.vectors[SOLUTION]
    descent, longest = 0.0, 1e3
    for k in range(net.size):
        state[NET_PRICE_STEP, k] = 0.0
    for row in range(count):
        rule = sides.chosen[row]
        descent -= step[row] * sides.vectors[SLACK, rule]
        if step[row] < 0:
            longest = min(longest, duals[rule] / -step[row])
        for k in range(net.size):
            state[NET_PRICE_STEP, k] -= step[row] * sides.rules[rule, k]
    if not 0 < descent < math.inf:
        return False
    length = _step_length(net, descent, longest, low, high)
    for row in range(count):
        rule = sides.chosen[row]
        moved = duals[rule] + length * step[row]
        duals[rule] = moved if moved > 1e-14 * duals[rule] else 0.0
    return length > 0


@inner
def maximise_surrogate(
    net: Network, sides: Sides, duals: Array, low: Array, high: Array, steps: int, accuracy: float
) -> None:
    """Improve `duals`, and set TARGET within [low, high] and its SLACK.

    SHARE, POWER_PRICE and INTERFERENCE describe the surrogate.
    """
    for step in range(steps + 1):
        _respond(net, sides, duals, low, high)
        count = _choose_rules(net, sides, duals, accuracy)
        if count == 0 or step == steps:
            break
        count = _newton_direction(net, sides, duals, count)
        if not _move_duals(net, sides, duals, count, low, high):
            break
