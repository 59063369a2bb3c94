"""Preconditioned L-BFGS ascent, in the compact form of Byrd, Nocedal and Schnabel (1994).

With the remembered moves S, the changes Y of the gradient g, and U the inverse of the triangle
of SᵀY in which the move is no newer than the change, the direction is

    α = U Sᵀg      r = γ · scale · (g − Yα)      d = r + S Uᵀ (diag(SᵀY) α − Yᵀr)

That is the two-loop recursion's, but its inner products do not have to wait for each other.
"""

import math
from typing import Any, NamedTuple

from bitjoule.compiled.control import Control, record, stopped
from bitjoule.compiled.jit import Kernel, inline, inner
from bitjoule.compiled.simd import (
    DOUBLES,
    aligned_zeros,
    fma,
    lanes,
    load,
    one_at,
    store,
    total,
    totals,
    zeros,
)
from bitjoule.compiled.vectors import combine, copy_row, dot, mix
from bitjoule.fields import Array

MEMORY = 2 * DOUBLES  # pairs are handled four at a time
# An objective reads POINT and writes GRADIENT and SCALE, its guess of the inverse curvature.
POINT, GRADIENT, SCALE, _BASE, _BASE_GRADIENT, _DIRECTION, _MOVES = range(7)
_CHANGES = _MOVES + MEMORY
_CURVATURES, _PRODUCTS, _ALPHA, _WEIGHTS, _COLUMNS = range(5)  # the last starts those of U
# A climb's pace is its largest recent gain. Plateaus can be long, so it may keep that up for long.
_FADING, _PATIENCE = 0.6, 36.0
UNRIVALLED = -math.inf


class LbfgsState(NamedTuple):
    rows: Array  # vectors as long as a point
    small: Array  # vectors with an entry for each pair; zero for those not yet remembered


def new_lbfgs(size: int, dtype: Any) -> LbfgsState:
    return LbfgsState(
        aligned_zeros((_CHANGES + MEMORY, size), dtype), aligned_zeros((_COLUMNS + MEMORY, MEMORY))
    )


@inline
def _project(rows: Array, first: int, pairs: int, onto: int, small: Array, into: int) -> None:
    """small[into, j] = rows[first + j] · rows[onto]."""
    for j in range(0, pairs, DOUBLES):
        a = b = c = d = zeros(rows)
        for i in range(0, rows.shape[1], lanes(rows)):
            other = load(rows, (onto, i))
            a = fma(load(rows, (first + j, i)), other, a)
            b = fma(load(rows, (first + j + 1, i)), other, b)
            c = fma(load(rows, (first + j + 2, i)), other, c)
            d = fma(load(rows, (first + j + 3, i)), other, d)
        store(small, (into, j), totals(a, b, c, d))


@inline
def _mixed(rows: Array, first: int, pairs: int, i: int, small: Array, weights: int) -> Any:
    """The vector at i of Σ_j small[weights, j] · rows[first + j]."""
    mixed = mix(rows, first, i, load(small, (weights, 0)))
    if pairs > DOUBLES:
        mixed += mix(rows, first + DOUBLES, i, load(small, (weights, DOUBLES)))
    return mixed


@inline
def _clear(rows: Array, first: int, count: int) -> None:
    for row in range(first, first + count):
        for i in range(0, rows.shape[1], lanes(rows)):
            store(rows, (row, i), 0.0)


@inline
def forget(lbfgs: LbfgsState) -> None:
    """Before another sample. Old pairs get a weight of 0, but that does not hide an overflow."""
    _clear(lbfgs.rows, 0, len(lbfgs.rows))


