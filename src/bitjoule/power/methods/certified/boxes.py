"""What can be said about the optimum inside a box of powers. docs/certificate.md derives it."""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.fields import Array
from bitjoule.power.kernels.network import (
    CIRCUIT,
    LIMIT,
    MU,
    OWN,
    SCRATCH,
    WEIGHT,
    Network,
    charge,
    interfere,
    link_harm,
    log1p,
    respond,
)

LOW, HIGH, ANCHOR = range(SCRATCH, SCRATCH + 3)
_QUIET, _LOUD, _MOST_HARM, _LEAST_HARM, _DEAR, _CHEAP, _SLOPE, _PRICE = range(
    SCRATCH + 3, SCRATCH + 11
)
_PAD = 1e-12


@inline
def refresh(net: Network) -> None:
    """The range of each link's interference over the box."""
    interfere(net, _QUIET, LOW)
    interfere(net, _LOUD, HIGH)


@inline
def _price_ranges(net: Network) -> None:
    t = net.table
    for i in range(net.size):
        low, high, quiet, loud = t[LOW, i], t[HIGH, i], t[_QUIET, i], t[_LOUD, i]
        worst = high
        if t[MU, i] > 0:
            worst = min(max(math.sqrt(t[CIRCUIT, i] * quiet / (t[MU, i] * t[OWN, i])), low), high)
        t[_MOST_HARM, i] = link_harm(net, i, worst, quiet)
        t[_LEAST_HARM, i] = min(link_harm(net, i, low, loud), link_harm(net, i, high, loud))
    charge(net, _DEAR, _MOST_HARM)
    charge(net, _CHEAP, _LEAST_HARM)


@inline
def _response_range(net: Network, k: int) -> tuple[float, float]:
    """Bounds on link k's best response, which may lie just outside its interval."""
    t = net.table
    quiet, loud, dear = t[_QUIET, k], t[_LOUD, k], t[_DEAR, k] * (1 + _PAD)
    pad = _PAD * (t[HIGH, k] + loud / t[OWN, k])
    low, high = max(t[LOW, k] - 4 * pad, 0.0), min(t[HIGH, k] + 4 * pad, t[LIMIT, k])
    most, error, _ = respond(net, k, quiet, loud, t[_CHEAP, k] * (1 - _PAD), low, high, high)
    most = min(most + error + pad * (most > 0), high)
    # Interference lowers the response where I / a exceeds mu p² / p_circuit, and else raises it.
    turning, least, slack = t[OWN, k] * t[MU, k] / t[CIRCUIT, k], most, 0.0
    if loud >= turning * low * low:
        least, slack, _ = respond(net, k, loud, loud, dear, low, least, low)
    if quiet < turning * least * least and least > low:
        least, error, _ = respond(net, k, quiet, quiet, dear, low, least, least)
        slack += error
    return least - slack - pad * (least < t[LIMIT, k]), most


@inner
def contract(net: Network, twins: Array) -> int:
    """Cut away what cannot hold a fixed point. −1 if nothing is left, 1 if a width halved, else 0.

    twins[k] is an earlier link that can trade places with k, or −1. It gets at least k's power.
    """
    t, halved = net.table, False
    _price_ranges(net)
    for k in range(net.size):
        width = t[HIGH, k] - t[LOW, k]
        if t[LIMIT, k] > 0:
            least, most = _response_range(net, k)
            t[LOW, k], t[HIGH, k] = max(t[LOW, k], least), min(t[HIGH, k], most)
        if twins[k] >= 0:
            t[HIGH, k] = min(t[HIGH, k], t[HIGH, twins[k]])
        if t[LOW, k] > t[HIGH, k]:
            return -1
        halved |= width > 1e-6 * t[HIGH, k] and t[HIGH, k] - t[LOW, k] < 0.5 * width
    for k in range(net.size - 1, 0, -1):
        if twins[k] >= 0:
            t[LOW, twins[k]] = max(t[LOW, twins[k]], t[LOW, k])
    refresh(net)
    return int(halved)


@inline
def is_wide(net: Network) -> bool:
    t = net.table
    for k in range(net.size):  # noqa: SIM110 (Numba has no generators)
        if t[HIGH, k] - t[LOW, k] > 0.03 * t[HIGH, k]:
            return True
    return False


@inner
def bound(net: Network) -> float:
    """An upper bound on the priced objective in the box. Moves the anchor toward its maximiser."""
    t, upper, magnitude = net.table, 0.0, 0.0
    for i in range(net.size):
        z = t[ANCHOR, i] = min(max(t[ANCHOR, i], t[LOW, i]), t[HIGH, i])
        quiet, loud, signal = t[_QUIET, i], t[_LOUD, i], t[OWN, i] * z
        spread = max(loud - quiet, 1e-9 * quiet)
        drop = log1p(signal * spread / (quiet * (loud + signal)))
        t[_SLOPE, i] = t[WEIGHT, i] * drop / ((t[MU, i] * z + t[CIRCUIT, i]) * spread)
    charge(net, _PRICE, _SLOPE)
    for k in range(net.size):
        low, high, quiet, loud, price = (
            t[LOW, k],
            t[HIGH, k],
            t[_QUIET, k],
            t[_LOUD, k],
            t[_PRICE, k],
        )
        if high > 0:
            first, _, calm = respond(net, k, quiet, quiet, price, low, high, t[ANCHOR, k])
            second, _, noisy = respond(net, k, loud, loud, price, low, high, first)
            upper += max(calm + t[_SLOPE, k] * (quiet - 1), noisy + t[_SLOPE, k] * (loud - 1))
            magnitude += price * max(first, second) + t[_SLOPE, k] * loud
            t[ANCHOR, k] = 0.5 * (first + second)
    return upper + 1e-13 * (upper + magnitude)


@inline
def choose_split(net: Network) -> tuple[int, float]:
    """The link whose width and range of prices leave most in doubt, and where to cut it."""
    t, chosen, most = net.table, -1, 0.0
    for k in range(net.size):
        width = t[HIGH, k] - t[LOW, k]
        doubt = width * (t[_DEAR, k] - t[_CHEAP, k])
        if doubt > most and width > 1e-14 * t[HIGH, k]:
            chosen, most = k, doubt
    if chosen < 0:
        return -1, 0.0
    width, bend = t[HIGH, chosen] - t[LOW, chosen], 0.0
    for i in range(net.size):
        bend += net.out_of[chosen, i] * net.out_of[chosen, i] * t[_MOST_HARM, i] / t[_QUIET, i]
    return chosen, t[LOW, chosen] + width / (1 + math.sqrt(1 + width * bend / t[_DEAR, chosen]))
