"""The iterative baselines."""

import math

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline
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
    set_tolls,
    value,
)

_PRICE, _DIRECTION = SCRATCH, SCRATCH + 1


@inline
def _surrogate_step(net: Network, now: float) -> float:
    """Toward the maximiser of each link's own rate, less everything else linearised at BEST.

    Returns the objective's slope that way.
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
    return slope / consumed


@entry
def approximate(
    net: Network, control: Control, samples: Samples, iterations: int, tol: float
) -> None:
    """Successive concave approximation with Armijo steps, from full power."""
    t = net.table
    for s in range(len(samples.power)):
        begin(control, s)
        done = not load_sample(net, samples, s)
        copy(net, BEST, LIMIT)
        now = value(net, BEST)
        for _ in range(iterations):
            record(control, now)
            if done or stopped(control):
                break
            slope, length, done = _surrogate_step(net, now), 1.0, True
            while length * slope > 1e-3 * tol * now and length > 1e-12:
                for k in range(net.size):
                    t[POWER, k] = min(max(t[BEST, k] + length * t[_DIRECTION, k], 0.0), t[LIMIT, k])
                trial = value(net, POWER)
                if trial >= now + 1e-4 * length * slope:
                    done, now = trial - now <= tol * now, trial
                    copy(net, BEST, POWER)
                    break
                length *= 0.5
        deliver(net, samples, s, 0.0, done)


@entry
def minimise_errors(
    net: Network, control: Control, samples: Samples, iterations: int, tol: float
) -> None:
    """Scalar WMMSE from full power, for the weighted sum rate whatever the objective is."""
    t = net.table
    for s in range(len(samples.power)):
        begin(control, s)
        done, last = not load_sample(net, samples, s), -1.0
        copy(net, BEST, LIMIT)
        for _ in range(iterations):
            interfere(net, INTERFERENCE, BEST)
            if control.history.shape[1]:
                record(control, value(net, BEST))
            rate = 0.0
            for i in range(net.size):
                signal, heard = t[OWN, i] * t[BEST, i], t[INTERFERENCE, i]
                rate += t[WEIGHT, i] * log1p(signal / heard)
                t[HARM, i] = t[WEIGHT, i] * signal / (heard * (heard + signal))
            done, last = done or rate - last <= tol * rate, rate
            if done or stopped(control):
                break
            charge(net, _PRICE, HARM)
            for k in range(net.size):
                if t[BEST, k] > 0:
                    wish = t[WEIGHT, k] * t[OWN, k] * math.sqrt(t[BEST, k]) / t[INTERFERENCE, k]
                    amplitude = wish / (t[_PRICE, k] + t[OWN, k] * t[HARM, k])
                    t[BEST, k] = (
                        min(amplitude * amplitude, t[LIMIT, k])
                        if amplitude * amplitude > 1e-100 * t[LIMIT, k]
                        else 0.0
                    )
        deliver(net, samples, s, 0.0, done)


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
