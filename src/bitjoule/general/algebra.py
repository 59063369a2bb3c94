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
