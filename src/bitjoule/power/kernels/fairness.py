"""`proportional-fair` by an interior-point method, since its logarithm is concave in x = ln p.

That logarithm is Σ ω_i ln r_i, with weights ω that sum to 1. Each condition has a slack that is
concave in x too: ln(p_i / (t_i I_i)) for a floor, 1 − p_i / p_max_i for a limit, and
1 − Σ p / p_total for the budget. So the Lagrangian lies below its tangent, which gives the bound.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.simd import DOUBLES, fma, load, store
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.power.kernels.constrained_ascent import pull_inside
from bitjoule.power.kernels.elimination import solve_in_place
from bitjoule.power.kernels.floors import reach_floors, scale_to_the_limits
from bitjoule.power.kernels.network import (
    OUT_OF_REACH,
    Network,
    Samples,
    copy,
    store_answer,
    sum_interference,
)
from bitjoule.power.kernels.rows import (
    FLOOR,
    GAIN,
    INTERFERENCE,
    P_MAX,
    P_TOTAL,
    POWER,
    RATE_SCALE,
    STEP,
    TRIAL,
    WEIGHT,
)
from bitjoule.power.kernels.sides import (
    SOLUTION,
    Sides,
    earns,
    has_mute_link,
    keep_if_better,
    load_sides,
    rate,
    rate_curve,
    row_sum,
    total_weight,
)

# The rows of Interior.conditions. Floors come first, then limits, then the budget.
_row = itertools.count()
_SLACK = next(_row)  # infinite for a condition that the problem does not have
_DUAL = next(_row)
_DUAL_STEP = next(_row)
_ROWS = next(_row)
_LONGEST_STEP = 8.0  # in ln p


class Interior(NamedTuple):
    conditions: Array
    slopes: Array  # of ln(p_i / I_i), or for the last row of Σ p / p_total, in x
    gradient: Array  # of the Lagrangian


def new_interior(net: Network) -> Interior:
    length = net.state.shape[1]
    conditions = np.zeros((_ROWS, 2 * net.size + 1))
    return Interior(conditions, np.zeros((net.size + 1, length)), np.zeros(net.size))


@inner
def _barrier(net: Network, inside: Interior, power: int, softness: float) -> float:
    """Σ ω ln r + softness · Σ ln slack, or −inf outside. Leaves the slacks and INTERFERENCE."""
    link, state, slacks = net.parameters, net.state, inside.conditions[_SLACK]
    weight, total = total_weight(net), 0.0
    sum_interference(net, INTERFERENCE, power)
    for i in range(net.size):
        p, interference = state[power, i], state[INTERFERENCE, i]
        floor, limit = link[FLOOR, i], link[P_MAX, i]
        slacks[i] = math.log(p / (floor * interference)) if floor > 0 else math.inf
        slacks[net.size + i] = 1 - p / limit if limit > 0 else math.inf
        if earns(net, i):
            total += link[WEIGHT, i] / weight * math.log(rate(net, i, p, interference))
    budget = link[P_TOTAL, 0]
    slacks[2 * net.size] = 1 - row_sum(net, power) / budget if budget < math.inf else math.inf
    for slack in slacks:
        if not slack > 0:
            return -math.inf
        if slack < math.inf:
            total += softness * math.log(slack)
    return total


@inline
def _elasticities(net: Network, i: int, weight: float) -> tuple[float, float]:
    """The slope of ω ln r in ln(p / I), on which alone r depends, and minus its second one."""
    if not earns(net, i):
        return 0.0, 0.0
    p, interference = net.state[POWER, i], net.state[INTERFERENCE, i]
    slope, bend = rate_curve(net, i, p, interference)
    first = p * slope / rate(net, i, p, interference)
    share = net.parameters[WEIGHT, i] / weight
    return share * first, share * first * max(first + p * bend - 1, 0.0)


@inline
def _set_slopes(net: Network, inside: Interior) -> None:
    state = net.state
    for i in range(net.size):
        for j in range(net.size):
            inside.slopes[i, j] = -net.into[i, j] * state[POWER, j] / state[INTERFERENCE, i]
        inside.slopes[i, i] = 1.0
        inside.slopes[net.size, i] = state[POWER, i] / net.parameters[P_TOTAL, 0]


@inline
def _limit_share(net: Network, k: int) -> float:
    limit = net.parameters[P_MAX, k]
    return net.state[POWER, k] / limit if limit > 0 else 0.0


@inner
def _gradient(net: Network, inside: Interior, multipliers: Array, out: Array) -> None:
    """The gradient of Σ ω ln r + Σ multiplier · slack."""
    size, weight = net.size, total_weight(net)
    for k in range(size):
        out[k] = -multipliers[size + k] * _limit_share(net, k)
        out[k] -= multipliers[2 * size] * inside.slopes[size, k]
    for i in range(size):
        pull = _elasticities(net, i, weight)[0] + multipliers[i]
        for k in range(size):
            out[k] += pull * inside.slopes[i, k]


@inline
def _add_outer_product(net: Network, matrix: Array, slopes: Array, i: int, factor: float) -> None:
    for j in range(net.size):
        scaled = factor * slopes[i, j]
        for k in range(0, slopes.shape[1], DOUBLES):
            store(matrix, (j, k), fma(load(slopes, (i, k)), scaled, load(matrix, (j, k))))


@inline
def _set_hessian(net: Network, inside: Interior, matrix: Array) -> None:
    """Minus the Lagrangian's, with each condition's dual / slack along its own slope.

    With v = e − α the slope of ln(p_i / I_i), minus its Hessian is diag(α) − α αᵀ.
    """
    size, weight, slopes = net.size, total_weight(net), inside.slopes
    slacks, duals = inside.conditions[_SLACK], inside.conditions[_DUAL]
    for j in range(size):
        for k in range(matrix.shape[1]):
            matrix[j, k] = 0.0
    for i in range(size):
        first, second = _elasticities(net, i, weight)
        pull = first + duals[i]
        _add_outer_product(net, matrix, slopes, i, second + duals[i] / slacks[i])
        slopes[i, i] = 0.0
        _add_outer_product(net, matrix, slopes, i, -pull)
        for k in range(size):
            matrix[k, k] -= pull * slopes[i, k] * (1 + 1e-14)
        slopes[i, i] = 1.0
    _add_outer_product(net, matrix, slopes, size, duals[2 * size] / slacks[2 * size])
    for k in range(size):
        share = _limit_share(net, k)
        matrix[k, k] += duals[size + k] * share * (1 + share / slacks[size + k])
        matrix[k, k] += duals[2 * size] * slopes[size, k]
        matrix[k, k] = matrix[k, k] * (1 + 1e-15) + 1e-200 if share > 0 else 1.0


@inline
def _lone_logarithm(net: Network, i: int) -> float:
    return math.log(rate(net, i, net.parameters[P_MAX, i], 1.0))


@inline
def _interference_free_bound(net: Network) -> float:
    """On Σ ω ln r."""
    weight, alone = total_weight(net), 0.0
    for i in range(net.size):
        if earns(net, i):
            alone += net.parameters[WEIGHT, i] / weight * _lone_logarithm(net, i)
    return alone


@inline
def _tangent_bound(net: Network, inside: Interior, reached: float) -> float:
    """A bound on Σ ω ln r, which is `reached` at POWER.

    No better point has a link below its floor, or so low that the others could not make up for
    it even without interference. That leaves a box in x, over which the tangent is maximised.
    """
    link, weight = net.parameters, total_weight(net)
    slacks, duals = inside.conditions[_SLACK], inside.conditions[_DUAL]
    alone, upper = _interference_free_bound(net), reached
    for condition in range(len(slacks)):
        if slacks[condition] < math.inf:
            upper += duals[condition] * (slacks[condition] + 1e-15 * net.size)
    _gradient(net, inside, duals, inside.gradient)
    for k in range(net.size):
        if link[P_MAX, k] > 0:
            low = math.log(link[FLOOR, k]) if link[FLOOR, k] > 0 else -math.inf
            if earns(net, k):
                spare = (alone - reached + 1e-12) * weight / link[WEIGHT, k]
                low = max(low, _lone_logarithm(net, k) - spare - math.log(link[GAIN, k]))
            x, slope = math.log(net.state[POWER, k]), inside.gradient[k]
            upper += max(slope * (math.log(link[P_MAX, k]) - x), slope * (low - x), 0.0)
    return min(alone, upper) if upper == upper else alone


@inline
def _move_duals(net: Network, inside: Interior, softness: float) -> None:
    """Newton's step on dual · slack = softness, for the STEP of x, stopping short of 0."""
    size, step, length = net.size, net.state[STEP], 1.0
    slacks, duals = inside.conditions[_SLACK], inside.conditions[_DUAL]
    moves = inside.conditions[_DUAL_STEP]
    for i in range(size + 1):
        along = 0.0
        for k in range(size):
            along += inside.slopes[i, k] * step[k]
        if i < size:
            moves[i] = along
            moves[size + i] = -_limit_share(net, i) * step[i]
        else:
            moves[2 * size] = -along
    for j in range(len(slacks)):
        moves[j] = (softness - duals[j] * moves[j]) / slacks[j] - duals[j]
        if moves[j] < 0:
            length = min(length, 0.99 * duals[j] / -moves[j])
    for j in range(len(slacks)):
        duals[j] += length * moves[j]


