"""STAR elements: φ₀ = front · exp(jθ₀) and φ₁ = back · exp(jθ₁), where α sets both amplitudes."""

from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled import simd
from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import abs2, lanes, real, sqrt, store
from bitjoule.compiled.vectors import phasor
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import COEFFICIENT, PULL, SIDE, gather_pull
from bitjoule.ris.kernels.phases import invert_heights
from bitjoule.ris.methods.dual.elements import diagonal
from bitjoule.ris.methods.dual.model import ALONE, SPLITS_HELD, Model, nothing, served_rows
from bitjoule.ris.problem import Problem
from bitjoule.ris.surfaces.star import row_sides

IS_FLAT = False
places, laid_out, begin = diagonal.places, diagonal.laid_out, nothing


class Star(NamedTuple):
    size: int
    coupled: bool
    switched: bool
    sides: Array  # (1 or S, rows)
    by_split: Array  # (2, 2, N): dφ/dα on each side


def new(problem: Problem, dtype: Any) -> Star:
    return Star(
        size=problem.elements,
        coupled=problem.star_mode == "coupled",
        switched=problem.star_mode == "switch",
        sides=np.array(row_sides(np, problem), np.int64, order="C"),
        by_split=np.zeros((2, 2, simd.padded(problem.elements)), dtype),
    )


@inline
def first_split(model: Model) -> int:
    return model.first_slot - model.paths.response.shape[2]


@inline
def load(model: Model, s: int) -> None:
    for k in range(model.paths.place.shape[1]):
        model.paths.place[SIDE, k] = row_of(model.elements.sides, s)[k]


@inner
def forward(model: Model, rows: Array) -> None:
    star, response = model.elements, model.paths.response
    length = response.shape[2]
    for n in range(0, length, lanes(rows)):
        ahead = phasor(simd.load(rows, (POINT, n)))
        behind = ahead * 1j if star.coupled else phasor(simd.load(rows, (POINT, length + n)))
        turn = phasor(simd.load(rows, (POINT, first_split(model) + n)))
        front, back = real(turn), real(turn * -1j)
        by_front, by_back = 0.0 - back, front
        if star.switched:
            by_front, by_back = front * back * -2.0, front * back * 2.0
            front, back = front * front, back * back
        store(response, (COEFFICIENT, n), ahead * front)
        store(response, (COEFFICIENT + 1, n), behind * back)
        store(star.by_split, (0, n), ahead * by_front)
        store(star.by_split, (1, n), behind * by_back)


@inner
def backward(model: Model, rows: Array) -> None:
    star, response = model.elements, model.paths.response
    gather_pull(model.paths, served_rows(model), model.by_channel, 2)
    # A leader would starve the other side.
    held = model.numbers[SPLITS_HELD] > 0 or model.numbers[ALONE] > 0
    length, loose = response.shape[2], 0.0 if held else 2.0
    for n in range(0, length, lanes(rows)):
        front_pull, back_pull = simd.load(response, (PULL, n)), simd.load(response, (PULL + 1, n))
        front = front_pull * simd.load(response, (COEFFICIENT, n))
        back = back_pull * simd.load(response, (COEFFICIENT + 1, n))
        if star.coupled:
            store(rows, (GRADIENT, n), real((front + back) * 2j))
            store(rows, (SCALE, n), sqrt(abs2(front)) + sqrt(abs2(back)))
        else:
            store(rows, (GRADIENT, n), real(front * 2j))
            store(rows, (GRADIENT, length + n), real(back * 2j))
            store(rows, (SCALE, n), sqrt(abs2(front)))
            store(rows, (SCALE, length + n), sqrt(abs2(back)))
        split = front_pull * simd.load(star.by_split, (0, n))
        split += back_pull * simd.load(star.by_split, (1, n))
        store(rows, (GRADIENT, first_split(model) + n), real(split) * loose)
        store(rows, (SCALE, first_split(model) + n), sqrt(abs2(front_pull) + abs2(back_pull)))
    invert_heights(rows, model.first_slot)


@inline
def shake(model: Model, rows: Array, reach: float) -> None:
    for first in range(0, model.first_slot, model.paths.response.shape[2]):
        diagonal.shake_section(rows, first, model.elements.size, model.random, reach)
