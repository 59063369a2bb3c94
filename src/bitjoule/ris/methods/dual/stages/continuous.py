"""Where every setting is allowed: climb on."""

import numpy as np

from bitjoule.compiled.control import Control
from bitjoule.compiled.jit import Kernel, inline
from bitjoule.compiled.lbfgs import LbfgsState
from bitjoule.ris.methods.dual import reduced
from bitjoule.ris.methods.dual.model import HELD, Model, Parts
from bitjoule.ris.methods.dual.stages import FINISHING_ROUNDS, REFINING_ROUNDS, REFINING_STEPS
from bitjoule.ris.methods.dual.starts import Plan, Search
from bitjoule.ris.problem import Problem


def new(problem: Problem) -> None:
    return None


def kernels(parts: Parts) -> tuple[Kernel, Kernel]:
    climb = reduced.build(parts).climb
    # An active surface's budget is met through its amplitudes, which holding would fix.
    polishes = parts.has_multipliers and not hasattr(parts.budgets, "refilled")
    is_flat = getattr(parts.elements, "IS_FLAT", False)

    @inline
    def refine(
        model: Model,
        lbfgs: LbfgsState,
        control: Control,
        search: Search,
        plan: Plan,
        extra: None,
        value: float,
    ) -> float:
        if value < search.values[0] - 0.1:  # the rest of a climb rarely gains 10%
            return value
        steps, rounds = min(plan.steps, REFINING_STEPS), np.int64(REFINING_ROUNDS)
        return climb(model, lbfgs, control, search.needy, steps, 6e-4, rounds)[0]

    @inline
    def finish(
        model: Model,
        lbfgs: LbfgsState,
        control: Control,
        search: Search,
        plan: Plan,
        extra: None,
        tol: float,
    ) -> tuple[float, bool]:
        rounds = np.int64(FINISHING_ROUNDS)
        value, converged = climb(model, lbfgs, control, search.needy, plan.steps, tol, rounds)
        if is_flat and tol <= plan.tol:
            value, _ = climb(model, lbfgs, control, search.needy, plan.steps, 2e-3 * tol, rounds)
        if polishes and tol <= plan.tol:  # without the surface's rounding, they settle fully
            model.numbers[HELD] = 1
            value, _ = climb(model, lbfgs, control, search.needy, plan.steps, 1e-3 * tol, rounds)
            model.numbers[HELD] = 0
        return value, converged

    return refine, finish
