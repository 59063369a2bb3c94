"""The iterative baselines."""

import math

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.power.kernels.network import (
    ALONE,
    BEST,
    CIRCUIT,
    GEE,
    HARM,
    INTERFERENCE,
    LIMIT,
    MU,
    OWN,
    POWER,
    SCRATCH,
    TOLL,
    WEIGHT,
    Network,
    Samples,
    charge,
    copy,
    deliver,
    interfere,
    link_harm,
    load_sample,
    log1p,
    respond,
    set_tolls,
    value,
)

_PRICE, _DIRECTION, _EARLIER = range(SCRATCH, SCRATCH + 3)
_CYCLE = 64  # WMMSE steps from one extrapolation to the next
_FAINTEST = 1e-100  # of the limit. WMMSE multiplies a power, so from 0 it would never come back.


@inline
def _surrogate_step(net: Network, now: float) -> tuple[float, float]:
    """Toward the maximiser of each link's own rate, less everything else linearised at BEST.

    Returns the objective's slope that way, and what divides the priced rate: for `gee`, Σ D.
    """
    t, slope, consumed = net.table, 0.0, 1.0
    if net.objective == GEE:
        consumed = set_tolls(net, 1.0)
        for i in range(net.size):
            consumed += t[TOLL, i] * t[BEST, i]
        set_tolls(net, now)
    for i in range(net.size):
        t[HARM, i] = link_harm(net, i, t[BEST, i], t[INTERFERENCE, i])
    charge(net, _PRICE, HARM)
    for k in range(net.size):
        p, s = t[BEST, k], t[INTERFERENCE, k] / t[OWN, k]
        drawn = t[MU, k] * p + t[CIRCUIT, k]
        share = t[WEIGHT, k] / drawn
        price = t[_PRICE, k] + share * log1p(p / s) * t[MU, k] / drawn
        t[_DIRECTION, k] = min(max(share / price - s, 0.0), t[LIMIT, k]) - p
        slope += (share / (p + s) - price) * t[_DIRECTION, k]
    return slope / consumed, consumed


@inline
def _response_gain(net: Network) -> float:
    """What the links' best responses to BEST would gain, given its INTERFERENCE and _PRICE.

    It is 0 exactly at a stationary point, however slowly an iteration would move from there.
    """
    t, gain = net.table, 0.0
    for k in range(net.size):
        p, heard, price = t[BEST, k], t[INTERFERENCE, k], t[_PRICE, k]
        earned = t[WEIGHT, k] * log1p(t[OWN, k] * p / heard) / (t[MU, k] * p + t[CIRCUIT, k])
        gain += respond(net, k, heard, heard, price, 0.0, t[LIMIT, k], p)[2] - (earned - price * p)
    return gain


@inline
def _armijo_step(net: Network, now: float, slope: float) -> float:
    """Move BEST along _DIRECTION. Returns its value, which is `now` if no step gains enough."""
    t, length = net.table, 1.0
    while length * slope > 1e-16 * now and length > 1e-30:
        for k in range(net.size):
            t[POWER, k] = min(max(t[BEST, k] + length * t[_DIRECTION, k], 0.0), t[LIMIT, k])
        trial = value(net, POWER)
        if trial >= now + 1e-4 * length * slope:
            copy(net, BEST, POWER)
            return trial
        length *= 0.5
    return now


@entry
def approximate(
    net: Network, control: Control, samples: Samples, iterations: int, tol: float
) -> None:
    """Successive concave approximation with Armijo steps, from full power."""
    for s in range(len(samples.power)):
        begin(control, s)
        stationary = not load_sample(net, samples, s)
        copy(net, BEST, LIMIT)
        now, last = value(net, BEST), -math.inf
        for _ in range(iterations):
            record(control, now)
            if stationary or stopped(control):
                break
            slope, consumed = _surrogate_step(net, now)
            if now - last <= tol * now:
                stationary = _response_gain(net) <= tol * now * consumed
            if stationary or now == last:
                break
            last = now
            now = _armijo_step(net, now, slope)
            if now == last:
                interfere(net, INTERFERENCE, BEST)
        deliver(net, samples, s, 0.0, stationary)


