"""One network in a kernel: its interference, its prices and its value.

Link i earns φ_i(p, I) = w_i ln(1 + a_i p / I) / D_i(p). That is `wsee`, and with D = 1 the sum
rate. `gee` is at most t when the sum rate, less the price t·mu on power, stays under t·Σ p_circuit.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import DOUBLES, fma, load, padded, store
from bitjoule.errors import unknown
from bitjoule.fields import Array
from bitjoule.power.kernels.rows import (
    BEST,
    CONSUMPTION_PRICE,
    DRIFT,
    GAIN,
    INTERFERENCE,
    MU,
    P_CIRCUIT,
    P_MAX,
    P_MIN,
    P_TOTAL,
    PARAMETER_ROWS,
    POWER,
    STATE_ROWS,
    TRUE_MU,
    TRUE_P_CIRCUIT,
    WEIGHT,
)

WSEE, GEE, WMEE, SUM_RATE, MAX_MIN, FAIR, LEAST_POWER = range(7)
_CODES = {
    "wsee": WSEE,
    "gee": GEE,
    "wmee": WMEE,
    "sum-rate": SUM_RATE,
    "max-min": MAX_MIN,
    "proportional-fair": FAIR,
    "least-power": LEAST_POWER,
}
OUT_OF_REACH = -1.0  # in place of a bound: no powers meet the floors
_IN_REGISTERS = 24  # links. Up to here a product keeps its sums in registers.


class Network(NamedTuple):
    size: int
    objective: int
    accuracy: float  # of a best response, relative
    parameters: Array  # see rows.py
    state: Array
    into: Array  # b_ij at [i, j]: what receiver i picks up
    out_of: Array  # b_ij at [j, i]: whom transmitter j disturbs


def new_network(size: int, objective: str, tol: float) -> Network:
    if objective not in _CODES:
        raise unknown("objective for this method", objective, _CODES)
    length = padded(size, DOUBLES)
    parameters = np.zeros((PARAMETER_ROWS, length))
    parameters[P_CIRCUIT] = 1  # so that the padding divides safely
    parameters[P_TOTAL] = math.inf
    state = np.zeros((STATE_ROWS, length))
    into, out_of = np.zeros((size, length)), np.zeros((size, length))
    accuracy = min(1e-3, 0.3 * math.sqrt(tol))
    return Network(size, _CODES[objective], accuracy, parameters, state, into, out_of)


class Samples(NamedTuple):
    """The problem's fields, each with 1 or S samples, and then the answers."""

    gains: Array  # the own ones over the SNR gap
    noise: Array
    p_max: Array
    mu: Array
    p_circuit: Array
    weights: Array  # times the rates' scale
    power: Array  # on entry a start, for the kernels that take one
    bound: Array
    converged: Array
    drift: Array  # of the least powers under rounding; 0 where it is negligible


@inner
def load_sample(net: Network, samples: Samples, s: int) -> bool:
    """Set up sample s. A link that cannot earn gets the limit 0. Returns whether any can."""
    link, state = net.parameters, net.state
    gains, noise = row_of(samples.gains, s), row_of(samples.noise, s)
    p_max, weights = row_of(samples.p_max, s), row_of(samples.weights, s)
    mu, p_circuit = row_of(samples.mu, s), row_of(samples.p_circuit, s)
    divides = net.objective in (WSEE, WMEE)
    any_live = False
    for i in range(net.size):
        inverse = 1 / noise[i]
        for j in range(net.size):
            net.into[i, j] = net.out_of[j, i] = gains[i, j] * inverse if i != j else 0.0
        live = gains[i, i] * inverse > 1e-200 and p_max[i] > 0 and weights[i] > 0
        any_live |= live
        link[GAIN, i] = gains[i, i] * inverse if live else 1.0
        link[WEIGHT, i] = weights[i] / math.log(2) if live else 1.0
        link[P_MAX, i] = p_max[i] if live else 0.0
        link[MU, i] = mu[i] if divides and live else 0.0
        link[P_CIRCUIT, i] = p_circuit[i] if divides and live else 1.0
        link[TRUE_MU, i] = mu[i]
        link[TRUE_P_CIRCUIT, i] = p_circuit[i]
        state[CONSUMPTION_PRICE, i] = state[BEST, i] = 0.0
    return any_live


