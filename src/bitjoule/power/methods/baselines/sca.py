"""The kernel of successive concave approximation (Matthiesen et al. 2020)."""

import math

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline
from bitjoule.compiled.vectors import copy_row
from bitjoule.power.kernels.network import (
    GEE,
    Network,
    Samples,
    copy,
    link_price,
    link_value,
    load_sample,
    log1p,
    price_consumption,
    store_answer,
    sum_interference,
    sum_prices,
    value,
)
from bitjoule.power.kernels.response import best_response
from bitjoule.power.kernels.rows import (
    BEST,
    GAIN,
    INTERFERENCE,
    INTERFERENCE_PRICE,
    MU,
    P_CIRCUIT,
    P_MAX,
    POWER,
    POWER_PRICE,
    STEP,
    WEIGHT,
)
from bitjoule.power.kernels.sides import total_consumed


@inline
def _set_prices(net: Network, now: float) -> float:
    """POWER_PRICE at BEST, whose value is `now`. Returns what divides the rate: for `gee`, Σ D."""
    state, consumed = net.state, 1.0
    if net.objective == GEE:
        consumed = total_consumed(net, BEST)
        price_consumption(net, now)
    for i in range(net.size):
        state[INTERFERENCE_PRICE, i] = link_price(net, i, state[BEST, i], state[INTERFERENCE, i])
    sum_prices(net, POWER_PRICE, INTERFERENCE_PRICE)
    return consumed


@inline
def _surrogate_step(net: Network) -> float:
    """Set STEP toward the maximiser of each link's own rate, less all else linearised at BEST.

    Returns the priced objective's slope that way.
    """
    link, state, slope = net.parameters, net.state, 0.0
    for k in range(net.size):
        p, s = state[BEST, k], state[INTERFERENCE, k] / link[GAIN, k]
        consumed = link[MU, k] * p + link[P_CIRCUIT, k]
        share = link[WEIGHT, k] / consumed
        price = state[POWER_PRICE, k] + share * log1p(p / s) * link[MU, k] / consumed
        state[STEP, k] = min(max(share / price - s, 0.0), link[P_MAX, k]) - p
        slope += (share / (p + s) - price) * state[STEP, k]
    return slope


@inline
def _response_gain(net: Network) -> float:
    """What the links' best responses to BEST would gain together.

    It is 0 exactly at a stationary point, however slowly an iteration would move from there.
    """
    state, gain = net.state, 0.0
    for k in range(net.size):
        p, interference = state[BEST, k], state[INTERFERENCE, k]
        price, limit = state[POWER_PRICE, k], net.parameters[P_MAX, k]
        _, _, most = best_response(net, k, interference, interference, price, 0.0, limit, p)
        gain += most - (link_value(net, k, p, interference) - price * p)
    return gain


@inline
def _armijo_step(net: Network, now: float, slope: float) -> float:
    """Move BEST along STEP. Returns its value, which is `now` if no step gains enough."""
    state, length = net.state, 1.0
    while length * slope > 1e-16 * now and length > 1e-30:
        for k in range(net.size):
            moved = state[BEST, k] + length * state[STEP, k]
            state[POWER, k] = min(max(moved, 0.0), net.parameters[P_MAX, k])
        trial = value(net, POWER)
        if trial >= now + 1e-4 * length * slope:
            copy(net, BEST, POWER)
            return trial
        length *= 0.5
    sum_interference(net, INTERFERENCE, BEST)
    return now


@entry
def sca(net: Network, control: Control, samples: Samples, iterations: int, tol: float) -> None:
    """Armijo steps from full power."""
    for s in range(len(samples.power)):
        begin(control, s)
        stationary = not load_sample(net, samples, s)
        copy_row(net.state, BEST, net.parameters, P_MAX)
        now, last = value(net, BEST), -math.inf
        for _ in range(iterations):
            record(control, now)
            if stationary or stopped(control):
                break
            consumed = _set_prices(net, now)
            if now - last <= tol * now:
                stationary = _response_gain(net) <= tol * now * consumed
            if stationary or now == last:
                break
            last = now
            now = _armijo_step(net, now, _surrogate_step(net) / consumed)
        store_answer(net, samples, s, 0.0, stationary)
