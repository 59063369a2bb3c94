"""`wmee` needs no search: bisection on the efficiency t that every link must reach.

Link i reaches t when p_i ≥ T_i(p) = (I_i / a_i)·(exp(t D_i / w_i) − 1). All of T's first and
second derivatives are positive, so Newton's method from below rises to the least such p without
passing it. If it leaves the limits, or I − T′ has a pivot that is not positive, there is none.
"""

import math

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.vectors import combine
from bitjoule.fields import Array
from bitjoule.power.kernels.network import (
    Network,
    Samples,
    copy,
    load_sample,
    store_answer,
    sum_interference,
    value,
)
from bitjoule.power.kernels.response import best_response, start_selfishly
from bitjoule.power.kernels.rows import (
    BEST,
    GAIN,
    INTERFERENCE,
    MU,
    P_CIRCUIT,
    P_MAX,
    POWER,
    SAVED,
    SELFISH,
    STEP,
    WEIGHT,
)

_PAD = 1e-13


@inline
def _linearise(net: Network, matrix: Array, target: float) -> bool:
    """Set STEP to T(p) − p and `matrix` to I − T′. False if T(p) is past a limit."""
    link, state = net.parameters, net.state
    sum_interference(net, INTERFERENCE, POWER)
    for i in range(net.size):
        p, interference = state[POWER, i], state[INTERFERENCE, i]
        exponent = 0.0
        if link[P_MAX, i] > 0:
            exponent = target * (link[MU, i] * p + link[P_CIRCUIT, i]) / link[WEIGHT, i]
        needed = math.expm1(min(exponent, 600.0)) / link[GAIN, i]
        state[STEP, i] = needed * interference - p
        if p + state[STEP, i] > link[P_MAX, i] * (1 + _PAD):
            return False
        for j in range(net.size):
            matrix[i, j] = -needed * net.into[i, j]
        growth = interference * (needed + 1 / link[GAIN, i])
        matrix[i, i] = 1 - growth * target * link[MU, i] / link[WEIGHT, i]
    return True


@inner
def _newton_step(net: Network, matrix: Array, control: Control, target: float) -> bool:
    """Raise POWER by one step. False if that shows `target` to be out of reach."""
    link, state, size = net.parameters, net.state, net.size
    if not _linearise(net, matrix, target):
        return False
    for i in range(size):  # Gaussian elimination
        if not matrix[i, i] > 0 or stopped(control):
            return False
        for j in range(i + 1, size):
            factor = -matrix[j, i] / matrix[i, i]
            combine(matrix, j, j, factor, i)
            matrix[j, i] = 0.0
            state[STEP, j] += factor * state[STEP, i]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            state[STEP, i] -= matrix[i, j] * state[STEP, j]
        state[STEP, i] /= matrix[i, i]
        raised = state[POWER, i] + max(state[STEP, i], 0.0)
        if not raised <= link[P_MAX, i] * (1 + _PAD):
            return False
        state[POWER, i] = min(raised, link[P_MAX, i])
    return True


@inline
def _interference_free_bound(net: Network) -> float:
    upper = math.inf
    for k in range(net.size):
        limit, guess = net.parameters[P_MAX, k], net.state[SELFISH, k]
        if limit > 0:
            upper = min(upper, best_response(net, k, 1.0, 1.0, 0.0, 0.0, limit, guess)[2])
    return upper


@inline
def _has_mute_link(net: Network, weights: Array) -> bool:
    """Whether a link counts but cannot send, which holds the minimum at 0."""
    mute = False
    for k in range(net.size):
        mute |= net.parameters[P_MAX, k] == 0 and weights[k] > 0
    return mute


@entry
def bisect_max_min(
    net: Network, matrix: Array, control: Control, samples: Samples, tol: float, max_steps: int
) -> None:
    """SAVED holds the least powers for the last t that was reached."""
    for s in range(len(samples.power)):
        begin(control, s)
        best = upper = 0.0
        if load_sample(net, samples, s):
            mute = _has_mute_link(net, row_of(samples.weights, s))
            copy(net, SAVED, BEST)  # all off
            start_selfishly(net)
            copy(net, BEST, POWER)
            best, upper = value(net, POWER), _interference_free_bound(net)
            record(control, 0.0 if mute else best)
            steps = 0
            while upper > (1 + 0.9 * tol) * best and steps < max_steps and not stopped(control):
                target = math.sqrt(max(best, 1e-300)) * math.sqrt(upper)
                copy(net, POWER, SAVED)
                while best < target * (1 - 0.05 * tol) and steps < max_steps:
                    steps += 1
                    if not _newton_step(net, matrix, control, target):
                        upper = target
                        break
                    found = value(net, POWER)
                    if found > best:
                        best = found
                        copy(net, BEST, POWER)
                if upper > target:
                    copy(net, SAVED, POWER)
                record(control, 0.0 if mute else best)
            upper = max(upper, best) * (1 + 1e-11)
            if mute:
                best = upper = 0.0
        store_answer(net, samples, s, upper, upper <= (1 + tol) * best)
