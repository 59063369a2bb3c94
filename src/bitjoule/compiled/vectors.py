"""Small routines on padded rows."""

import math
from typing import Any

import numpy as np

from bitjoule.compiled.jit import inline
from bitjoule.compiled.simd import fma, join, lane, lanes, load, nearest, store, total, zeros
from bitjoule.fields import Array

_SINE = tuple((-1) ** i / math.factorial(2 * i + 1) for i in reversed(range(7)))
_COSINE = tuple((-1) ** i / math.factorial(2 * i) for i in reversed(range(7)))


@inline
def get(planar: Array, row: int, column: int) -> complex:
    i, j = np.uintp(row), np.uintp(column)  # spares the test for an index from the end
    return complex(planar[i, 0, j], planar[i, 1, j])


@inline
def put(planar: Array, row: int, column: int, value: complex) -> None:
    i, j = np.uintp(row), np.uintp(column)
    planar[i, 0, j] = value.real
    planar[i, 1, j] = value.imag


@inline
def squared(value: complex) -> float:
    return value.real * value.real + value.imag * value.imag


@inline
def dot(rows: Array, a: int, b: int) -> float:
    """The inner product of two rows of a real matrix."""
    product = zeros(rows)
    for i in range(0, rows.shape[1], lanes(rows)):
        product = fma(load(rows, (a, i)), load(rows, (b, i)), product)
    return total(product)


@inline
def mix(rows: Array, first: int, at: int, weights: Any) -> Any:
    """One vector of Σ_j weights[j] · rows[first + j], for a vector of four doubles."""
    early = load(rows, (first, at)) * lane(weights, 0, rows)
    late = load(rows, (first + 2, at)) * lane(weights, 2, rows)
    early = fma(load(rows, (first + 1, at)), lane(weights, 1, rows), early)
    late = fma(load(rows, (first + 3, at)), lane(weights, 3, rows), late)
    return early + late


@inline
def combine(rows: Array, into: int, base: int, factor: float, added: int) -> None:
    """rows[into] = rows[base] + factor · rows[added]."""
    for i in range(0, rows.shape[1], lanes(rows)):
        store(rows, (into, i), fma(load(rows, (added, i)), factor, load(rows, (base, i))))


@inline
def copy_row(target: Array, into: int, source: Array, row: int) -> None:
    for i in range(0, source.shape[1], lanes(source)):
        store(target, (into, i), load(source, (row, i)))


@inline
def phasor(angle: Any) -> Any:
    """exp(j·angle) for a vector: a series at a quarter of the angle, squared twice."""
    quarter = (angle - 2 * math.pi * nearest(angle * (0.5 / math.pi))) * 0.25
    square = quarter * quarter
    sine, cosine = fma(square, _SINE[0], _SINE[1]), fma(square, _COSINE[0], _COSINE[1])
    for i in range(2, 7):
        sine, cosine = fma(sine, square, _SINE[i]), fma(cosine, square, _COSINE[i])
    root = join(cosine, sine * quarter)
    half = root * root
    return half * half
