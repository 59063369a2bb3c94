"""The reduced objective of a point, put together from the parts, and its local maximisation."""

import math

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, LbfgsState, ascent
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import form_channel
from bitjoule.ris.kernels.phases import hold
from bitjoule.ris.methods.dual import elements, streams, utilities
from bitjoule.ris.methods.dual.level import set_level_gradient, spent_power
from bitjoule.ris.methods.dual.model import (
    ALONE,
    BEND,
    CAP,
    DOUBT,
    HELD,
    POWER_STEP,
    RATE,
    SERVED,
    SLOPE,
    Model,
    served_rows,
)

_BOLDER, _BOLDEST = 1.23, 0.9  # of POWER_STEP, with each evaluation


@inline
def _plain_rate(model: Model) -> float:
    users, rate = model.users, 0.0
    for k in range(users.shape[1]):
        rate += users[RATE, k]
    for k in range(users.shape[1]):
        users[SLOPE, k], users[BEND, k] = 1 / rate, 0.0
    return math.log(rate)


@inner
def merit(model: Model, rows: Array) -> float:
    """The log of the objective, with its gradient."""
    if not model.numbers[HELD]:
        elements.forward(model.elements, rows)
        form_channel(model.paths, served_rows(model), model.channel)
    model.numbers[POWER_STEP] = min(model.numbers[POWER_STEP] * _BOLDER, _BOLDEST)
    spent, slope = spent_power(model.numbers[CAP], rows[POINT, -1])
    if not streams.prepare(model.streams, rows, spent):
        return -math.inf
    streams.forward(model.streams, rows)
    if model.numbers[ALONE]:
        value, cost, slope = _plain_rate(model), 0.0, 0.0
    else:
        value, cost = utilities.merit(model.utility, rows, spent)
        if len(model.floors):
            value += utilities.merit(model.floors, rows, spent)[0]
    if not value > -math.inf:
        return -math.inf
    set_level_gradient(rows, slope, streams.backward(model.streams, rows, spent), cost)
    if model.numbers[HELD]:
        hold(rows, model.first_slot)
    else:
        elements.backward(model.elements, rows)
    return value


_ascend = ascent(merit)


@inline
def reset(model: Model, rows: Array) -> None:
    """The multipliers, before a new start."""
    if len(model.floors):
        utilities.reset(model.floors, rows)
    streams.reset(model.streams, rows)
    utilities.reset(model.utility, rows)


@inner
def update(model: Model, rows: Array) -> float:
    """Move the multipliers. Returns roughly how much of the merit is still in doubt."""
    merit(model, rows)
    doubt = 0.0
    if len(model.floors):
        doubt += utilities.update(model.floors, rows)
    doubt += streams.update(model.streams, rows)
    doubt += utilities.update(model.utility, rows)
    return doubt


@inner
def climb(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    steps: int,
    tol: float,
    rounds: int,
    rival: float,
) -> tuple[float, bool]:
    """Ascend from POINT, in up to `rounds` of the multipliers. Then let dying streams go."""
    rows = lbfgs.rows
    elements.begin(model.elements, rows)
    streams.gather(model.streams, rows)
    value, converged = _ascend(model, lbfgs, control, steps, tol, rival)
    if model.has_multipliers:
        for left in range(rounds - 1, -1, -1):
            doubt = model.numbers[DOUBT] = update(model, rows) if value > -math.inf else 0.0
            if not (doubt > tol and left) or stopped(control):
                converged &= doubt <= tol
                break
            finer = min(tol, 0.03 * doubt)
            value, converged = _ascend(model, lbfgs, control, steps, finer, rival)
    if len(model.served) > model.users.shape[1] and value > -math.inf:
        merit(model, rows)  # the last trial may have been a step too far
        streams.separate(model.streams, rows)
    for i in range(model.counts[SERVED]):
        at, faint = model.first_slot + model.served[i], streams.share(model.streams, rows, i) < tol
        if faint and rows[POINT, at] * rows[POINT, at] < 1e-4 and not model.needy[model.served[i]]:
            rows[POINT, at] = 0
    return value, converged
