"""How kernels are compiled and cached.

Kernels are serial, release the GIL and allocate nothing: Python hands them their scratch arrays.
That lets Numba leave out reference counting, which otherwise dominates small problems.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import numba

from bitjoule.compiled.cache import KernelCache
from bitjoule.compiled.linking import EntryCompiler, InnerCompiler

Kernel = Callable[..., Any]

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "pipeline_class": InnerCompiler, **_OPTIONS}


def inner(function: Kernel) -> Kernel:
    """Compile a function that only other kernels may call."""
    return numba.njit(**_INNER)(function)


def inline(function: Kernel) -> Kernel:
    """Like `inner`, for a function so short that calling it would cost as much as running it."""
    return numba.njit(forceinline=True, **_INNER)(function)


def view(function: Kernel) -> Kernel:
    """For a function that returns part of an array, which is legal only once pasted in."""
    return numba.njit(inline="always", **_INNER)(function)


def entry(function: Kernel) -> Kernel:
    """Compile a function that Python calls, and keep it on disk where a folder is writable."""
    dispatcher: Any = numba.njit(pipeline_class=EntryCompiler, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # Numba found no writable folder
        dispatcher._cache = KernelCache(function)
    return dispatcher
