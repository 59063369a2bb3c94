"""The kernel of scalar WMMSE, which maximises the weighted sum rate whatever the objective is."""

import math

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.vectors import copy_row
from bitjoule.power.kernels.floors import scale_into_budget
from bitjoule.power.kernels.network import (
    Network,
    Samples,
    copy,
    interference_price,
    log1p,
    store_answer,
    sum_interference,
    sum_prices,
)
from bitjoule.power.kernels.rows import (
    BEST,
    GAIN,
    INTERFERENCE,
    INTERFERENCE_PRICE,
    LEAK,
    P_MAX,
    P_TOTAL,
    POWER,
    POWER_PRICE,
    SAVED,
    WEIGHT,
)
from bitjoule.power.kernels.sides import Sides, load_either, row_sum, value_or_merit

_CYCLE = 64  # steps from one extrapolation to the next
_MOST_STRIDES = 40
_BISECTIONS = 45
_FAINTEST = 1e-100  # of the limit. A step multiplies a power, so from 0 it would never come back.


@inner
def _price_rates(net: Network) -> float:
    """Set the interference and the prices for the weighted sum rate at BEST. Returns that rate.

    Self-interference counts as interference here, for which a link pays its own price.
    """
    link, state, rate = net.parameters, net.state, 0.0
    sum_interference(net, INTERFERENCE, BEST)
    for i in range(net.size):
        weight, gain = link[WEIGHT, i], link[GAIN, i]
        p = state[BEST, i]
        interference = state[INTERFERENCE, i] = state[INTERFERENCE, i] + link[LEAK, i] * p
        rate += weight * log1p(gain * p / interference)
        state[INTERFERENCE_PRICE, i] = interference_price(weight, gain, 0.0, 1.0, p, interference)
    sum_prices(net, POWER_PRICE, INTERFERENCE_PRICE)
    for k in range(net.size):
        state[POWER_PRICE, k] += link[LEAK, k] * state[INTERFERENCE_PRICE, k]
    return rate


@inline
def _water_filling_gain(net: Network, budget_price: float) -> float:
    """What the links' best responses to BEST would add to the rate: 0 where it is stationary."""
    link, state, gain = net.parameters, net.state, 0.0
    for k in range(net.size):
        p, price = state[BEST, k], state[POWER_PRICE, k] + budget_price
        floor = state[INTERFERENCE, k] / link[GAIN, k]
        level = link[WEIGHT, k] / price if link[WEIGHT, k] > 0 else 0.0
        move = min(max(level - floor, 0.0), link[P_MAX, k]) - p
        gain += link[WEIGHT, k] * math.log1p(move / (p + floor)) - price * move
    if budget_price > 0:
        gain += budget_price * (link[P_TOTAL, 0] - row_sum(net, BEST))
    return gain


@inline
def _set_power(net: Network, k: int, power: float) -> None:
    limit = net.parameters[P_MAX, k]
    net.state[BEST, k] = min(max(power, _FAINTEST * limit), limit)


@inline
def _next_power(net: Network, k: int, budget_price: float) -> float:
    """√p_k ← w_k a_k √p_k / (I_k (π_k + η + a_k c_k)), with receivers and MSE weights put in."""
    link, state, gain = net.parameters, net.state, net.parameters[GAIN, k]
    if link[P_MAX, k] == 0 or link[WEIGHT, k] == 0:
        return 0.0
    pull = link[WEIGHT, k] * gain * math.sqrt(state[BEST, k]) / state[INTERFERENCE, k]
    amplitude = pull / (state[POWER_PRICE, k] + budget_price + gain * state[INTERFERENCE_PRICE, k])
    return min(amplitude * amplitude, link[P_MAX, k])


@inline
def _overspends(net: Network, budget_price: float) -> bool:
    spent = 0.0
    for k in range(net.size):
        spent += _next_power(net, k, budget_price)
    return spent > net.parameters[P_TOTAL, 0]


@inline
def _budget_price(net: Network, sides: Sides | None) -> float:
    """η: the least price on all power at which the next step keeps the budget."""
    if sides is None:
        return 0.0
    if not _overspends(net, 0.0):
        return 0.0
    under, over = 1e-150, 1e150
    for _ in range(_BISECTIONS):
        price = math.sqrt(under * over)
        if _overspends(net, price):
            under = price
        else:
            over = price
    return over


@inline
def _extrapolate(net: Network) -> None:
    """Go on from SAVED through BEST, in doubling strides on a log scale, while the rate rises.

    At a high SNR, plain WMMSE creeps along such a line.
    """
    state, rate = net.state, _price_rates(net)
    for _ in range(_MOST_STRIDES):
        copy(net, POWER, BEST)
        for k in range(net.size):
            if net.parameters[P_MAX, k] > 0:
                _set_power(net, k, state[BEST, k] * (state[BEST, k] / state[SAVED, k]))
        scale_into_budget(net, BEST)
        trial = _price_rates(net)
        if not trial > rate:
            copy(net, BEST, POWER)
            break
        rate = trial


@entry
def wmmse(
    net: Network,
    control: Control,
    samples: Samples,
    sides: Sides | None,
    iterations: int,
    tol: float,
) -> None:
    """From full power."""
    for s in range(len(samples.power)):
        begin(control, s)
        stationary, last = not load_either(net, sides, samples, s), -math.inf
        copy_row(net.state, BEST, net.parameters, P_MAX)
        if sides is not None:
            scale_into_budget(net, BEST)
        for step in range(iterations):
            if step % _CYCLE == _CYCLE // 2:
                copy(net, SAVED, BEST)
            elif step % _CYCLE == _CYCLE - 1:
                _extrapolate(net)
            if control.history.shape[1]:
                record(control, value_or_merit(net, sides, BEST))
            rate = _price_rates(net)
            budget_price = _budget_price(net, sides)
            if rate - last <= tol * rate:
                stationary = _water_filling_gain(net, budget_price) <= tol * rate
            if stationary or stopped(control):
                break
            last = rate
            for k in range(net.size):
                _set_power(net, k, _next_power(net, k, budget_price))
        for k in range(net.size):
            if net.state[BEST, k] <= _FAINTEST * net.parameters[P_MAX, k]:
                net.state[BEST, k] = 0.0
        store_answer(net, samples, s, 0.0, stationary)
