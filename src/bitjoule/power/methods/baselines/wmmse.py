"""The kernel of scalar WMMSE, which maximises the weighted sum rate whatever the objective is."""

import math

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.vectors import copy_row
from bitjoule.power.kernels.network import (
    Network,
    Samples,
    copy,
    interference_price,
    load_sample,
    log1p,
    store_answer,
    sum_interference,
    sum_prices,
    value,
)
from bitjoule.power.kernels.rows import (
    BEST,
    GAIN,
    INTERFERENCE,
    INTERFERENCE_PRICE,
    P_MAX,
    POWER,
    POWER_PRICE,
    SAVED,
    WEIGHT,
)

_CYCLE = 64  # steps from one extrapolation to the next
_MOST_STRIDES = 40
_FAINTEST = 1e-100  # of the limit. A step multiplies a power, so from 0 it would never come back.


@inner
def _price_rates(net: Network) -> float:
    """Set the interference and the prices for the weighted sum rate at BEST. Returns that rate."""
    link, state, rate = net.parameters, net.state, 0.0
    sum_interference(net, INTERFERENCE, BEST)
    for i in range(net.size):
        weight, gain = link[WEIGHT, i], link[GAIN, i]
        p, interference = state[BEST, i], state[INTERFERENCE, i]
        rate += weight * log1p(gain * p / interference)
        state[INTERFERENCE_PRICE, i] = interference_price(weight, gain, 0.0, 1.0, p, interference)
    sum_prices(net, POWER_PRICE, INTERFERENCE_PRICE)
    return rate


@inline
def _water_filling_gain(net: Network) -> float:
    """What the links' best responses to BEST would add to the rate: 0 where it is stationary."""
    link, state, gain = net.parameters, net.state, 0.0
    for k in range(net.size):
        p, price = state[BEST, k], state[POWER_PRICE, k]
        floor = state[INTERFERENCE, k] / link[GAIN, k]
        move = min(max(link[WEIGHT, k] / price - floor, 0.0), link[P_MAX, k]) - p
        gain += link[WEIGHT, k] * math.log1p(move / (p + floor)) - price * move
    return gain


@inline
def _set_power(net: Network, k: int, power: float) -> None:
    limit = net.parameters[P_MAX, k]
    net.state[BEST, k] = min(max(power, _FAINTEST * limit), limit)


@inline
def _step(net: Network) -> None:
    """√p_k ← w_k a_k √p_k / (I_k (π_k + a_k c_k)), with receivers and MSE weights put in."""
    link, state = net.parameters, net.state
    for k in range(net.size):
        if link[P_MAX, k] > 0:
            gain = link[GAIN, k]
            pull = link[WEIGHT, k] * gain * math.sqrt(state[BEST, k]) / state[INTERFERENCE, k]
            amplitude = pull / (state[POWER_PRICE, k] + gain * state[INTERFERENCE_PRICE, k])
            _set_power(net, k, amplitude * amplitude)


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
        trial = _price_rates(net)
        if not trial > rate:
            copy(net, BEST, POWER)
            break
        rate = trial


@entry
def wmmse(net: Network, control: Control, samples: Samples, iterations: int, tol: float) -> None:
    """From full power."""
    for s in range(len(samples.power)):
        begin(control, s)
        stationary, last = not load_sample(net, samples, s), -math.inf
        copy_row(net.state, BEST, net.parameters, P_MAX)
        for step in range(iterations):
            if step % _CYCLE == _CYCLE // 2:
                copy(net, SAVED, BEST)
            elif step % _CYCLE == _CYCLE - 1:
                _extrapolate(net)
            if control.history.shape[1]:
                record(control, value(net, BEST))
            rate = _price_rates(net)
            if rate - last <= tol * rate:
                stationary = _water_filling_gain(net) <= tol * rate
            if stationary or stopped(control):
                break
            last = rate
            _step(net)
        for k in range(net.size):
            if net.state[BEST, k] <= _FAINTEST * net.parameters[P_MAX, k]:
                net.state[BEST, k] = 0.0
        store_answer(net, samples, s, 0.0, stationary)
