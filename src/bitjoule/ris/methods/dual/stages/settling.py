"""Settling the multipliers, with the surface held still.

For a fixed surface the multipliers settle, and the merit is then one that can be had. For a free
one they may swing for ever, since at each price the surface runs to another extreme.
"""

from bitjoule.compiled.control import Control, stopped
from bitjoule.compiled.jit import inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.ris.methods.dual import streams
from bitjoule.ris.methods.dual.model import DOUBT, HELD, Model
from bitjoule.ris.methods.dual.reduced import climb, merit
from bitjoule.ris.methods.dual.stages import FINISHING_ROUNDS
from bitjoule.ris.methods.dual.starts import SPARE, Plan, Search

_POLISHING_TOL = 1e-3  # of the tolerance; a held surface adds no rounding
_MOST_MOVES = 40
_LONGEST_MOVE, _SHORTEST_MOVE = 32, 2  # evaluations; the first of a climb goes nowhere


@inner
def polish(model: Model, lbfgs: LbfgsState, control: Control, plan: Plan, tol: float) -> float:
    """Fit all but the surface."""
    streams.gather(model.streams, lbfgs.rows)
    merit(model, lbfgs.rows)  # forms the channel of this very point
    model.numbers[HELD] = 1
    fine = _POLISHING_TOL * tol
    value, _ = climb(model, lbfgs, control, plan.steps, fine, FINISHING_ROUNDS, UNRIVALLED)
    model.numbers[HELD] = 0
    return value


@inner
def creep(
    model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan, tol: float
) -> tuple[float, bool]:
    """Move the surface a little at a time, and keep a move only if it pays once all has settled."""
    best = polish(model, lbfgs, control, plan, tol)
    settled, length = model.numbers[DOUBT] <= tol, _LONGEST_MOVE
    for _ in range(min(_MOST_MOVES, plan.steps)):
        copy_row(search.pool, SPARE, lbfgs.rows, POINT)
        climb(model, lbfgs, control, min(length, plan.steps), _POLISHING_TOL * tol, 0, UNRIVALLED)
        value = polish(model, lbfgs, control, plan, tol)
        if model.numbers[DOUBT] <= tol and (value > best + 10 * tol or not settled):
            best, settled = value, True
        else:
            copy_row(lbfgs.rows, POINT, search.pool, SPARE)
            length //= 2
        if length < _SHORTEST_MOVE or stopped(control):
            return best, settled
    return best, False