@inner
def _price_rates(net: Network) -> float:
    """Set INTERFERENCE, HARM and _PRICE for the weighted sum rate at BEST, and return that rate."""
    t, rate = net.table, 0.0
    interfere(net, INTERFERENCE, BEST)
    for i in range(net.size):
        signal, heard = t[OWN, i] * t[BEST, i], t[INTERFERENCE, i]
        rate += t[WEIGHT, i] * log1p(signal / heard)
        t[HARM, i] = t[WEIGHT, i] * signal / (heard * (heard + signal))
    charge(net, _PRICE, HARM)
    return rate


@inline
def _rate_gain(net: Network) -> float:
    """`_response_gain` for the weighted sum rate, whose responses are water-filling."""
    t, gain = net.table, 0.0
    for k in range(net.size):
        p, floor, price = t[BEST, k], t[INTERFERENCE, k] / t[OWN, k], t[_PRICE, k]
        move = min(max(t[WEIGHT, k] / price - floor, 0.0), t[LIMIT, k]) - p
        gain += t[WEIGHT, k] * math.log1p(move / (p + floor)) - price * move
    return gain


@inline
def _extrapolate(net: Network) -> None:
    """Go on from _EARLIER through BEST, in doubling strides on a log scale, while the rate rises.

    At a high SNR, plain WMMSE creeps along such a line for millions of steps.
    """
    t, rate = net.table, _price_rates(net)
    for _ in range(40):
        copy(net, POWER, BEST)
        for k in range(net.size):
            if t[LIMIT, k] > 0:
                further = t[BEST, k] * (t[BEST, k] / t[_EARLIER, k])
                t[BEST, k] = min(max(further, _FAINTEST * t[LIMIT, k]), t[LIMIT, k])
        trial = _price_rates(net)
        if not trial > rate:
            copy(net, BEST, POWER)
            break
        rate = trial


@entry
def minimise_errors(
    net: Network, control: Control, samples: Samples, iterations: int, tol: float
) -> None:
    """Scalar WMMSE from full power, for the weighted sum rate whatever the objective is."""
    t = net.table
    for s in range(len(samples.power)):
        begin(control, s)
        stationary, last = not load_sample(net, samples, s), -math.inf
        copy(net, BEST, LIMIT)
        for step in range(iterations):
            if step % _CYCLE == _CYCLE // 2:
                copy(net, _EARLIER, BEST)
            elif step % _CYCLE == _CYCLE - 1:
                _extrapolate(net)
            if control.history.shape[1]:
                record(control, value(net, BEST))
            rate = _price_rates(net)
            if rate - last <= tol * rate:
                stationary = _rate_gain(net) <= tol * rate
            if stationary or stopped(control):
                break
            last = rate
            for k in range(net.size):
                if t[LIMIT, k] > 0:
                    wish = t[WEIGHT, k] * t[OWN, k] * math.sqrt(t[BEST, k]) / t[INTERFERENCE, k]
                    amplitude = wish / (t[_PRICE, k] + t[OWN, k] * t[HARM, k])
                    power = max(amplitude * amplitude, _FAINTEST * t[LIMIT, k])
                    t[BEST, k] = min(power, t[LIMIT, k])
        for k in range(net.size):
            if t[BEST, k] <= _FAINTEST * t[LIMIT, k]:
                t[BEST, k] = 0.0
        deliver(net, samples, s, 0.0, stationary)


@entry
def switch(net: Network, control: Control, samples: Samples, exhaustive: bool) -> None:
    """The best pattern of links off or at `samples.power`: among all, or by single changes."""
    t = net.table
    for s in range(len(samples.power)):
        if load_sample(net, samples, s):
            for i in range(net.size):
                t[ALONE, i] = t[POWER, i] = t[BEST, i] = min(samples.power[s, i], t[LIMIT, i])
            best, step, untried = value(net, POWER), 0, net.size
            while (step + 1 < 1 << net.size if exhaustive else untried > 0) and not stopped(
                control
            ):
                step, k = step + 1, step % net.size
                if exhaustive:  # a Gray code changes the link of the lowest set bit
                    k = 0
                    while not step >> k & 1:
                        k += 1
                t[POWER, k] = t[ALONE, k] - t[POWER, k]
                trial, untried = value(net, POWER), untried - 1
                if trial > best:
                    best, untried = trial, net.size
                    copy(net, BEST, POWER)
                elif not exhaustive:
                    t[POWER, k] = t[BEST, k]
        deliver(net, samples, s, 0.0, True)
