"""The reduced objective over a point (θ, u, τ), and its local maximisation.

The uplink amplitudes are d = √spent · u / ‖u‖. Users with u = 0 are left out of the arithmetic.
`spent` is 1 unless the objective is energy efficiency; then τ sets it.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.control import Control
from bitjoule.compiled.jit import inline, inner, view
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE, Climber, ascent
from bitjoule.fields import Array
from bitjoule.ris.kernels.surface import Surface, form_channel, hold_phases, pull_back, set_phases
from bitjoule.ris.kernels.uplink import (
    AMPLITUDE,
    BY_AMPLITUDE,
    RATE,
    WEIGHT,
    Uplink,
    differentiate,
    weighted_rate,
)


class Model(NamedTuple):
    surface: Surface
    uplink: Uplink
    weights: Array  # (K,)
    cost: Array  # (2,): the value is f / (cost[0]·spent + cost[1])
    served: Array  # (K + 1,): the served users, and in the last place their number
    mode: Array  # (2,): the entries below


POWER_STEP, PHASES_FIXED = range(2)  # how boldly u moves; whether the channel is left as it is


@view
def served_users(model: Model) -> Array:
    return model.served[: model.served[-1]]


@inline
def first_user(model: Model) -> int:
    """Where u starts in a point. τ is the last entry."""
    return model.surface.response.shape[2]


@inline
def spent_power(cost: Array, tau: float) -> tuple[float, float]:
    """The share of the budget in use, and its log's derivative: full at τ = 0, then exponential."""
    if cost[0] == 0:
        return 1.0, 0.0
    root = math.sqrt(1 + tau * tau)
    return math.exp(1 - root), -tau / root


@inline
def tau_for(spent: float) -> float:
    """A starting τ. It keeps clear of 0, where its gradient vanishes."""
    root = 1 - math.log(min(max(spent, 1e-200), 0.95))
    return math.sqrt(root * root - 1)


@inner
def gather(model: Model, rows: Array) -> None:
    """List the users that POINT serves, and scale u to length 1."""
    first, count, norm = first_user(model), 0, 0.0
    for k in range(len(model.weights)):
        rows[GRADIENT, first + k] = rows[SCALE, first + k] = 0
        if rows[POINT, first + k] != 0:
            model.served[count] = k
            model.uplink.table[WEIGHT, count] = model.weights[k]
            norm += rows[POINT, first + k] * rows[POINT, first + k]
            count += 1
    model.served[-1] = count
    for i in range(count):
        rows[POINT, first + model.served[i]] /= math.sqrt(norm)


@inline
def set_amplitudes(model: Model, rows: Array) -> tuple[float, float]:
    """Fill in d. Returns d / u and the power that is spent."""
    users, first, norm = served_users(model), first_user(model), 0.0
    for i in range(len(users)):
        model.uplink.table[AMPLITUDE, i] = rows[POINT, first + users[i]]
        u = model.uplink.table[AMPLITUDE, i]  # now in double precision
        norm += u * u
    spent = spent_power(model.cost, rows[POINT, -1])[0]
    ratio = math.sqrt(spent / norm)
    for i in range(len(users)):
        model.uplink.table[AMPLITUDE, i] *= ratio
    return ratio, spent


@inline
def set_power_gradient(cost: Array, rows: Array, elasticity: float) -> float:
    """τ's gradient, given d ln f / d ln spent. Returns what f is divided by."""
    spent, slope = spent_power(cost, rows[POINT, -1])
    consumed = cost[0] * spent + cost[1]
    amplifier = cost[0] * spent / consumed
    rows[GRADIENT, -1] = slope * (elasticity - amplifier)
    rows[SCALE, -1] = 1 / (0.02 + min(max(elasticity, amplifier), 0.5))
    return consumed


@inner
def log_value(model: Model, rows: Array) -> float:
    """The log of the objective at POINT, so that tolerances are relative and scales cancel."""
    surface, uplink, table = model.surface, model.uplink, model.uplink.table
    users, first = served_users(model), first_user(model)
    if not model.mode[PHASES_FIXED]:
        set_phases(surface, rows)
        form_channel(surface, users, uplink.channel)
    ratio, spent = set_amplitudes(model, rows)
    rate = weighted_rate(uplink, len(users))
    if not rate > 0:
        return -math.inf
    differentiate(uplink, len(users), 1 / rate)
    if model.mode[PHASES_FIXED]:
        hold_phases(surface, rows)
    else:
        pull_back(surface, users, uplink.by_channel, rows)
    price = 0.0  # Σ d ∂/∂d: the part of the gradient that the power budget takes away
    for i in range(len(users)):
        price += table[AMPLITUDE, i] * table[BY_AMPLITUDE, i]
    for i in range(len(users)):
        along = table[BY_AMPLITUDE, i] - price * table[AMPLITUDE, i] / spent
        rows[GRADIENT, first + users[i]] = ratio * along
        rows[SCALE, first + users[i]] = model.mode[POWER_STEP] / max(price, 1e-4)
    return math.log(rate / set_power_gradient(model.cost, rows, 0.5 * price))


_climb = ascent(log_value)


@inner
def climb(
    model: Model, climber: Climber, control: Control, steps: int, tol: float
) -> tuple[float, bool]:
    """Ascend from POINT, then let go of users whose power is dying out."""
    gather(model, climber.rows)
    value, converged = _climb(model, climber, control, steps, tol)
    table, first, rate = model.uplink.table, first_user(model), 0.0
    users = served_users(model)
    for i in range(len(users)):
        rate += table[WEIGHT, i] * table[RATE, i]
    for i in range(len(users)):
        u = climber.rows[POINT, first + users[i]]
        if table[WEIGHT, i] * table[RATE, i] < tol * rate and u * u < 1e-4:
            climber.rows[POINT, first + users[i]] = 0
    return value, converged
