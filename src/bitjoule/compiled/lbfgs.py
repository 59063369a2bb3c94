"""Preconditioned L-BFGS ascent, on one matrix whose rows are the vectors that it needs."""

import math
from typing import Any, NamedTuple

from bitjoule.compiled.control import Control, record, stopped
from bitjoule.compiled.jit import Kernel, inline, inner
from bitjoule.compiled.simd import (
    PAD,
    aligned_zeros,
    everywhere,
    fma,
    lanes,
    load,
    store,
    total,
    zeros,
)
from bitjoule.compiled.vectors import combine, copy_row, dot
from bitjoule.fields import Array

MEMORY = 6
# An objective reads POINT and writes GRADIENT and SCALE, its guess of the inverse curvature.
POINT, GRADIENT, SCALE, _BASE, _BASE_GRADIENT, _DIRECTION, _MOVES = range(7)
_CHANGES = _MOVES + MEMORY


class LbfgsState(NamedTuple):
    rows: Array
    weights: Array  # a vector for each remembered pair


def new_lbfgs(size: int, dtype: Any) -> LbfgsState:
    return LbfgsState(
        aligned_zeros((_CHANGES + MEMORY, size), dtype), aligned_zeros((MEMORY, PAD), dtype)
    )


@inline
def _add_and_project(rows: Array, factor: Any, added: int, onto: int) -> Any:
    """Add factor · rows[added] to the direction, and return its product with rows[onto]."""
    product = zeros(rows)
    for i in range(0, rows.shape[1], lanes(rows)):
        direction = fma(load(rows, (added, i)), factor, load(rows, (_DIRECTION, i)))
        store(rows, (_DIRECTION, i), direction)
        product = fma(direction, load(rows, (onto, i)), product)
    return everywhere(product)


@inline
def _find_direction(lbfgs: LbfgsState, pairs: int) -> float:
    """The two-loop recursion, with SCALE as its first guess of the inverse Hessian.

    Returns the slope along the direction. Pairs are stored scaled to move · change = 1.
    """
    rows, weights, oldest = lbfgs.rows, lbfgs.weights, max(0, pairs - MEMORY)
    copy_row(rows, _DIRECTION, rows, GRADIENT)
    factor, added, norm = zeros(rows), GRADIENT, zeros(rows)
    for pair in range(pairs - 1, oldest - 1, -1):
        weight = _add_and_project(rows, factor, added, _MOVES + pair % MEMORY)
        store(weights, (pair % MEMORY, 0), weight)
        factor, added = 0.0 - weight, _CHANGES + pair % MEMORY
    for i in range(0, rows.shape[1] if pairs else 0, lanes(rows)):
        change = load(rows, (_CHANGES + (pairs - 1) % MEMORY, i))
        norm = fma(change * load(rows, (SCALE, i)), change, norm)
    stretch = 1.0 / everywhere(norm) if pairs else norm + 1.0
    for i in range(0, rows.shape[1], lanes(rows)):
        direction = fma(load(rows, (added, i)), factor, load(rows, (_DIRECTION, i)))
        store(rows, (_DIRECTION, i), direction * (load(rows, (SCALE, i)) * stretch))
    factor = zeros(rows)
    for pair in range(oldest, pairs):
        back = _add_and_project(rows, factor, added, _CHANGES + pair % MEMORY)
        factor, added = load(weights, (pair % MEMORY, 0)) - back, _MOVES + pair % MEMORY
    return total(_add_and_project(rows, factor, added, GRADIENT)) / lanes(rows)


@inline
def _remember(lbfgs: LbfgsState, pairs: int, curvature: float) -> None:
    rows, slot = lbfgs.rows, pairs % MEMORY
    scale = 1 / math.sqrt(curvature)
    for i in range(0, rows.shape[1], lanes(rows)):
        move = load(rows, (POINT, i)) - load(rows, (_BASE, i))
        change = load(rows, (_BASE_GRADIENT, i)) - load(rows, (GRADIENT, i))
        store(rows, (_MOVES + slot, i), move * scale)
        store(rows, (_CHANGES + slot, i), change * scale)


def ascent(objective: Kernel) -> Kernel:
    """Build the optimiser for `objective(model, rows)`, which returns the log of a value."""

    @inner
    def climb(
        model: Any, lbfgs: LbfgsState, control: Control, steps: int, tol: float
    ) -> tuple[float, bool]:
        """Move POINT uphill for up to `steps` evaluations. Returns (log value, converged)."""
        rows = lbfgs.rows
        value, slope, length = -math.inf, 0.0, 0.0
        pairs = quiet = 0
        for step in range(steps):
            trial = objective(model, rows)
            record(control, math.exp(trial))
            if step == 0 and not trial > -math.inf:
                return -math.inf, True
            if trial >= value + 1e-4 * length * slope:
                quiet = quiet + 1 if trial - value < tol else 0
                stride = 1.0
                if step:
                    bend = slope - dot(rows, GRADIENT, _DIRECTION)
                    if bend > 1e-3 * slope:
                        _remember(lbfgs, pairs, length * bend)
                        pairs += 1
                    else:  # the surface curves upward here, so stride out
                        stride, quiet = min(3 * length, 100.0), 0
                value = trial
                copy_row(rows, _BASE, rows, POINT)
                copy_row(rows, _BASE_GRADIENT, rows, GRADIENT)
                slope, length = _find_direction(lbfgs, pairs), stride
                if quiet >= 3 or not slope > 0.1 * tol:
                    return value, True
            else:  # step back to the top of the parabola through both values and the slope
                shrink = 0.5 * length * slope / (length * slope - (trial - value))
                length *= min(shrink, 0.5) if shrink > 0.1 else 0.1
                if length * slope < 1e-2 * tol:
                    copy_row(rows, POINT, rows, _BASE)
                    return value, True
            if stopped(control):
                break
            combine(rows, POINT, _BASE, length, _DIRECTION)
        copy_row(rows, POINT, rows, _BASE)
        return value, False

    return climb
