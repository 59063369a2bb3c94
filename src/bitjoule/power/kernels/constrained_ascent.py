"""Ascent under side conditions: Armijo steps toward the surrogate's maximiser."""

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import inline, inner
from bitjoule.fields import Array
from bitjoule.power.kernels.floors import (
    move_toward_centre,
    repair,
    scale_into_budget,
    scale_to_the_limits,
    share_of_the_way,
)
from bitjoule.power.kernels.network import (
    GEE,
    SUM_RATE,
    Network,
    copy,
    price_consumption,
    sum_prices,
)
from bitjoule.power.kernels.response import start_selfishly
from bitjoule.power.kernels.rows import (
    BEST,
    EARLIER,
    FLOOR,
    INTERFERENCE,
    INTERFERENCE_PRICE,
    P_MAX,
    P_MIN,
    POWER,
    POWER_PRICE,
    SHARE,
    STEP,
    TARGET,
    TRIAL,
    WEIGHT,
)
from bitjoule.power.kernels.sides import (
    CLIMB_DUAL,
    SLACK,
    Sides,
    merit,
    rate,
    rate_curve,
    rate_loss,
    total_consumed,
)
from bitjoule.power.kernels.surrogate import add_own_prices, maximise_surrogate, set_shares
from bitjoule.power.kernels.work import count_products, is_spent

_DUAL_STEPS = 40
_MOST_STEPS = 400
_CYCLE = 3  # steps from one extrapolation to the next
_MOST_STRIDES = 40
_PRODUCTS_IN_A_STEP = 12  # roughly, beside those that count themselves


@inline
def start_inside(net: Network) -> None:
    """Set POWER to the selfish powers, repaired."""
    start_selfishly(net)
    for k in range(net.size):
        if net.parameters[WEIGHT, k] == 0:
            net.state[POWER, k] = 0.0
    repair(net, POWER)


@inline
def pull_inside(net: Network, part: float) -> None:
    """Move POWER to `part` of the way from CENTRE to it, or to the first floor on that way."""
    scale_into_budget(net, POWER)
    move_toward_centre(net, POWER, part * share_of_the_way(net, POWER))


@inline
def set_prices(net: Network, now: float, floor_duals: Array | None) -> None:
    """The surrogate that touches the objective at POWER; for `gee`, the priced rate.

    With `floor_duals`, POWER_PRICE holds what a link's interference costs others' floors too.
    """
    state = net.state
    if net.objective == GEE:
        price_consumption(net, now)
    set_shares(net, POWER, now)
    for i in range(net.size):
        loss = rate_loss(net, i, state[POWER, i], state[INTERFERENCE, i])
        state[INTERFERENCE_PRICE, i] = state[SHARE, i] * loss
        if floor_duals is not None:
            state[INTERFERENCE_PRICE, i] += floor_duals[i] * net.parameters[FLOOR, i]
    sum_prices(net, POWER_PRICE, INTERFERENCE_PRICE)
    add_own_prices(net, POWER)


@inline
def _accept_trial(net: Network, needed: float) -> float:
    """Move POWER to TRIAL if its merit, which is returned, exceeds `needed`."""
    found = merit(net, TRIAL)
    if found > needed:
        copy(net, POWER, TRIAL)
    return found


@inline
def _dual_gain(net: Network, sides: Sides) -> float:
    """By duality, at least what the surrogate could gain over POWER: 0 where that is stationary."""
    state, vectors, gain = net.state, sides.vectors, 0.0
    for k in range(net.size):
        p, target, interference = state[POWER, k], state[TARGET, k], state[INTERFERENCE, k]
        rise = rate(net, k, target, interference) - rate(net, k, p, interference)
        gain += state[SHARE, k] * rise - state[POWER_PRICE, k] * (target - p)
    for rule in range(net.size + 1):
        if vectors[CLIMB_DUAL, rule] > 0:
            gain += vectors[CLIMB_DUAL, rule] * vectors[SLACK, rule]
    return gain


@inner
def surrogate_step(net: Network, sides: Sides, tol: float) -> tuple[float, bool, bool]:
    """One step from POWER. Returns its value, whether it moved, and whether it was stationary."""
    link, state = net.parameters, net.state
    now = merit(net, POWER)
    set_prices(net, now, None)
    duals = sides.vectors[CLIMB_DUAL]
    maximise_surrogate(net, sides, duals, link[P_MIN], link[P_MAX], _DUAL_STEPS, 1e-11)
    count_products(net, _PRODUCTS_IN_A_STEP)
    per_watt = 1 / total_consumed(net, POWER) if net.objective == GEE else 1.0
    stationary = _dual_gain(net, sides) * per_watt <= tol * now
    for k in range(net.size):
        own = rate_curve(net, k, state[POWER, k], state[INTERFERENCE, k])[0]
        state[STEP, k] = state[SHARE, k] * own - state[POWER_PRICE, k]
    repair(net, TARGET)
    slope = 0.0
    for k in range(net.size):
        slope += per_watt * state[STEP, k] * (state[TARGET, k] - state[POWER, k])
    length = 1.0
    while length * slope > 1e-16 * now and length > 1e-30:
        for k in range(net.size):
            mixed = (1 - length) * state[POWER, k] + length * state[TARGET, k]
            state[TRIAL, k] = min(mixed, link[P_MAX, k])
        needed = now + 1e-4 * length * slope
        found = _accept_trial(net, needed)
        if found > needed:
            return found, True, stationary
        length *= 0.5
    return now, False, stationary


@inline
def _extrapolate(net: Network, now: float) -> float:
    """Go on from EARLIER through POWER, in doubling strides, while the value rises."""
    state = net.state
    for _ in range(_MOST_STRIDES):
        for k in range(net.size):
            state[TRIAL, k] = 2 * state[POWER, k] - state[EARLIER, k]
        repair(net, TRIAL)
        found = _accept_trial(net, now)
        if not found > now:
            break
        now = found
    return now


@inner
def ascend_within(net: Network, sides: Sides, control: Control, steps: int, tol: float) -> float:
    """Ascend from POWER, which keeps the rules. Returns the value."""
    now = 0.0
    for step in range(steps):
        if net.objective == SUM_RATE:
            scale_to_the_limits(net, POWER)
        if step % _CYCLE == 1:
            copy(net, EARLIER, POWER)
        now, moved, stationary = surrogate_step(net, sides, tol)
        if stationary or not moved or is_spent(net) or stopped(control):
            break
        if step % _CYCLE == _CYCLE - 1:
            now = _extrapolate(net, now)
    return now


@inline
def climb_within(net: Network, sides: Sides, control: Control, best: float) -> float:
    """Ascend from POWER, and keep the result as BEST if it beats `best`."""
    found = ascend_within(net, sides, control, _MOST_STEPS, 1e-4 * net.accuracy**2)
    if found > best:
        copy(net, BEST, POWER)
    return max(found, best)
