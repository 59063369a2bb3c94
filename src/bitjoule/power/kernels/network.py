"""One network in a kernel: its value, the price of interference, and a link's best response.

Link i earns φ_i(p, I) = w_i ln(1 + a_i p / I) / D_i(p) and pays toll_i · p. That is `wsee`; with
D = 1 it is the sum rate; and `gee` is at most t when the sum rate with tolls t·mu stays under
t·Σ p_circuit.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import fma, load, padded, store
from bitjoule.fields import Array
from bitjoule.power.model import OBJECTIVES

LANES = 4
WSEE, GEE, WMEE, SUM_RATE = range(len(OBJECTIVES))

# Rows of Network.table. MU and CIRCUIT make D; DRAW and IDLE are the true consumption.
OWN, WEIGHT, LIMIT, MU, CIRCUIT, DRAW, IDLE, TOLL = range(8)
POWER, BEST, ALONE, INTERFERENCE, HARM = range(8, 13)  # the point at hand, the incumbent, …
SCRATCH = 13


class Network(NamedTuple):
    size: int
    objective: int
    accuracy: float  # of a best response, relative
    table: Array
    into: Array  # b_ij at [i, j]: what receiver i hears
    out_of: Array  # b_ij at [j, i]: whom transmitter j disturbs


def new_network(size: int, objective: str, tol: float) -> Network:
    length = padded(size, LANES)
    table, cross = np.zeros((SCRATCH + 12, length)), np.zeros((2, size, length))
    table[CIRCUIT] = 1  # so that the padding divides safely
    return Network(
        size,
        OBJECTIVES.index(objective),
        min(1e-3, 0.3 * math.sqrt(tol)),
        table,
        cross[0],
        cross[1],
    )


class Samples(NamedTuple):
    """The problem's fields, each with 1 or S samples, and the answers."""

    gains: Array
    fields: Array  # (5, 1 or S, L): noise, p_max, mu, p_circuit, weights
    power: Array
    bound: Array
    converged: Array


@inner
def load_sample(net: Network, samples: Samples, s: int) -> bool:
    """Set up sample s. A link that cannot earn gets the limit 0. Returns whether any can."""
    t, gains, any_live = net.table, row_of(samples.gains, s), False
    fields = samples.fields[:, min(s, samples.fields.shape[1] - 1)]
    divides = net.objective in (WSEE, WMEE)
    for i in range(net.size):
        inverse = 1 / fields[0, i]
        for j in range(net.size):
            net.into[i, j] = net.out_of[j, i] = gains[i, j] * inverse if i != j else 0.0
        live = gains[i, i] * inverse > 1e-200 and fields[1, i] > 0 and fields[4, i] > 0
        any_live |= live
        t[OWN, i] = gains[i, i] * inverse if live else 1.0
        t[WEIGHT, i] = fields[4, i] / math.log(2) if live else 1.0
        t[LIMIT, i] = fields[1, i] if live else 0.0
        t[DRAW, i], t[IDLE, i], t[TOLL, i], t[BEST, i] = fields[2, i], fields[3, i], 0.0, 0.0
        t[MU, i] = fields[2, i] if divides and live else 0.0
        t[CIRCUIT, i] = fields[3, i] if divides and live else 1.0
    return any_live


@inline
def log1p(x: float) -> float:
    """As accurate as the certificate needs, and twice as fast as the library's."""
    if x > 1e-2:
        return math.log(1 + x)
    return x * (
        1
        - x * (1 / 2 - x * (1 / 3 - x * (1 / 4 - x * (1 / 5 - x * (1 / 6 - x * (1 / 7 - x / 8))))))
    )


@inline
def copy(net: Network, into: int, source: int) -> None:
    for i in range(0, net.table.shape[1], LANES):
        store(net.table, (into, i), load(net.table, (source, i)))


@inline
def _product(
    net: Network, matrix: Array, into: int, source: int, base: float, share: float
) -> None:
    """table[into] = base + share · TOLL + table[source] · matrix."""
    t = net.table
    small = net.size <= 24  # then sums stay in registers; else rows are read in order, or skipped
    for i in range(0, t.shape[1], LANES):
        row = fma(load(t, (TOLL, i)), share, base)
        for j in range(net.size if small else 0):
            row = fma(load(matrix, (j, i)), t[source, j], row)
        store(t, (into, i), row)
    for j in range(0 if small else net.size):
        factor = t[source, j]
        for i in range(0, t.shape[1] if factor else 0, LANES):
            store(t, (into, i), fma(load(matrix, (j, i)), factor, load(t, (into, i))))


@inline
def interfere(net: Network, into: int, power: int) -> None:
    """I_i = 1 + Σ_j b_ij p_j."""
    _product(net, net.out_of, into, power, 1.0, 0.0)