@inline
def _remember(lbfgs: LbfgsState, number: int, curvature: float) -> float:
    """Put the last step in place of the oldest pair. Returns γ."""
    (rows, small), slot, pairs = lbfgs, number % MEMORY, min(number + 1, MEMORY)
    norm = zeros(rows)
    for i in range(0, rows.shape[1], lanes(rows)):
        change = load(rows, (_BASE_GRADIENT, i)) - load(rows, (GRADIENT, i))
        store(rows, (_MOVES + slot, i), load(rows, (POINT, i)) - load(rows, (_BASE, i)))
        store(rows, (_CHANGES + slot, i), change)
        norm = fma(change * load(rows, (SCALE, i)), change, norm)
    _project(rows, _MOVES, pairs, _CHANGES + slot, small, _PRODUCTS)
    for j in range(0, MEMORY, DOUBLES):
        own = one_at(small, slot - j)
        if number >= MEMORY:
            for column in range(_COLUMNS, _COLUMNS + MEMORY):
                store(small, (column, j), load(small, (column, j)) * (1.0 - own))
        older = _mixed(small, _COLUMNS, pairs, j, small, _PRODUCTS)
        store(small, (_COLUMNS + slot, j), (own - older) * (1 / curvature))
        others = load(small, (_CURVATURES, j)) * (1.0 - own)
        store(small, (_CURVATURES, j), fma(own, curvature, others))
    return curvature / total(norm)


@inline
def _find_direction(lbfgs: LbfgsState, pairs: int, stretch: float) -> float:
    """Returns the slope along it."""
    rows, small = lbfgs
    _project(rows, _MOVES, pairs, GRADIENT, small, _PRODUCTS)
    for j in range(0, pairs, DOUBLES):
        store(small, (_ALPHA, j), _mixed(small, _COLUMNS, pairs, j, small, _PRODUCTS))
    for i in range(0, rows.shape[1], lanes(rows)):
        rest = load(rows, (GRADIENT, i)) - _mixed(rows, _CHANGES, pairs, i, small, _ALPHA)
        store(rows, (_DIRECTION, i), rest * (load(rows, (SCALE, i)) * stretch))
    _project(rows, _CHANGES, pairs, _DIRECTION, small, _PRODUCTS)
    for j in range(0, pairs, DOUBLES):
        wanted = load(small, (_CURVATURES, j)) * load(small, (_ALPHA, j))
        store(small, (_PRODUCTS, j), wanted - load(small, (_PRODUCTS, j)))
    _project(small, _COLUMNS, pairs, _PRODUCTS, small, _WEIGHTS)
    for i in range(0, rows.shape[1], lanes(rows)):
        moves = _mixed(rows, _MOVES, pairs, i, small, _WEIGHTS)
        store(rows, (_DIRECTION, i), load(rows, (_DIRECTION, i)) + moves)
    return dot(rows, GRADIENT, _DIRECTION)


def ascent(objective: Kernel) -> Kernel:
    """Build the optimiser for `objective(model, rows)`, which returns the log of a value."""

    @inner
    def climb(
        model: Any, lbfgs: LbfgsState, control: Control, steps: int, tol: float, rival: float
    ) -> tuple[float, bool]:
        """Move POINT uphill for up to `steps` evaluations. Returns (log value, converged).

        It gives up once it gains too slowly to reach the log value `rival`.
        """
        rows = lbfgs.rows
        value, stretch = -math.inf, 1.0
        slope = length = pace = 0.0
        pairs = quiet = 0
        _clear(lbfgs.small, 0, _COLUMNS + MEMORY)
        for step in range(steps):
            trial = objective(model, rows)
            record(control, math.exp(trial))
            if step == 0 and not trial > -math.inf:
                return -math.inf, True
            if trial >= value + 1e-4 * length * slope:
                quiet = quiet + 1 if trial - value < tol else 0
                stride = 1.0
                if step:
                    pace = max(trial - value, _FADING * pace)
                    if trial + _PATIENCE * pace < rival:
                        return trial, False
                    bend = slope - dot(rows, GRADIENT, _DIRECTION)
                    if 1e-3 * slope < bend < math.inf:
                        stretch = _remember(lbfgs, pairs, length * bend)
                        pairs += 1
                    else:  # the surface curves upward here, so stride out
                        stride, quiet = min(3 * length, 100.0), 0
                value = trial
                if quiet >= 3:
                    return value, True
                copy_row(rows, _BASE, rows, POINT)
                copy_row(rows, _BASE_GRADIENT, rows, GRADIENT)
                slope, length = _find_direction(lbfgs, min(pairs, MEMORY), stretch), stride
                if not slope > 0.1 * tol:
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