@inline
def start_from(net: Network, powers: Array) -> None:
    """Set POWER, within the limits."""
    for i in range(net.size):
        net.state[POWER, i] = min(
            max(powers[i], net.parameters[P_MIN, i]), net.parameters[P_MAX, i]
        )


@inline
def store_answer(net: Network, samples: Samples, s: int, bound: float, converged: bool) -> None:
    for i in range(net.size):
        samples.power[s, i] = net.state[BEST, i]
    samples.bound[s] = bound
    samples.converged[s] = converged
    samples.drift[s] = net.state[DRIFT, 0]


@inline
def log1p(x: float) -> float:
    """As accurate as the certificate needs, and twice as fast as the library's."""
    if x > 1e-2:
        return math.log(1 + x)
    tail = 1 / 5 - x * (1 / 6 - x * (1 / 7 - x / 8))
    return x * (1 - x * (1 / 2 - x * (1 / 3 - x * (1 / 4 - x * tail))))


@inline
def copy(net: Network, into: int, source: int) -> None:
    for i in range(0, net.state.shape[1], DOUBLES):
        store(net.state, (into, i), load(net.state, (source, i)))


@inline
def _product(
    net: Network, matrix: Array, into: int, source: int, base: float, share: float
) -> None:
    """state[into] = base + share · CONSUMPTION_PRICE + state[source] · matrix."""
    state = net.state
    small = net.size <= _IN_REGISTERS
    for i in range(0, state.shape[1], DOUBLES):
        row = fma(load(state, (CONSUMPTION_PRICE, i)), share, base)
        if small:
            for j in range(net.size):
                row = fma(load(matrix, (j, i)), state[source, j], row)
        store(state, (into, i), row)
    if small:
        return
    for j in range(net.size):  # reads the matrix in order, and skips the links that are off
        factor = state[source, j]
        if factor:
            for i in range(0, state.shape[1], DOUBLES):
                store(state, (into, i), fma(load(matrix, (j, i)), factor, load(state, (into, i))))


@inline
def sum_interference(net: Network, into: int, power: int) -> None:
    """I_i = 1 + Σ_j b_ij p_j."""
    _product(net, net.out_of, into, power, 1.0, 0.0)


@inline
def sum_prices(net: Network, into: int, interference_price: int) -> None:
    """π_k = t·mu_k + Σ_i b_ik c_i."""
    _product(net, net.into, into, interference_price, 0.0, 1.0)


@inline
def interference_price(
    weight: float, gain: float, mu: float, p_circuit: float, power: float, interference: float
) -> float:
    """c = −∂φ/∂I, for numbers or vectors."""
    signal = gain * power
    return weight * signal / (interference * (interference + signal) * (mu * power + p_circuit))


@inline
def link_price(net: Network, i: int, power: float, interference: float) -> float:
    """Link i's `interference_price`."""
    link = net.parameters
    return interference_price(
        link[WEIGHT, i], link[GAIN, i], link[MU, i], link[P_CIRCUIT, i], power, interference
    )


@inline
def link_value(net: Network, i: int, power: float, interference: float) -> float:
    """φ_i(p, I)."""
    link = net.parameters
    rate = link[WEIGHT, i] * log1p(link[GAIN, i] * power / interference)
    return rate / (link[MU, i] * power + link[P_CIRCUIT, i])


@inner
def value(net: Network, power: int) -> float:
    """The objective at a row of powers. Leaves their INTERFERENCE."""
    link, state = net.parameters, net.state
    earned = consumed = 0.0
    least = math.inf
    sum_interference(net, INTERFERENCE, power)
    for i in range(net.size):
        p = state[power, i]
        own = link_value(net, i, p, state[INTERFERENCE, i])
        earned += own
        consumed += link[TRUE_MU, i] * p + link[TRUE_P_CIRCUIT, i]
        if link[P_MAX, i] > 0:
            least = min(least, own)
    if net.objective in (WSEE, SUM_RATE):
        return earned
    if net.objective == GEE:
        return earned / consumed
    if net.objective == WMEE:
        return least if least < math.inf else 0.0
    return math.nan


@inline
def price_consumption(net: Network, efficiency: float) -> float:
    """Dinkelbach's prices for `gee`. Returns the sum that the priced rate must beat."""
    fixed = 0.0
    for i in range(net.size):
        net.state[CONSUMPTION_PRICE, i] = efficiency * net.parameters[TRUE_MU, i]
        fixed += efficiency * net.parameters[TRUE_P_CIRCUIT, i]
    return fixed
