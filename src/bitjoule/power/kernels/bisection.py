"""`wmee` needs no search: bisection on the efficiency t that every link must reach.

Link i reaches t when p_i ≥ T_i(p) = (I_i / a_i)·(exp(t D_i / w_i) − 1). All of T's first and
second derivatives are positive, so Newton's method from below rises to the least such p without
passing it. If it leaves the limits, or I − T′ has a pivot that is not positive, there is none.
"""

import math

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inner
from bitjoule.compiled.vectors import combine
from bitjoule.fields import Array
from bitjoule.power.kernels.network import (
    BEST,
    CIRCUIT,
    INTERFERENCE,
    LIMIT,
    MU,
    OWN,
    POWER,
    SCRATCH,
    WEIGHT,
    Network,
    Samples,
    copy,
    deliver,
    go_alone,
    interfere,
    load_sample,
    respond,
    value,
)

_FLOOR, _STEP = SCRATCH, SCRATCH + 1  # the least powers for the last t that was reached


@inner
def _newton(net: Network, matrix: Array, control: Control, target: float) -> bool:
    """Raise POWER by one step. False if that shows `target` to be out of reach."""
    t, size = net.table, net.size
    interfere(net, INTERFERENCE, POWER)
    for i in range(size):
        exponent = (
            target * (t[MU, i] * t[POWER, i] + t[CIRCUIT, i]) / t[WEIGHT, i]
            if t[LIMIT, i] > 0
            else 0.0
        )
        needed = math.expm1(min(exponent, 600.0)) / t[OWN, i]
        t[_STEP, i] = needed * t[INTERFERENCE, i] - t[POWER, i]
        if t[POWER, i] + t[_STEP, i] > t[LIMIT, i] * (1 + 1e-13):
            return False
        for j in range(size):
            matrix[i, j] = -needed * net.into[i, j]
        matrix[i, i] = (
            1 - t[INTERFERENCE, i] * (needed + 1 / t[OWN, i]) * target * t[MU, i] / t[WEIGHT, i]
        )
    for i in range(size):
        if not matrix[i, i] > 0 or stopped(control):
            return False
        for j in range(i + 1, size):
            factor = -matrix[j, i] / matrix[i, i]
            combine(matrix, j, j, factor, i)
            matrix[j, i] = 0.0
            t[_STEP, j] += factor * t[_STEP, i]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            t[_STEP, i] -= matrix[i, j] * t[_STEP, j]
        t[_STEP, i] /= matrix[i, i]
        raised = t[POWER, i] + max(t[_STEP, i], 0.0)
        if not raised <= t[LIMIT, i] * (1 + 1e-13):
            return False
        t[POWER, i] = min(raised, t[LIMIT, i])
    return True


@entry
def equalise(
    net: Network, matrix: Array, control: Control, samples: Samples, tol: float, max_steps: int
) -> None:
    t = net.table
    for s in range(len(samples.power)):
        begin(control, s)
        best = upper = 0.0
        any_live, silenced = load_sample(net, samples, s), False
        for k in range(net.size):  # a link that counts but cannot send holds the minimum at 0
            weight = samples.fields[4, min(s, samples.fields.shape[1] - 1), k]
            silenced |= t[LIMIT, k] == 0 and weight > 0
        if any_live:
            go_alone(net)
            copy(net, BEST, POWER)
            best, upper, steps = value(net, POWER), math.inf, 0
            record(control, 0.0 if silenced else best)
            for k in range(net.size):
                t[_FLOOR, k] = 0.0
                if t[LIMIT, k] > 0:
                    upper = min(
                        upper, respond(net, k, 1.0, 1.0, 0.0, 0.0, t[LIMIT, k], t[POWER, k])[2]
                    )
            while upper > (1 + 0.9 * tol) * best and steps < max_steps and not stopped(control):
                target = math.sqrt(max(best, 1e-300)) * math.sqrt(upper)
                copy(net, POWER, _FLOOR)
                while best < target * (1 - 0.05 * tol) and steps < max_steps:
                    steps += 1
                    if not _newton(net, matrix, control, target):
                        upper = target
                        break
                    found = value(net, POWER)
                    if found > best:
                        best = found
                        copy(net, BEST, POWER)
                if upper > target:
                    copy(net, _FLOOR, POWER)
                record(control, 0.0 if silenced else best)
            upper = max(upper, best) * (1 + 1e-11)
        if silenced:
            best = upper = 0.0
        deliver(net, samples, s, upper, upper <= (1 + tol) * best)
