"""The peak of φ(p, I) − πp for a link with self-interference, in a bracket that signs prove."""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.power.kernels.network import Network
from bitjoule.power.kernels.response import fall_back
from bitjoule.power.kernels.rows import GAIN, LEAK, MU, P_CIRCUIT, WEIGHT
from bitjoule.power.kernels.sides import consumed, earned, power_at_slope, rate, rate_curve

_NEWTON_STEPS = 20  # after these the bracket is only halved
_MOST_STEPS = 200


@inline
def steepest_interference(net: Network, k: int, power: float, i_min: float, i_max: float) -> float:
    """The I in its range at which ∂φ/∂p is largest: where c peaks at this very p."""
    link = net.parameters
    if i_max == i_min or link[MU, k] == link[LEAK, k] == 0:
        return i_min
    gain, leak, drawn = link[GAIN, k], link[LEAK, k], consumed(net, k, power)
    fixed, varying = link[P_CIRCUIT, k] / drawn, link[MU, k] * power / drawn
    linear = varying * (gain + 2 * leak)
    root = math.sqrt(linear * linear + 4 * fixed * (1 + varying) * leak * (gain + leak))
    return min(max(power * (linear + root) / (2 * fixed), i_min), i_max)


@inline
def slope_terms(net: Network, k: int, power: float, interference: float) -> tuple[float, float]:
    """∂φ/∂p is the first, which the rate gains, less the second, which consumption takes."""
    link, drawn = net.parameters, consumed(net, k, power)
    share, taken = link[WEIGHT, k] / drawn, 0.0
    if link[MU, k] > 0:
        taken = share * rate(net, k, power, interference) * link[MU, k] / drawn
    return share * rate_curve(net, k, power, interference)[0], taken


@inner
def bracket_peak(
    net: Network,
    k: int,
    i_min: float,
    i_max: float,
    price: float,
    low: float,
    high: float,
    guess: float,
    bias: float,
) -> tuple[float, float]:
    """Two powers in [low, high] around the peak, for the I in its range that pushes it furthest up.

    Costs count `bias` times, which moves the peak to the safe side of any rounding. Each Newton
    step overshoots a little, so that the bracket closes from both sides.
    """
    link = net.parameters
    mu = link[MU, k]
    if link[WEIGHT, k] == 0 or high <= low:
        return low, low
    if mu == 0:
        guess = power_at_slope(net, k, i_min, price * link[P_CIRCUIT, k] / link[WEIGHT, k])
    p = max(guess, low) if guess < high else high
    under, over = low, high
    tried_under = tried_over = False
    for step in range(_MOST_STEPS):
        interference = steepest_interference(net, k, p, i_min, i_max)
        gained, taken = slope_terms(net, k, p, interference)
        cost = bias * (taken + price)
        if cost < gained:
            under, tried_under = p, True
        else:
            over, tried_over = p, True
        bend, drain = rate_curve(net, k, p, interference)[1], mu / consumed(net, k, p)
        goal = max(0.1 * net.accuracy * min(1 / (bend + drain), high - low), 1e-15 * p)
        if over - under <= goal:
            break
        move = (gained - cost) / (cost * bend + 2 * price * drain)
        p += move + (0.4 * goal if cost < gained else -0.4 * goal)
        if step + 1 >= _NEWTON_STEPS or not under < p < over:
            shift = 1 / (bend + drain) if under > 0 else 1e-9 * over
            p = fall_back(p, under, over, tried_under, tried_over, shift)
    return under, over


@inner
def priced_maximum(
    net: Network, k: int, interference: float, price: float, low: float, high: float, guess: float
) -> tuple[float, float]:
    """Nearly the maximiser on [low, high], and a bound on the maximum: φ is concave up to it."""
    under, over = bracket_peak(net, k, interference, interference, price, low, high, guess, 1.0)
    top = earned(net, k, under, interference) - price * under
    if over > under:
        gained, taken = slope_terms(net, k, under, interference)
        top += max(gained - taken - price, 0.0) * (over - under)
    return under, top
