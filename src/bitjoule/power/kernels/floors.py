"""Whether the floors can be met, and how to move any powers to ones that meet them."""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.power.kernels.elimination import solve_in_place
from bitjoule.power.kernels.network import Network, copy, sum_interference
from bitjoule.power.kernels.rows import (
    BEST,
    CENTRE,
    DRIFT,
    FLOOR,
    FLOOR_RATE,
    FLOOR_ROUNDING,
    GAIN,
    INTERFERENCE,
    LEAK,
    LEAST,
    P_MAX,
    P_TOTAL,
)
from bitjoule.power.kernels.sides import (
    BOX_DUAL,
    CLIMB_DUAL,
    RIGHT_SIDE,
    SOLUTION,
    Sides,
    row_sum,
)
from bitjoule.power.kernels.work import count_elimination, count_products

NEGLIGIBLE_DRIFT = 1e-8
_SHARE_HALVINGS = 10
_ROUNDING = 1e-13


@inline
def power_per_interference(net: Network, i: int, rate: float) -> float:
    """The p / I at which link i has this rate: γ / (a − γ s). Infinite if it never has."""
    sinr = math.expm1(min(rate, 600.0))
    room = net.parameters[GAIN, i] - sinr * net.parameters[LEAK, i]
    return sinr / room if room > 0 else math.inf


@inline
def headroom(net: Network, power: int) -> float:
    """The factor by which a row of powers may grow until it meets a limit or the budget."""
    most = math.inf
    for i in range(net.size):
        if net.state[power, i] > 0:
            most = min(most, net.parameters[P_MAX, i] / net.state[power, i])
    return min(most, net.parameters[P_TOTAL, 0] / row_sum(net, power)) if most < math.inf else most


@inline
def scale(net: Network, power: int, factor: float) -> None:
    for i in range(net.size):
        net.state[power, i] = min(factor * net.state[power, i], net.parameters[P_MAX, i])


@inline
def scale_into_budget(net: Network, power: int) -> None:
    budget, spent = net.parameters[P_TOTAL, 0], row_sum(net, power)
    if spent > budget:
        scale(net, power, budget / spent)


@inline
def scale_to_the_limits(net: Network, power: int) -> None:
    """Which raises every SINR."""
    factor = headroom(net, power)
    if factor < math.inf:
        scale(net, power, factor)


@inner
def find_least(net: Network, sides: Sides, lowered: bool) -> float:
    """Set LEAST from (1 − t·B) p = t. Returns its headroom, or 0 if there is no p.

    With t `lowered` by its rounding, as FLOOR is, no powers that meet the floors lie below LEAST.
    """
    link, solution, count = net.parameters, sides.vectors[SOLUTION], 0
    for i in range(net.size):
        net.state[LEAST, i] = 0.0
        if link[FLOOR, i] > link[P_MAX, i]:
            return 0.0
        if link[FLOOR, i] > 0:
            sides.chosen[count] = i
            count += 1
    for row in range(count):
        i = sides.chosen[row]
        floor = link[FLOOR, i] if lowered else link[FLOOR, i] / (1 - link[FLOOR_ROUNDING, i])
        for column in range(count):
            sides.matrix[row, column] = -floor * net.into[i, sides.chosen[column]]
        sides.matrix[row, row] = 1.0
        solution[row] = floor
    count_elimination(net, count)
    if not solve_in_place(sides.matrix, solution, count):
        return 0.0
    for row in range(count):
        if not solution[row] < math.inf:
            return 0.0
        net.state[LEAST, sides.chosen[row]] = solution[row]
    return headroom(net, LEAST)


@inline
def _come_nearest(net: Network, sides: Sides) -> None:
    """Set BEST to the least powers for about the largest share of the floors that can be met."""
    link, reached = net.parameters, 0.0
    for halving in range(1, _SHARE_HALVINGS + 1):
        share = reached + 0.5**halving
        for i in range(net.size):
            link[FLOOR, i] = power_per_interference(net, i, share * link[FLOOR_RATE, i])
        if find_least(net, sides, True) >= 1:
            reached = share
            copy(net, BEST, LEAST)


