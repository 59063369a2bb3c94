"""Compiled JAX programs, kept on disk.

JAX's own cache is a global setting, which a library must not change.
"""

import contextlib
import hashlib
import logging
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import platformdirs
from jax.experimental import serialize_executable
from llvmlite.binding import get_host_cpu_features

from bitjoule.errors import InputError
from bitjoule.files.atomic import replacing

_MOST_PROGRAMS = 200
_SUFFIX = ".xla"


def compiled(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """`function` for arguments of these shapes, filed under the text of its whole computation."""
    lowered = jax.jit(function).lower(*arguments)
    device = jax.devices()[0]
    machine = jax.__version__, device.device_kind, get_host_cpu_features().flatten()
    text = repr((machine, os.environ.get("XLA_FLAGS"), lowered.as_text()))
    folder = Path(os.environ.get("BITJOULE_CACHE_DIR") or platformdirs.user_cache_dir("bitjoule"))
    path = folder / (hashlib.sha256(text.encode()).hexdigest()[:32] + _SUFFIX)
    with contextlib.suppress(Exception):  # a missing or damaged file is only a miss
        program = serialize_executable.deserialize_and_load(
            path.read_bytes(), lowered.in_tree, lowered.out_tree, execution_devices=[device]
        )
        os.utime(path)
        return program
    logging.getLogger("bitjoule").info(
        "Compiling a solver for this problem. This happens once and takes some seconds."
    )
    program = lowered.compile()
    # Neither a full disk nor a callback in a user's function may cost them the answer.
    with contextlib.suppress(OSError, InputError, ValueError, RuntimeError, pickle.PicklingError):
        _store(path, serialize_executable.serialize(program)[0])
    return program


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    stored = sorted(path.parent.glob(f"*{_SUFFIX}"), key=os.path.getmtime)
    for unused in stored[:-_MOST_PROGRAMS]:
        unused.unlink()
