"""Compiled kernels on disk."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

from bitjoule._version import source_digest


class PackageCache(FunctionCache):
    """Numba's cache, stamped with the whole package: its own stamp misses edits to callees."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._stem = self._impl.filename_base

    def _select(self, signature: Any) -> None:
        # A file per signature, so that two processes never race for a slot in one index.
        tag = hashlib.sha256(str(signature).encode()).hexdigest()[:8]
        self._cache_file = IndexDataCacheFile(
            self._cache_path, f"{self._stem}-{tag}", source_digest()
        )

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba also hashes closures, which differs between processes; the stamp covers them.
        return sig, codegen.magic_tuple()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._select(sig)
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
        self._select(sig)
        with contextlib.suppress(Exception):  # a full disk must not cost the user the answer
            self.flush()
            super().save_overload(sig, data)