@inline
def _drift(net: Network, sides: Sides) -> float:
    """How far the floors' rounding moves LEAST, relatively, or 0 if that is negligible.

    The largest interference at LEAST, which BEST holds too, bounds how much it is magnified.
    """
    link, state = net.parameters, net.state
    rounding = interference = drift = 0.0
    for i in range(net.size):
        if link[FLOOR, i] > 0:
            rounding = max(rounding, link[FLOOR_ROUNDING, i])
            interference = max(interference, state[LEAST, i] / link[FLOOR, i])
    if rounding * interference <= NEGLIGIBLE_DRIFT:
        return 0.0
    solved = find_least(net, sides, False) > 0
    for i in range(net.size):
        if link[FLOOR, i] > 0:
            drift = max(drift, state[LEAST, i] / state[BEST, i] - 1 if solved else math.inf)
    copy(net, LEAST, BEST)
    return drift if drift > NEGLIGIBLE_DRIFT else 0.0


@inline
def _write_rules(net: Network, sides: Sides) -> None:
    link, vectors = net.parameters, sides.vectors
    for i in range(net.size):
        floor = link[FLOOR, i]
        for j in range(net.size):
            sides.rules[i, j] = -floor * net.into[i, j]
        sides.rules[i, i] = 1.0
        sides.rules[net.size, i] = -1.0
        vectors[RIGHT_SIDE, i] = floor if floor > 0 else -math.inf
    vectors[RIGHT_SIDE, net.size] = -link[P_TOTAL, 0]
    for rule in range(net.size + 1):
        vectors[CLIMB_DUAL, rule] = vectors[BOX_DUAL, rule] = 0.0


@inner
def reach_floors(net: Network, sides: Sides) -> bool:
    """Set LEAST, DRIFT, CENTRE and the rules, and BEST to LEAST.

    False if the floors are out of reach, and BEST then comes as near as it can.
    """
    net.state[DRIFT, 0] = 0.0
    room = find_least(net, sides, True)
    if room < 1:
        _come_nearest(net, sides)
        return False
    copy(net, BEST, LEAST)
    net.state[DRIFT, 0] = _drift(net, sides)
    copy(net, CENTRE, LEAST)
    if room < math.inf:
        scale(net, CENTRE, 0.5 * (1 + room))
    _write_rules(net, sides)
    return True


@inline
def _lift(net: Network, power: int) -> bool:
    """Raise each link to its floor, as far as the limits allow. Returns whether any was below."""
    link, state, below = net.parameters, net.state, False
    sum_interference(net, INTERFERENCE, power)
    for i in range(net.size):
        needed = link[FLOOR, i] * state[INTERFERENCE, i]
        if state[power, i] < needed * (1 - _ROUNDING):
            state[power, i] = min(needed, link[P_MAX, i])
            below = True
    scale_into_budget(net, power)
    return below


@inline
def share_of_the_way(net: Network, power: int) -> float:
    """How far one can go from CENTRE toward a row of powers, up to 1, and keep the floors."""
    link, state, share = net.parameters, net.state, 1.0
    sum_interference(net, INTERFERENCE, power)
    for i in range(net.size):
        missing = link[FLOOR, i] * state[INTERFERENCE, i] - state[power, i]
        if missing > _ROUNDING * state[power, i]:
            spare = state[CENTRE, i] - link[FLOOR, i]
            for j in range(net.size):
                spare -= link[FLOOR, i] * net.into[i, j] * state[CENTRE, j]
            share = min(share, spare / (spare + missing) if spare > 0 else 0.0)
    return share


@inline
def move_toward_centre(net: Network, power: int, share: float) -> None:
    state = net.state
    for i in range(net.size):
        mixed = share * state[power, i] + (1 - share) * state[CENTRE, i]
        state[power, i] = min(mixed, net.parameters[P_MAX, i])


@inner
def repair(net: Network, power: int) -> None:
    """Move a row of powers to nearby ones that keep every limit and floor."""
    for i in range(net.size):
        net.state[power, i] = min(max(net.state[power, i], 0.0), net.parameters[P_MAX, i])
    scale_into_budget(net, power)
    for _ in range(3):
        count_products(net, 1)
        if not _lift(net, power):
            return
    move_toward_centre(net, power, share_of_the_way(net, power))