@inline
def charge(net: Network, into: int, harm: int) -> None:
    """π_k = toll_k + Σ_i b_ik c_i."""
    _product(net, net.into, into, harm, 0.0, 1.0)


@inline
def harm(
    weight: float, own: float, mu: float, circuit: float, power: float, interference: float
) -> float:
    """c = −∂φ/∂I, for numbers or vectors."""
    signal = own * power
    return weight * signal / (interference * (interference + signal) * (mu * power + circuit))


@inline
def link_harm(net: Network, i: int, power: float, interference: float) -> float:
    t = net.table
    return harm(t[WEIGHT, i], t[OWN, i], t[MU, i], t[CIRCUIT, i], power, interference)


@inner
def value(net: Network, power: int) -> float:
    """The objective at a row of powers. Leaves their INTERFERENCE."""
    t, earned, consumed, least = net.table, 0.0, 0.0, math.inf
    interfere(net, INTERFERENCE, power)
    for i in range(net.size):
        p = t[power, i]
        own = (
            t[WEIGHT, i]
            * log1p(t[OWN, i] * p / t[INTERFERENCE, i])
            / (t[MU, i] * p + t[CIRCUIT, i])
        )
        earned += own
        consumed += t[DRAW, i] * p + t[IDLE, i]
        least = min(least, own) if t[LIMIT, i] > 0 else least
    return least if net.objective == WMEE else earned / consumed if net.objective == GEE else earned


@inline
def set_tolls(net: Network, efficiency: float) -> float:
    """Dinkelbach's prices for `gee`. Returns the sum that the priced rate must beat."""
    fixed = 0.0
    for i in range(net.size):
        net.table[TOLL, i] = efficiency * net.table[DRAW, i]
        fixed += efficiency * net.table[IDLE, i]
    return fixed


@inner
def respond(
    net: Network,
    k: int,
    quiet: float,
    loud: float,
    price: float,
    low: float,
    high: float,
    guess: float,
) -> tuple[float, float, float]:
    """Maximise φ_k(p, I) − price·p on [low, high], where it has one peak.

    With quiet < loud, I is whichever in that range pushes the peak furthest up. Returns the
    maximiser, a bound on its error, and an upper bound on the maximum.
    """
    t = net.table
    weight, mu, circuit = t[WEIGHT, k], t[MU, k], t[CIRCUIT, k]
    near, far, cost = quiet / t[OWN, k], loud / t[OWN, k], price / weight
    if mu == 0:
        p = min(max(1 / (cost * circuit) - near, low), high)
        return p, 0.0, weight * (log1p(p / near) / circuit - cost * p)
    p, under, over, below, above = min(max(guess, low), high), low, high, False, False
    for step in range(1200):
        s = min(max(mu * p * p / circuit, near), far) if far > near else near
        q, consumed = p + s, mu * p + circuit
        earned = log1p(p * (1 / s)) * (1 / consumed)  # both divisions then run beside the logarithm
        y = q * (mu * earned + cost * consumed)  # the slope is weight · (1 − y) / (q · consumed)
        top = weight * (earned - cost * p)
        if y < 1:
            under, below = p, True
        else:
            over, above = p, True
        if (y < 1 and p >= high) or (y >= 1 and p <= low):
            return p, 0.0, top
        move = q * (1 - y) / (y + 2 * cost * mu * q * q)
        error = abs(move) if step < 20 else over - under
        if error <= net.accuracy * q and error * mu <= net.accuracy * consumed:
            return (
                min(max(p + move, under), over),
                error,
                top + weight * abs(1 - y) * error / (q * consumed),
            )
        p += move
        if step >= 19 or not under < p < over:
            if p >= over and not above:
                p = high
            elif p <= under and not below:
                p = low
            else:  # halve the bracket, on a scale that crosses many decades quickly
                p = (
                    math.sqrt((under + near) * (over + near)) - near
                    if over > 4 * (under + near)
                    else 0.5 * (under + over)
                )
    return p, high - low, math.inf


@inner
def go_alone(net: Network) -> None:
    """Each link's best power without interference, as ALONE and as POWER."""
    t = net.table
    for k in range(net.size):
        ratio = t[OWN, k] * t[CIRCUIT, k] / t[MU, k] if t[MU, k] > 0 else 0.0
        guess = (math.sqrt(2 * ratio) + ratio / (1.5 + 0.8 * log1p(ratio))) / t[OWN, k]
        t[ALONE, k] = t[POWER, k] = respond(net, k, 1.0, 1.0, 0.0, 0.0, t[LIMIT, k], guess)[0]


@inline
def deliver(net: Network, samples: Samples, s: int, bound: float, converged: bool) -> None:
    for i in range(net.size):
        samples.power[s, i] = net.table[BEST, i]
    samples.bound[s], samples.converged[s] = bound, converged
