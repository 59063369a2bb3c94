"""The reduced objective of a point, put together from the parts, and its local maximisation."""

import functools
import math
from typing import NamedTuple

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import Kernel, inline, inner
from bitjoule.compiled.lbfgs import POINT, LbfgsState, ascent
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import form_channel
from bitjoule.ris.kernels.phases import hold
from bitjoule.ris.methods.dual.level import set_level_gradient, spent_power
from bitjoule.ris.methods.dual.model import (
    ALONE,
    BEND,
    CAP,
    HELD,
    POWER_STEP,
    RATE,
    SERVED,
    SLOPE,
    Model,
    Parts,
    served_rows,
)
from bitjoule.ris.methods.dual.streams import Kernels

_BOLDER, _BOLDEST = 1.23, 0.9  # of POWER_STEP, with each evaluation


class Reduced(NamedTuple):
    merit: Kernel  # (model, rows): the log of the objective, with its gradient
    climb: Kernel  # (model, lbfgs, control, needy, steps, tol, rounds, rival), as `ascent`
    reset: Kernel  # (model, rows): the multipliers, before a new start
    streams: Kernels


@inline
def _plain_rate(model: Model) -> float:
    users, rate = model.users, 0.0
    for k in range(users.shape[1]):
        rate += users[RATE, k]
    for k in range(users.shape[1]):
        users[SLOPE, k], users[BEND, k] = 1 / rate, 0.0
    return math.log(rate)


@functools.cache
def build(parts: Parts) -> Reduced:
    """The flags below are constants to Numba, so no problem compiles a part that it lacks."""
    elements, _, utility, floors, budgets = parts
    streams = parts.streams.kernels(budgets)
    gather, _, prepare, forward, backward, share = streams
    has_floors, has_prices = floors is not None, budgets is not None
    smoothed, has_multipliers = utility.HAS_MULTIPLIERS, parts.has_multipliers

    @inner
    def merit(model: Model, rows: Array) -> float:
        if not model.numbers[HELD]:
            elements.forward(model, rows)
            form_channel(model.paths, served_rows(model), model.streams.channel)
        model.numbers[POWER_STEP] = min(model.numbers[POWER_STEP] * _BOLDER, _BOLDEST)
        spent, slope = spent_power(model.numbers[CAP], rows[POINT, -1])
        if not prepare(model, rows, spent):
            return -math.inf
        forward(model, rows)
        if model.numbers[ALONE]:
            value, cost, slope = _plain_rate(model), 0.0, 0.0
        else:
            value, cost = utility.merit(model, rows, spent)
            if has_floors:
                value += floors.merit(model, rows)  # type: ignore[union-attr]
        if not value > -math.inf:
            return -math.inf
        set_level_gradient(rows, slope, backward(model, rows, spent), cost)
        if model.numbers[HELD]:
            hold(rows, model.first_slot)
        else:
            elements.backward(model, rows)
        return value

    ascend = ascent(merit)

    @inline
    def reset(model: Model, rows: Array) -> None:
        if has_floors:
            floors.reset(model, rows)  # type: ignore[union-attr]
        if has_prices:
            budgets.reset(model, rows)  # type: ignore[union-attr]
        if smoothed:
            utility.reset(model, rows)

    @inner
    def update(model: Model, rows: Array) -> float:
        """Move the multipliers. Returns roughly how much of the merit is still in doubt."""
        merit(model, rows)
        doubt = 0.0
        if has_floors:
            doubt += floors.update(model, rows)  # type: ignore[union-attr]
        if has_prices:
            doubt += budgets.update(model, rows)  # type: ignore[union-attr]
        if smoothed:
            doubt += utility.update(model, rows)
        return doubt

    @inner
    def climb(
        model: Model,
        lbfgs: LbfgsState,
        control: Control,
        needy: Array,
        steps: int,
        tol: float,
        rounds: int,
        rival: float,
    ) -> tuple[float, bool]:
        """Ascend from POINT, in up to `rounds` of the multipliers. Then let dying streams go."""
        rows = lbfgs.rows
        elements.begin(model, rows)
        gather(model, rows)
        value, converged = ascend(model, lbfgs, control, steps, tol, rival)
        if has_multipliers:
            for left in range(rounds - 1, -1, -1):
                doubt = update(model, rows) if value > -math.inf else 0.0
                if not (doubt > tol and left) or stopped(control):
                    converged &= doubt <= tol
                    break
                finer = min(tol, 0.03 * doubt)
                value, converged = ascend(model, lbfgs, control, steps, finer, rival)
        for i in range(model.counts[SERVED]):
            at, faint = model.first_slot + model.served[i], share(model, rows, i) < tol
            if faint and rows[POINT, at] * rows[POINT, at] < 1e-4 and not needy[model.served[i]]:
                rows[POINT, at] = 0
        return value, converged

    return Reduced(merit, climb, reset, streams)
