"""From what the users receive to their rates, their MMSE receivers and the rate's gradient.

A user's covariance grows by one stream at a time, its own streams last. With x_d = Z⁻¹ y_d and
s_d = y_dᴴ x_d for the covariance Z so far, its rate is Σ_d ln(1 + s_d), and its combiners are
x_dᴴ / √(1 + s_d). Updating Z's factors keeps the noise at any SNR.
"""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.vectors import get, put, squared
from bitjoule.ris.methods.alternating.turns import Turns, link_sizes


@inline
def _add_stream(turns: Turns, link: int, stream: int) -> None:
    """Z += y yᴴ (Gill, Golub, Murray and Saunders 1974)."""
    size = link_sizes(turns)[0]
    lower, pivots, y = turns.receivers.lower, turns.receivers.pivots, turns.receivers.vector
    for r in range(size):
        y[r] = get(turns.received, link * size + r, stream)
    left = 1.0
    for j in range(size):
        before = pivots[j]
        pivots[j] += left * squared(y[j])
        for r in range(j + 1, size):
            y[r] -= y[j] * lower[r, j]
            lower[r, j] += y[j].conjugate() * y[r] * (left / pivots[j])
        left *= before / pivots[j]


@inline
def _solve(turns: Turns, link: int, stream: int) -> float:
    """Leave Z⁻¹ y in the vector, and return yᴴ Z⁻¹ y."""
    size, sinr = link_sizes(turns)[0], 0.0
    lower, pivots, x = turns.receivers.lower, turns.receivers.pivots, turns.receivers.vector
    for r in range(size):
        x[r] = get(turns.received, link * size + r, stream)
        for j in range(r):
            x[r] -= lower[r, j] * x[j]
    for r in range(size - 1, -1, -1):
        inverse = 1 / pivots[r]
        sinr += squared(x[r]) * inverse
        x[r] *= inverse
        for j in range(r + 1, size):
            x[r] -= lower[j, r].conjugate() * x[j]
    return sinr


@inline
def _link_rate(turns: Turns, link: int, first: int) -> float:
    """In nats, for a link whose own streams start at `first`."""
    receivers, (size, own) = turns.receivers, link_sizes(turns)
    for r in range(size):
        receivers.pivots[r] = 1.0
        for j in range(r):
            receivers.lower[r, j] = 0
    for stream in range(turns.shape.users * own):
        if not first <= stream < first + own:
            _add_stream(turns, link, stream)
    rate = 0.0
    for d in range(own):
        sinr = _solve(turns, link, first + d)
        rate += math.log1p(sinr)
        root = math.sqrt(1 + sinr)
        receivers.roots[link, d, d] = root
        for r in range(size):
            receivers.combiners[link, d, r] = receivers.vector[r].conjugate() * (1 / root)
        for j in range(d):
            heard = 0j
            for r in range(size):
                y = get(turns.received, link * size + r, first + d)
                heard += receivers.combiners[link, j, r] * y
            receivers.roots[link, d, j] = heard.conjugate()
        _add_stream(turns, link, first + d)
    for d in range(own):
        _solve(turns, link, first + d)
        for r in range(size):
            receivers.own_slopes[link, d, r] = receivers.vector[r]
    return rate


@inline
def _set_error_terms(turns: Turns, link: int) -> None:
    """The weighted MSE is tr(Yᴴ · loads · Y) − 2 Re tr(targetsᴴ · own columns of Y) + constant."""
    (size, own), weight = link_sizes(turns), turns.receivers.weights[link]
    combiners, roots = turns.receivers.combiners, turns.receivers.roots
    for r in range(size):
        for other in range(size):
            load = 0j
            for d in range(own):
                load += combiners[link, d, r].conjugate() * combiners[link, d, other]
            turns.loads[link * size + r, other] = load * weight
        for d in range(own):
            target = 0j
            for j in range(d + 1):
                target += roots[link, d, j] * combiners[link, j, r]
            turns.targets[link * size + r, d] = target.conjugate() * weight


@inner
def update_receivers(turns: Turns) -> float:
    """The best receivers and MSE weights for `received`. Returns the weighted rate."""
    users, own, rate = turns.shape.users, link_sizes(turns)[1], 0.0
    for carrier in range(turns.shape.carriers):
        for k in range(users):
            link = carrier * users + k
            rate += turns.receivers.weights[link] * _link_rate(turns, link, k * own)
            _set_error_terms(turns, link)
    return rate


@inner
def differentiate(turns: Turns, rate: float) -> None:
    """After `update_receivers`: d ln rate = 2 Re Σ by_received · d received."""
    users, (size, own), inverse = turns.shape.users, link_sizes(turns), 1 / rate
    for carrier in range(turns.shape.carriers):
        for k in range(users):
            link = carrier * users + k
            share = turns.receivers.weights[link] * inverse
            for r in range(size):
                row = link * size + r
                for stream in range(users * own):
                    loss = 0j
                    for other in range(size):
                        y = get(turns.received, link * size + other, stream)
                        loss += turns.loads[row, other] * y
                    put(turns.by_received, row, stream, loss.conjugate() * -inverse)
                for d in range(own):
                    slope = turns.receivers.own_slopes[link, d, r]
                    put(turns.by_received, row, k * own + d, slope.conjugate() * share)
