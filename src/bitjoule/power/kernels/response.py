"""A link's best response to its interference and to a price on its power."""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.power.kernels.network import Network, log1p
from bitjoule.power.kernels.rows import GAIN, MU, P_CIRCUIT, P_MAX, POWER, SELFISH, WEIGHT

_NEWTON_STEPS = 20  # after these the bracket is only halved
_MOST_STEPS = 1200  # enough halvings for any pair of doubles


@inline
def fall_back(
    p: float,
    under: float,
    over: float,
    tried_under: bool,
    tried_over: bool,
    shift: float,
) -> float:
    """In place of Newton's p: an untried end that it points past, or else the bracket's middle.

    The middle is on a scale that crosses many decades quickly.
    """
    if p >= over and not tried_over:
        return over
    if p <= under and not tried_under:
        return under
    if over > 4 * (under + shift):
        return math.sqrt((under + shift) * (over + shift)) - shift
    return 0.5 * (under + over)


@inner
def best_response(
    net: Network,
    k: int,
    interference_min: float,
    interference_max: float,
    price: float,
    low: float,
    high: float,
    guess: float,
) -> tuple[float, float, float]:
    """Maximise φ_k(p, I) − price·p on [low, high], where it has one peak.

    I is whichever in its range pushes the peak furthest up. With s = I / a, q = p + s and
    y = q·(mu·ln(1 + p/s) / D + price·D / w), the slope is w·(1 − y) / (q·D). Returns the
    maximiser, a bound on its error, and an upper bound on the maximum.
    """
    link = net.parameters
    weight, mu, p_circuit = link[WEIGHT, k], link[MU, k], link[P_CIRCUIT, k]
    s_min, s_max = interference_min / link[GAIN, k], interference_max / link[GAIN, k]
    cost = price / weight
    if mu == 0:  # water-filling
        p = min(max(1 / (cost * p_circuit) - s_min, low), high)
        return p, 0.0, weight * (log1p(p / s_min) / p_circuit - cost * p)
    p = min(max(guess, low), high)
    under, over = low, high
    tried_under = tried_over = False
    for step in range(_MOST_STEPS):
        s = min(max(mu * p * p / p_circuit, s_min), s_max) if s_max > s_min else s_min
        q, consumed = p + s, mu * p + p_circuit
        earned = log1p(p * (1 / s)) * (1 / consumed)  # both divisions then run beside the logarithm
        y = q * (mu * earned + cost * consumed)
        top = weight * (earned - cost * p)
        if y < 1:
            under, tried_under = p, True
        else:
            over, tried_over = p, True
        if (y < 1 and p >= high) or (y >= 1 and p <= low):
            return p, 0.0, top
        move = q * (1 - y) / (y + 2 * cost * mu * q * q)
        error = abs(move) if step < _NEWTON_STEPS else over - under
        if error <= net.accuracy * q and error * mu <= net.accuracy * consumed:
            slack = weight * abs(1 - y) * error / (q * consumed)
            return min(max(p + move, under), over), error, top + slack
        p += move
        if step + 1 >= _NEWTON_STEPS or not under < p < over:
            p = fall_back(p, under, over, tried_under, tried_over, s_min)
    return p, high - low, math.inf


@inner
def start_selfishly(net: Network) -> None:
    """Each link's best response to no interference and no price, as SELFISH and as POWER."""
    link, state = net.parameters, net.state
    for k in range(net.size):
        ratio = link[GAIN, k] * link[P_CIRCUIT, k] / link[MU, k] if link[MU, k] > 0 else 0.0
        guess = (math.sqrt(2 * ratio) + ratio / (1.5 + 0.8 * log1p(ratio))) / link[GAIN, k]
        power, _, _ = best_response(net, k, 1.0, 1.0, 0.0, 0.0, link[P_MAX, k], guess)
        state[SELFISH, k] = state[POWER, k] = power
