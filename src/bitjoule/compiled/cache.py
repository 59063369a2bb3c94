"""Compiled kernels on disk."""

import contextlib
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile

from bitjoule.compiled.fingerprint import fingerprint

# These change what Numba makes of a kernel that never names them. No other file may extend Numba,
# except by intrinsics. They are read on import, so that they are the code that is running.
EXTENSIONS = ("jit.py", "linking.py", "simd.py", "references.py")
_TOOLCHAIN = fingerprint(
    [Path(__file__).with_name(name).read_text(encoding="utf-8") for name in EXTENSIONS],
    [library.__version__ for library in (llvmlite, numba, np)],
)


class KernelCache(FunctionCache):
    """Numba's cache, in files named `kernel-variant-stamp`.

    Numba's own stamp misses edits to callees in other files, and its index can point at another
    process's code. Here a name holds all that the code depends on, so it is never reused. Variants
    (argument types, processor, Python) lie side by side, and each keeps its newest stamp only.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._function = function

    def _select(self, signature: Any, codegen: Any) -> tuple[str, str]:
        """Point Numba at this variant's files. Returns how their names start, and the stamp."""
        function = self._function
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        variant = fingerprint(
            function.__module__,
            function.__qualname__,
            [getattr(each, "__qualname__", None) or fingerprint(each) for each in enclosed],
            str(signature),
            codegen.magic_tuple(),
            sys.implementation.cache_tag,
            [numba.config.BOUNDSCHECK, numba.config.OPT],
        )
        prefix = f"{function.__name__.strip('<>')}-{variant[:12]}-"
        stamp = fingerprint(_TOOLCHAIN, function, signature)[:20]
        self._cache_file = IndexDataCacheFile(self._cache_path, prefix + stamp, stamp)
        return prefix, stamp

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba's key hashes closures in a way that differs between processes.
        return sig

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._select(sig, target_context.codegen())
        try:
            loaded = super().load_overload(sig, target_context)
        except Exception:  # a damaged cache is only a miss
            loaded = None
        if loaded is None:
            logging.getLogger("bitjoule").info(
                "Compiling a solver for this machine. This happens once and takes some seconds."
            )
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        prefix, stamp = self._select(sig, data.codegen)
        with contextlib.suppress(Exception):  # a full disk must not cost the user the answer
            self.flush()
            super().save_overload(sig, data)
            for path in Path(self._cache_path).glob(f"{prefix}*"):
                if stamp not in path.name:
                    path.unlink()
