"""JAX's arithmetic, the same on every device."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def full_precision(doubles: bool = False) -> Iterator[None]:
    """True singles where a GPU would use TF32, and `doubles` if asked. Local to the thread."""
    import jax

    with jax.enable_x64(doubles), jax.default_matmul_precision("highest"):
        yield
