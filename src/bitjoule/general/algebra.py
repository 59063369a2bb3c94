"""Linear algebra on batches of small matrices, for NumPy and JAX.

JAX's own goes to LAPACK one matrix at a time, which is slow and can deadlock its thread pool.
"""

import functools
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor


def inverse(xp: Any, matrices: Tensor) -> Tensor:
    """Of matrices that need no pivoting, such as positive definite ones."""
    return np.linalg.inv(matrices) if xp is np else _traced_inverse()(matrices)


@functools.cache
def _traced_inverse() -> Any:
    import jax
    import jax.numpy as jnp

    @jax.custom_jvp
    def invert(matrices: Tensor) -> Tensor:
        size = matrices.shape[-1]

        def eliminate(pivot: Tensor, a: Tensor) -> Tensor:
            """A Gauss–Jordan step in place."""
            here = jnp.arange(size) == pivot
            row = jnp.where(here, 1, a[..., pivot, :]) / a[..., pivot, pivot, None]
            rest = jnp.where(here, 0, a) - a[..., :, pivot, None] * row[..., None, :]
            return jnp.where(here[:, None], row[..., None, :], rest)

        return jax.lax.fori_loop(0, size, eliminate, matrices)

    @invert.defjvp
    def slope(primals: tuple[Tensor], tangents: tuple[Tensor]) -> tuple[Tensor, Tensor]:
        inverted = invert(*primals)
        return inverted, -inverted @ tangents[0] @ inverted

    return invert


def orthonormal_rows(xp: Any, matrices: Tensor) -> Tensor:
    """Gram–Schmidt on the rows of square matrices."""
    if xp is np:
        columns, upper = np.linalg.qr(matrices.swapaxes(-1, -2))
        turns = np.exp(1j * np.angle(upper.diagonal(0, -2, -1)))
        return (columns * turns[..., None, :]).swapaxes(-1, -2)
    import jax

    def remove(rows: Tensor, i: Tensor) -> tuple[Tensor, Tensor]:
        row = rows[..., i, :]
        row = row / xp.sqrt((row * row.conj()).real.sum(-1, keepdims=True))
        overlaps = (rows * row[..., None, :].conj()).sum(-1, keepdims=True)
        return rows - overlaps * row[..., None, :], row

    return xp.moveaxis(jax.lax.scan(remove, matrices, np.arange(matrices.shape[-1]))[1], 0, -2)
