"""Λ = diag + price·Gᴴ|Φ|²G = L Lᴴ on each carrier, where G is bs_ris.

With far more antennas than elements, L is kept in M·N numbers in place of M²: below its diagonal,
L_ab = Σ_n conj(G_na)·β_bn.
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled import simd
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import conj, fma, lanes, total, zeros
from bitjoule.compiled.vectors import get, put
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.budgets.prices import PRICE
from bitjoule.ris.methods.dual.elements.active import GAIN
from bitjoule.ris.methods.dual.model import Model
from bitjoule.ris.problem import Problem

_TALL = 4  # antennas for each element, past which β is the quicker


class Factor(NamedTuple):
    diagonal: Array  # (F, M)
    lower: Array  # (F, M, M): the rest of L; or (F, M, N): β
    remaining: Array  # (N, N): what the rows so far leave of price·|Φ|²; empty without β
    sums: Array  # (N,)


def new(problem: Problem) -> Factor:
    carriers, antennas = problem.shape.carriers, problem.antennas
    rank = problem.elements if antennas > _TALL * problem.elements else 0
    return Factor(
        diagonal=np.zeros((carriers, antennas)),
        lower=np.zeros((carriers, antennas, rank or antennas), complex),
        remaining=np.zeros((rank, rank), complex),
        sums=np.zeros(rank, complex),
    )


@inline
def _incident(model: Model, f: int, a: int, n: int) -> complex:
    return get(model.paths.incident, f * model.paths.direct.shape[2] + a, n)


@inline
def _factorise_dense(model: Model, f: int, price: float) -> None:
    """Each entry of Λ is formed as it is needed."""
    incident, gains, factor = model.paths.incident, model.elements.table, model.budgets.factor
    lower, diagonal, first = factor.lower[f], factor.diagonal[f], f * model.paths.direct.shape[2]
    for a in range(len(lower)):
        for b in range(a + 1):
            product = zeros(incident)
            for n in range(0, incident.shape[2], lanes(incident)):
                weighted = conj(simd.load(incident, (first + a, n))) * simd.load(gains, (GAIN, n))
                product = fma(weighted, simd.load(incident, (first + b, n)), product)
            entry = total(product) * price
            for j in range(b):
                entry -= lower[a, j] * lower[b, j].conjugate()
            if b < a:
                lower[a, b] = entry * (1 / diagonal[b])
            else:
                own = model.budgets.prices.antennas[PRICE, a]
                diagonal[a] = math.sqrt(own + max(entry.real, 0.0))


@inline
def _factorise_tall(model: Model, f: int, price: float) -> None:
    factor, rank = model.budgets.factor, len(model.budgets.factor.sums)
    beta, diagonal, remaining = factor.lower[f], factor.diagonal[f], factor.remaining
    for n in range(rank):
        for j in range(rank):
            remaining[n, j] = price * model.elements.table[GAIN, n] if n == j else 0.0
    for a in range(len(beta)):
        through = 0.0
        for n in range(rank):
            entry = 0j
            for j in range(rank):
                entry += remaining[n, j] * _incident(model, f, a, j)
            beta[a, n] = entry
            through += (_incident(model, f, a, n).conjugate() * entry).real
        diagonal[a] = math.sqrt(model.budgets.prices.antennas[PRICE, a] + max(through, 0.0))
        for n in range(rank):
            beta[a, n] *= 1 / diagonal[a]
        for n in range(rank):
            for j in range(rank):
                remaining[n, j] -= beta[a, n] * beta[a, j].conjugate()


@inner
def factorise(model: Model, f: int, price: float) -> None:
    if len(model.budgets.factor.sums):
        _factorise_tall(model, f, price)
    else:
        _factorise_dense(model, f, price)


@inner
def over_adjoint(model: Model, f: int, rows: Array, i: int) -> None:
    """Row i times L⁻ᴴ."""
    factor = model.budgets.factor
    lower, diagonal, sums = factor.lower[f], factor.diagonal[f], factor.sums
    for n in range(len(sums)):
        sums[n] = 0
    for a in range(len(lower)):
        entry = get(rows, i, a)
        for b in range(0 if len(sums) else a):
            entry -= get(rows, i, b) * lower[a, b].conjugate()
        for n in range(len(sums)):
            entry -= sums[n] * _incident(model, f, a, n)
        entry *= 1 / diagonal[a]
        put(rows, i, a, entry)
        for n in range(len(sums)):
            sums[n] += entry * lower[a, n].conjugate()


@inner
def over_factor(model: Model, f: int, rows: Array, i: int) -> None:
    """Row i times L⁻¹."""
    factor = model.budgets.factor
    lower, diagonal, sums = factor.lower[f], factor.diagonal[f], factor.sums
    for n in range(len(sums)):
        sums[n] = 0
    for a in range(len(lower) - 1, -1, -1):
        entry = get(rows, i, a)
        for b in range(a + 1, 0 if len(sums) else len(lower)):
            entry -= get(rows, i, b) * lower[b, a]
        for n in range(len(sums)):
            entry -= sums[n] * lower[a, n]
        entry *= 1 / diagonal[a]
        put(rows, i, a, entry)
        for n in range(len(sums)):
            sums[n] += entry * _incident(model, f, a, n).conjugate()
