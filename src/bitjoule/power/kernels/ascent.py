"""Ascent by best responses to interference prices, one link at a time."""

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import DOUBLES, fma, load, store, total, zeros
from bitjoule.power.kernels.network import (
    GEE,
    Network,
    copy,
    interference_price,
    price_consumption,
    sum_interference,
    value,
)
from bitjoule.power.kernels.response import best_response
from bitjoule.power.kernels.rows import (
    BEST,
    CONSUMPTION_PRICE,
    GAIN,
    INTERFERENCE,
    INTERFERENCE_PRICE,
    MU,
    P_CIRCUIT,
    P_MAX,
    P_MIN,
    POWER,
    WEIGHT,
)

_MOST_SWEEPS = 200


@inline
def _account_for(net: Network, k: int, change: float) -> None:
    """Bring every link's interference and its price up to a change of link k's power."""
    link, state = net.parameters, net.state
    for i in range(0, state.shape[1], DOUBLES):
        interference = fma(load(net.out_of, (k, i)), change, load(state, (INTERFERENCE, i)))
        store(state, (INTERFERENCE, i), interference)
        weight, gain = load(link, (WEIGHT, i)), load(link, (GAIN, i))
        mu, p_circuit = load(link, (MU, i)), load(link, (P_CIRCUIT, i))
        power = load(state, (POWER, i))
        price = interference_price(weight, gain, mu, p_circuit, power, interference)
        store(state, (INTERFERENCE_PRICE, i), price)


@inline
def _power_price(net: Network, k: int) -> float:
    """π_k."""
    state = net.state
    price = zeros(state)
    for i in range(0, state.shape[1], DOUBLES):
        price = fma(load(net.out_of, (k, i)), load(state, (INTERFERENCE_PRICE, i)), price)
    return state[CONSUMPTION_PRICE, k] + total(price)


@inner
def ascend(net: Network, sweeps: int, tol: float, last: int, held: bool) -> float:
    """Move each link of POWER in turn to its best response, until none moves by `tol`, relatively.

    Link `last` goes last, or not at all if `held`. Every move raises the objective, because φ is
    convex in I. Returns the value.
    """
    state, stale = net.state, True
    turns = net.size - 1 if held else net.size
    for _ in range(sweeps):
        if net.objective == GEE:
            price_consumption(net, value(net, POWER))
        settled = True
        for turn in range(last + 1, last + 1 + turns):
            if stale:
                sum_interference(net, INTERFERENCE, POWER)
                _account_for(net, 0, 0.0)
            k = turn if turn < net.size else turn - net.size
            old, interference = state[POWER, k], state[INTERFERENCE, k]
            price, limit = _power_price(net, k), net.parameters[P_MAX, k]
            least = net.parameters[P_MIN, k]
            new = best_response(net, k, interference, interference, price, least, limit, old)[0]
            settled &= abs(new - old) <= tol * new
            stale = False
            if abs(new - old) > 0.1 * tol * new or (new != old and new == limit):
                state[POWER, k] = new
                _account_for(net, k, new - old)
                if new < 1e-3 * old:  # subtracting nearly all of a sum leaves only its rounding
                    for i in range(net.size):
                        stale |= state[INTERFERENCE, i] < 1e-6 * old * net.out_of[k, i]
        if settled:
            break
    return value(net, POWER)


@inline
def climb(net: Network, best: float) -> float:
    """Ascend from POWER, and keep the result as BEST if it beats `best`."""
    found = ascend(net, _MOST_SWEEPS, 0.3 * net.accuracy, net.size - 1, False)
    if found > best:
        copy(net, BEST, POWER)
    return max(found, best)


@inline
def first_incumbent(net: Network) -> float:
    """Set BEST to POWER, or to what an ascent makes of it. Returns its value."""
    copy(net, BEST, POWER)
    return climb(net, value(net, POWER))
