"""Gaussian elimination without pivoting, for M-matrices and positive definite ones."""

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import DOUBLES, fma, load, store
from bitjoule.fields import Array

_BLOCK = 4  # pivots that are applied together, so that a row is read once for all; a whole vector


@inline
def _eliminate_within(matrix: Array, vector: Array, first: int, size: int) -> bool:
    """Make one block of rows triangular. False if a pivot is not positive."""
    end = min(first + _BLOCK, size)
    for i in range(first, end):
        if not matrix[i, i] > 0:
            return False
        for j in range(i + 1, end):
            factor = -matrix[j, i] / matrix[i, i]
            vector[j] += factor * vector[i]
            for c in range(first, size, DOUBLES):
                store(matrix, (j, c), fma(load(matrix, (i, c)), factor, load(matrix, (j, c))))
    return True


@inline
def _eliminate_below(matrix: Array, vector: Array, i: int, size: int) -> None:
    """Clear the columns of the block that starts at row i from all later rows."""
    for j in range(i + _BLOCK, size):
        f0 = -matrix[j, i] / matrix[i, i]
        f1 = -(matrix[j, i + 1] + f0 * matrix[i, i + 1]) / matrix[i + 1, i + 1]
        f2 = matrix[j, i + 2] + f0 * matrix[i, i + 2] + f1 * matrix[i + 1, i + 2]
        f2 /= -matrix[i + 2, i + 2]
        f3 = matrix[j, i + 3] + f0 * matrix[i, i + 3] + f1 * matrix[i + 1, i + 3]
        f3 = -(f3 + f2 * matrix[i + 2, i + 3]) / matrix[i + 3, i + 3]
        vector[j] += f0 * vector[i] + f1 * vector[i + 1] + f2 * vector[i + 2] + f3 * vector[i + 3]
        for c in range(i + _BLOCK, size, DOUBLES):
            part = fma(load(matrix, (i, c)), f0, load(matrix, (j, c)))
            part = fma(load(matrix, (i + 1, c)), f1, part)
            part = fma(load(matrix, (i + 2, c)), f2, part)
            store(matrix, (j, c), fma(load(matrix, (i + 3, c)), f3, part))


@inner
def solve_in_place(matrix: Array, vector: Array, size: int) -> bool:
    """Solve the leading `size` rows and columns. False if a pivot is not positive."""
    for first in range(0, size, _BLOCK):
        if not _eliminate_within(matrix, vector, first, size):
            return False
        _eliminate_below(matrix, vector, first, size)
    for i in range(size - 1, -1, -1):
        rest = vector[i]
        for j in range(i + 1, size):
            rest -= matrix[i, j] * vector[j]
        vector[i] = rest / matrix[i, i]
    return True
