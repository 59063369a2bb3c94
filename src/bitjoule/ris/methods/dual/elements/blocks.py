"""Beyond-diagonal blocks. A free matrix is Z = L·U, with L lower triangular and U unitary.

The links are turned by U, and the elements' coefficients stay 1: ris_user·U, and if reciprocal
Uᵀ·bs_ris. Each block takes a whole number of vectors along N, so that its rows are vectors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled import simd
from bitjoule.compiled.control import uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import (
    abs2,
    conj,
    everywhere,
    fma,
    join,
    lanes,
    real,
    store,
    total,
    zeros,
)
from bitjoule.compiled.vectors import get
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import BLOCK, COEFFICIENT, FIRST_INCIDENT, WHOLE_PATH
from bitjoule.ris.methods.dual.model import Model, served_rows
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem

_STRIDE = 2.0  # the inverse curvature, times the size of the gradient by U
IS_FLAT = True


class Blocks(NamedTuple):
    size: int  # of a block
    reciprocal: bool
    incident: Array  # the links before they are turned
    reflected: Array
    by_incident: Array  # derivatives by the turned links
    by_reflected: Array
    unitary: Array  # (size, 2, N): row i of every block's U, side by side
    pull: Array  # the same shape: the gradient by U, and then by Z
    lower: Array  # (blocks, size, size): L
    overlap: Array  # (size, size)


def _shape(problem: Problem) -> tuple[int, int, int]:
    """The number of blocks, their size, and the room that one takes along N."""
    return problem.elements // problem.group, problem.group, simd.padded(problem.group)


def new(problem: Problem, dtype: Any) -> Blocks:
    blocks, size, width = _shape(problem)
    antennas = problem.shape.carriers * simd.padded(problem.antennas, BLOCK)
    incident, by_incident = simd.aligned_zeros((2, antennas, 2, blocks * width), dtype)
    reflected, by_reflected = simd.aligned_zeros((2, problem.shape.rows, 2, blocks * width), dtype)
    unitary, pull = simd.aligned_zeros((2, size, 2, blocks * width), dtype)
    return Blocks(
        size,
        problem.reciprocal,
        incident,
        reflected,
        by_incident,
        by_reflected,
        unitary,
        pull,
        lower=np.zeros((blocks, size, size), complex),
        overlap=np.zeros((size, size), complex),
    )


def places(problem: Problem) -> tuple[Array, int]:
    """A point holds Z as `Blocks.unitary` holds U."""
    blocks, size, width = _shape(problem)
    grid = np.arange(size * 2 * blocks * width).reshape(size, 2, blocks, width)
    return grid[..., :size].transpose(2, 0, 3, 1).ravel(), grid.size


def laid_out(problem: Problem, links: Links) -> Links:
    blocks, size, width = _shape(problem)
    at = (width * np.arange(blocks)[:, None] + np.arange(size)).ravel()
    incident = np.zeros((*links.incident.shape[:2], blocks * width, problem.antennas), complex)
    reflected = np.zeros((*links.reflected.shape[:2], blocks * width), complex)
    incident[:, :, at], reflected[..., at] = links.incident, links.reflected
    return links._replace(incident=incident, reflected=reflected)


@inline
def _width(blocks: Blocks) -> int:
    return blocks.unitary.shape[2] // len(blocks.lower)


@inner
def load(model: Model, s: int) -> None:
    paths, blocks = model.paths, model.elements
    for row in range(len(paths.incident)):
        copy_planar(blocks.incident, paths.incident, row)
    for row in range(len(paths.reflected)):
        copy_planar(blocks.reflected, paths.reflected, row)
    for n in range(0, paths.response.shape[2], lanes(paths.response)):
        store(paths.response, (COEFFICIENT, n), 1.0)


@inline
def copy_planar(target: Array, source: Array, row: int) -> None:
    for n in range(0, source.shape[2], lanes(source)):
        store(target, (row, n), simd.load(source, (row, n)))


@inner
def _orthonormalise(blocks: Blocks, rows: Array) -> None:
    """Modified Gram–Schmidt. The blocks take turns, so that their chains of steps overlap."""
    unitary, width, step = blocks.unitary, _width(blocks), lanes(rows)
    length = unitary.shape[2]
    for i in range(blocks.size):
        for n in range(0, length, step):
            at = 2 * i * length + n
            parts = simd.load(rows, (POINT, at)), simd.load(rows, (POINT, at + length))
            store(unitary, (i, n), join(parts[0], parts[1]))
    for i in range(blocks.size):
        for block in range(len(blocks.lower)):
            first, norm = block * width, zeros(rows)
            for n in range(first, first + width, step):
                norm += abs2(simd.load(unitary, (i, n)))
            root = math.sqrt(total(norm)) + 1e-30
            blocks.lower[block, i, i] = root
            for n in range(first, first + width, step):
                store(unitary, (i, n), simd.load(unitary, (i, n)) * (1 / root))
            for j in range(i + 1, blocks.size):
                overlap = zeros(unitary)
                for n in range(first, first + width, step):
                    overlap = fma(
                        simd.load(unitary, (j, n)), conj(simd.load(unitary, (i, n))), overlap
                    )
                blocks.lower[block, j, i] = total(overlap)
                factor = 0.0 - everywhere(overlap)
                for n in range(first, first + width, step):
                    store(
                        unitary,
                        (j, n),
                        fma(simd.load(unitary, (i, n)), factor, simd.load(unitary, (j, n))),
                    )


@inline
def _write(rows: Array, into: int, source: Array) -> None:
    length = source.shape[2]
    for i in range(len(source)):
        for n in range(0, length, lanes(rows)):
            entries = simd.load(source, (i, n))
            store(rows, (into, 2 * i * length + n), real(entries))
            store(rows, (into, (2 * i + 1) * length + n), real(entries * -1j))


@inner
def begin(model: Model, rows: Array) -> None:
    """With Z = U, all directions are alike."""
    _orthonormalise(model.elements, rows)
    _write(rows, POINT, model.elements.unitary)


@inner
def _turn(blocks: Blocks, source: Array, target: Array, row: int) -> None:
    """target[row] = source[row] · U."""
    width = _width(blocks)
    for first in range(0, source.shape[2], width):
        for n in range(first, first + width, lanes(source)):
            turned = zeros(source)
            for i in range(blocks.size):
                turned = fma(simd.load(blocks.unitary, (i, n)), get(source, row, first + i), turned)
            store(target, (row, n), turned)


@inner
def _add_pull(blocks: Blocks, source: Array, by_turned: Array, row: int) -> None:
    """The reverse of `_turn`: adds to the gradient by U."""
    width = _width(blocks)
    for first in range(0, source.shape[2], width):
        for n in range(first, first + width, lanes(source)):
            back = conj(simd.load(by_turned, (row, n))) * 2.0
            for i in range(blocks.size):
                entry = get(source, row, first + i).conjugate()
                store(blocks.pull, (i, n), fma(back, entry, simd.load(blocks.pull, (i, n))))


@inner
def forward(model: Model, rows: Array) -> None:
    blocks, paths = model.elements, model.paths
    _orthonormalise(blocks, rows)
    for row in served_rows(model):
        _turn(blocks, blocks.reflected, paths.reflected, row)
    if blocks.reciprocal:
        for row in range(len(paths.incident)):
            _turn(blocks, blocks.incident, paths.incident, row)


@inline
def _clear(planar: Array) -> None:
    for row in range(len(planar)):
        for n in range(0, planar.shape[2], lanes(planar)):
            store(planar, (row, n), 0.0)


@inline
def _pull_links(model: Model) -> None:
    """The derivatives by the turned links."""
    blocks, paths, chosen = model.elements, model.paths, served_rows(model)
    _clear(blocks.by_incident)
    _clear(blocks.by_reflected)
    for i in range(len(chosen)):
        k = chosen[i]
        for m in range(paths.direct.shape[2]):
            row = paths.place[FIRST_INCIDENT, k] + m
            by = get(model.by_channel, i, m) * paths.scale[WHOLE_PATH, k]
            for n in range(0, paths.incident.shape[2], lanes(paths.incident)):
                leaving = simd.load(paths.reflected, (k, n))
                arriving = simd.load(paths.incident, (row, n))
                store(
                    blocks.by_reflected,
                    (k, n),
                    fma(arriving, by, simd.load(blocks.by_reflected, (k, n))),
                )
                store(
                    blocks.by_incident,
                    (row, n),
                    fma(leaving, by, simd.load(blocks.by_incident, (row, n))),
                )


@inner
def _through_gram_schmidt(blocks: Blocks, block: int) -> float:
    """Turn a block's gradient G by U into that by Z. Returns the size of G.

    With A = G Uᴴ, and P the strict upper triangle of A − Aᴴ plus j·Im diag A, it is L⁻ᴴ P U.
    """
    pull, unitary, overlap, size = blocks.pull, blocks.unitary, blocks.overlap, blocks.size
    first, step, energy = block * _width(blocks), lanes(pull), 0.0
    end = first + _width(blocks)
    for i in range(size):
        for j in range(size):
            product = zeros(pull)
            for n in range(first, end, step):
                product = fma(simd.load(pull, (i, n)), conj(simd.load(unitary, (j, n))), product)
            overlap[i, j] = total(product)
            energy += overlap[i, j].real ** 2 + overlap[i, j].imag ** 2
    for i in range(size - 1, -1, -1):
        for n in range(first, end, step):
            row = simd.load(unitary, (i, n)) * complex(0, overlap[i, i].imag)
            for j in range(i + 1, size):
                row = fma(
                    simd.load(unitary, (j, n)), overlap[i, j] - overlap[j, i].conjugate(), row
                )
                row = fma(simd.load(pull, (j, n)), -blocks.lower[block, j, i].conjugate(), row)
            store(pull, (i, n), row * (1 / blocks.lower[block, i, i].real))
    return math.sqrt(energy)


@inner
def backward(model: Model, rows: Array) -> None:
    blocks = model.elements
    _pull_links(model)
    _clear(blocks.pull)
    for row in served_rows(model):
        _add_pull(blocks, blocks.reflected, blocks.by_reflected, row)
    if blocks.reciprocal:
        for row in range(len(blocks.incident)):
            _add_pull(blocks, blocks.incident, blocks.by_incident, row)
    width, length = _width(blocks), blocks.pull.shape[2]
    for block in range(len(blocks.lower)):
        scale = _STRIDE / (_through_gram_schmidt(blocks, block) + 1e-12)
        for first in range(block * width, model.first_slot, length):
            for n in range(first, first + width, lanes(rows)):
                store(rows, (SCALE, n), scale)
    _write(rows, GRADIENT, blocks.pull)


@inner
def shake(model: Model, rows: Array, reach: float) -> None:
    blocks = model.elements
    reach *= 0.7 / math.sqrt(blocks.size)
    for first in range(0, model.first_slot, _width(blocks)):
        for n in range(first, first + blocks.size):
            rows[POINT, n] += reach * (2 * uniform(model.random) - 1)
