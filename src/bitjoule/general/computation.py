"""What a function computes, in a form that tells whether two can share a compiled program."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr

_CALLBACK = re.compile(r"custom_call @\w*callback")


class Computation:
    """`function` for arguments of these shapes, as it is now, with the globals that it reads."""

    def __init__(
        self, function: Callable[..., Any], *arguments: Any, donated: tuple[int, ...] = ()
    ) -> None:
        # Without its unused arguments, the text would not say which of two like ones is read.
        traced = jax.jit(function, keep_unused=True, donate_argnums=donated).trace(*arguments)
        self.lowered = traced.lower()
        self._text = self.lowered.as_text()
        captured = list(_captured(traced.jaxpr))
        self._arrays = [each for each in captured if not isinstance(each, jax.Ref)]
        # The program holds on to its callbacks and mutable references, which no digest can compare.
        self.is_opaque = bool(_CALLBACK.search(self._text)) or len(self._arrays) < len(captured)

    def digest(self) -> str:
        """Of the text, and of the captured arrays: JAX leaves the large ones out of it."""
        digest = hashlib.sha256(self._text.encode())
        for array in self._arrays:
            is_key = jnp.issubdtype(array.dtype, jax.dtypes.prng_key)
            numbers = np.asarray(jax.random.key_data(array) if is_key else array)
            digest.update(hashlib.sha256(numbers.tobytes()).digest())
        return digest.hexdigest()


def _captured(program: Any) -> Iterator[Any]:
    """The arrays that a traced program holds, also in the loops and functions that it calls."""
    if isinstance(program, ClosedJaxpr):
        yield from program.consts
        program = program.jaxpr
    if isinstance(program, Jaxpr):
        for equation in program.eqns:
            for parameter in equation.params.values():
                for each in parameter if isinstance(parameter, tuple) else (parameter,):
                    yield from _captured(each)