@inner
def _newton_step(net: Network, sides: Sides, inside: Interior, softness: float) -> float:
    """Move POWER and the duals. Returns the barrier's slope along the step, or −1 if stuck."""
    state, solution, pulls = net.state, sides.vectors[SOLUTION], inside.conditions[_DUAL_STEP]
    before = _barrier(net, inside, POWER, softness)
    for j in range(len(pulls)):
        pulls[j] = softness / inside.conditions[_SLACK, j]
    _gradient(net, inside, pulls, inside.gradient)
    for k in range(net.size):
        solution[k] = inside.gradient[k]
    _set_hessian(net, inside, sides.matrix)
    if not solve_in_place(sides.matrix, solution, net.size):
        return -1.0
    slope, length = 0.0, 1.0
    for k in range(net.size):
        state[STEP, k] = solution[k]
        slope += solution[k] * inside.gradient[k]
        length = min(length, _LONGEST_STEP / abs(solution[k]))
    _move_duals(net, inside, softness)
    while length > 1e-20:
        for k in range(net.size):
            state[TRIAL, k] = state[POWER, k] * math.exp(length * state[STEP, k])
        rounding = 1e-14 * (1 + abs(before))
        if _barrier(net, inside, TRIAL, softness) >= before + 0.1 * length * slope - rounding:
            copy(net, POWER, TRIAL)
            return slope
        length *= 0.5
    return -1.0


