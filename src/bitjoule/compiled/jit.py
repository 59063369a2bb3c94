"""How kernels are compiled and cached.

Kernels are serial, release the GIL and allocate nothing: Python hands them their scratch arrays.
That lets Numba leave out reference counting, which otherwise dominates small problems.

With BITJOULE_DEBUG_KERNELS=1 in the environment, every index is checked, Python may call any
kernel, and nothing is cached.
"""

import contextlib
import os
from collections.abc import Callable
from typing import Any, NoReturn

import numba
from numba.core.registry import CPUDispatcher

from bitjoule.compiled.cache import KernelCache

Kernel = Callable[..., Any]

_DEBUG = os.environ.get("BITJOULE_DEBUG_KERNELS") == "1"
_LINKING_TESTED_ON = {(0, 68)}  # other versions of Numba use its own, slower pipeline

_ENTRY: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
if _DEBUG:
    _ENTRY["boundscheck"] = True
    _INNER = dict(_ENTRY)
else:
    _ENTRY["_nrt"] = False
    _INNER = _ENTRY | {"no_cpython_wrapper": True}
    if numba.version_info.short in _LINKING_TESTED_ON:
        from bitjoule.compiled.linking import EntryCompiler, InnerCompiler

        _ENTRY["pipeline_class"] = EntryCompiler
        _INNER["pipeline_class"] = InnerCompiler


class _InnerDispatcher(CPUDispatcher):
    """It has no wrapper for Python to call, and trying would crash the process."""

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            f"Only kernels may call {self.__name__}. Call it from an entry kernel, or set "
            "BITJOULE_DEBUG_KERNELS=1."
        )

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it again for each constant that it is called with."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)


def _inner(function: Kernel, **options: object) -> Kernel:
    dispatcher = numba.njit(**_INNER, **options)(function)
    if not _DEBUG:
        dispatcher.__class__ = _InnerDispatcher
    return dispatcher


def inner(function: Kernel) -> Kernel:
    """Compile a function that only other kernels may call."""
    return _inner(function, forceinline=False)  # left unset, it would follow the caller's


def inline(function: Kernel) -> Kernel:
    """Like `inner`, for a function so short that calling it would cost as much as running it."""
    return _inner(function, forceinline=True)


def view(function: Kernel) -> Kernel:
    """For a function that returns part of an array, which is legal only once pasted in."""
    return _inner(function, inline="always")


def entry(function: Kernel) -> Kernel:
    """Compile a function that Python calls, and keep it on disk where a folder is writable."""
    dispatcher = numba.njit(**_ENTRY)(function)
    if not _DEBUG:
        with contextlib.suppress(RuntimeError):  # Numba found no writable folder
            dispatcher._cache = KernelCache(function)
    return dispatcher
