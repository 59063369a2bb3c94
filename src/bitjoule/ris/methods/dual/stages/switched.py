"""Where each STAR element serves one side: round, then try elements on the other side."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT, UNRIVALLED, LbfgsState
from bitjoule.compiled.vectors import copy_row
from bitjoule.ris.methods.dual.elements import star
from bitjoule.ris.methods.dual.model import SPLITS_HELD, Model
from bitjoule.ris.methods.dual.reduced import climb
from bitjoule.ris.methods.dual.stages import FINISHING_ROUNDS, REFINING_ROUNDS, REFINING_STEPS
from bitjoule.ris.methods.dual.stages.rough import rough
from bitjoule.ris.methods.dual.starts import SPARE, Plan, Search
from bitjoule.ris.problem import Problem

_QUARTER = math.pi / 2


class Switched(NamedTuple):
    flips: int  # the most elements that a finalist tries


def new(problem: Problem) -> Switched:
    return Switched(min(problem.elements, 32))


@inline
def uncertainty(model: Model) -> float:
    return 0.02


@inner
def climb_rounded(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    steps: int,
    tol: float,
    rounds: int,
) -> tuple[float, bool]:
    for n in range(star.first_split(model), model.first_slot):
        lbfgs.rows[POINT, n] = _QUARTER * np.rint(lbfgs.rows[POINT, n] / _QUARTER)
    model.numbers[SPLITS_HELD] = 1
    reached = climb(model, lbfgs, control, steps, tol, rounds, UNRIVALLED)
    model.numbers[SPLITS_HELD] = 0
    return reached


@inner
def refine(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    plan: Plan,
    extra: Switched,
) -> float:
    if rough(model, lbfgs, control, search, plan) < search.values[0] - 0.1:
        return -math.inf
    steps, rounds = min(plan.steps, REFINING_STEPS), REFINING_ROUNDS
    climb(model, lbfgs, control, steps, 2e-3, rounds, UNRIVALLED)
    return climb_rounded(model, lbfgs, control, search, steps, 6e-4, rounds)[0]


@inner
def finish(
    model: Model,
    lbfgs: LbfgsState,
    control: Control,
    search: Search,
    plan: Plan,
    extra: Switched,
    tol: float,
) -> tuple[float, bool]:
    rows, size = lbfgs.rows, plan.elements
    steps, rounds = min(plan.steps, REFINING_STEPS), FINISHING_ROUNDS
    best, _ = climb_rounded(model, lbfgs, control, search, steps, 1e-4, rounds)
    first = int(uniform(search.random) * size)
    for flip in range(first, first + extra.flips):
        copy_row(search.pool, SPARE, rows, POINT)
        rows[POINT, star.first_split(model) + flip % size] += _QUARTER
        value, _ = climb_rounded(model, lbfgs, control, search, steps, 3e-4, rounds)
        if value > best:
            best = value
        else:
            copy_row(rows, POINT, search.pool, SPARE)
    return climb_rounded(model, lbfgs, control, search, plan.steps, tol, rounds)