@inline
def _keep_scaled_up(net: Network, best: float) -> float:
    copy(net, TRIAL, POWER)
    scale_to_the_limits(net, TRIAL)
    return keep_if_better(net, TRIAL, best)


@inline
def _as_bound(net: Network, logarithm: float) -> float:
    """On the value, from one on Σ ω ln r."""
    return net.parameters[RATE_SCALE, 0] / math.log(2) * math.exp(logarithm) * (1 + 1e-11)


@inline
def _follow_path(
    net: Network, sides: Sides, inside: Interior, control: Control, tol: float, max_steps: int
) -> tuple[float, float]:
    """BEST's value and the bound. The barrier hardens whenever Newton's steps have become short."""
    slacks, duals = inside.conditions[_SLACK], inside.conditions[_DUAL]
    copy_row(net.state, POWER, net.parameters, P_MAX)
    pull_inside(net, 0.5)
    best, upper = _keep_scaled_up(net, 0.0), _as_bound(net, _interference_free_bound(net))
    softness = 0.1 / len(slacks)
    for step in range(max_steps + 1):
        reached = _barrier(net, inside, POWER, 0.0)
        if not reached > -math.inf:
            break
        for j in range(len(slacks)):
            central = softness / slacks[j]
            duals[j] = min(max(duals[j], 1e-3 * central), 1e3 * central) if step else central
        _set_slopes(net, inside)
        upper = min(upper, _as_bound(net, _tangent_bound(net, inside, reached)))
        record(control, best)
        if upper <= (1 + tol) * best or step == max_steps or stopped(control):
            break
        slope = _newton_step(net, sides, inside, softness)
        best = _keep_scaled_up(net, best)
        if slope < softness:
            softness = max(0.1 * softness, 0.01 * tol / len(slacks))
    return best, upper


@entry
def share_fairly(
    net: Network,
    control: Control,
    samples: Samples,
    sides: Sides,
    inside: Interior,
    tol: float,
    max_steps: int,
) -> None:
    for s in range(len(samples.power)):
        begin(control, s)
        load_sides(net, sides, samples, s)
        if not reach_floors(net, sides):
            store_answer(net, samples, s, OUT_OF_REACH, True)
        elif has_mute_link(net, row_of(samples.weights, s)) or total_weight(net) == 0:
            store_answer(net, samples, s, 0.0, True)
        else:
            best, upper = _follow_path(net, sides, inside, control, min(tol, 1e-8), max_steps)
            store_answer(net, samples, s, upper, upper <= (1 + tol) * best)
