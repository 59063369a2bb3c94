"""Compiled JAX programs, kept in memory and on disk.

JAX's own disk cache is a global setting, which a library must not change.
"""

import contextlib
import functools
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import jax
import jaxlib.version
import platformdirs
from jax.experimental import serialize_executable
from llvmlite.binding import get_host_cpu_features

from bitjoule.core.method import Run
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.files.atomic import replacing
from bitjoule.general.computation import Computation
from bitjoule.general.tracing import Skeleton

Built = TypeVar("Built")

_MOST_IN_MEMORY, _MOST_ON_DISK = 32, 200
_SUFFIX = ".xla"
_log = logging.getLogger("bitjoule")
_building = threading.Lock()


@functools.lru_cache(maxsize=_MOST_IN_MEMORY)
def _slot(skeleton: Skeleton, settings: Hashable) -> list[Any]:
    return []


def shared(
    problem: BaseProblem, run: Run, settings: Hashable, build: Callable[[Skeleton], Built]
) -> Built:
    """What `build` gives, made once for all problems with this skeleton and these settings."""
    skeleton = Skeleton.of(problem, run)
    with _building:
        slot: list[Built] = _slot(skeleton, settings)
        if slot:
            return slot[0]
        built = build(skeleton)
        # After Ctrl-C this thread goes on, while the user may already be changing globals.
        if Skeleton.of(problem, run) == skeleton:
            slot.append(built)
        return built


def compiled(
    function: Callable[..., Any], *arguments: Any, donated: tuple[int, ...] = ()
) -> Callable[..., Any]:
    """`function` for arguments of these shapes, filed under the digest of its whole computation."""
    computation = Computation(function, *arguments, donated=donated)
    if computation.is_opaque:
        _log.info("Compiling a solver. With a callback in your function, each solve needs its own.")
        return functools.partial(_run_with_callbacks, computation.lowered.compile())
    path = _path(computation)
    with contextlib.suppress(Exception):  # a missing or damaged file is only a miss
        program = _load(path.read_bytes(), computation)
        with contextlib.suppress(OSError):
            os.utime(path)
        return program
    _log.info("Compiling a solver for this problem. This happens once and takes some seconds.")
    program = computation.lowered.compile()
    with contextlib.suppress(Exception):  # JAX cannot serialise every program, on every device
        content = serialize_executable.serialize(program)[0]
        # Once loaded it owns the captured arrays, so a user who overwrites one cannot change it.
        program = _load(content, computation)
        if path == _path(computation):  # none was overwritten during the compilation
            _store(path, content)
    return program


def _run_with_callbacks(program: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return jax.block_until_ready(program(*arguments))
    except jax.errors.JaxRuntimeError as error:
        if "callback" not in str(error):
            raise
        said = str(error).strip().rpartition("\n")[2].rstrip(".")  # the end of its traceback
        raise InputError(
            f"A callback in your function raised {said}. Correct it. To return doubles, it needs "
            'jax.config.update("jax_enable_x64", True) at the top of your file.'
        ) from error


def _path(computation: Computation) -> Path:
    versions = jax.__version__, jaxlib.version.__version__
    machine = jax.devices()[0].device_kind, get_host_cpu_features().flatten()
    key = repr((versions, machine, os.environ.get("XLA_FLAGS"), computation.digest()))
    folder = Path(os.environ.get("BITJOULE_CACHE_DIR") or platformdirs.user_cache_dir("bitjoule"))
    return folder / (hashlib.sha256(key.encode()).hexdigest()[:32] + _SUFFIX)


def _load(content: bytes, computation: Computation) -> jax.stages.Compiled:
    lowered = computation.lowered
    program: jax.stages.Compiled = serialize_executable.deserialize_and_load(
        content, lowered.in_tree, lowered.out_tree, execution_devices=jax.devices()[:1]
    )
    return program


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    stored = sorted(path.parent.glob(f"*{_SUFFIX}"), key=os.path.getmtime)
    for unused in stored[:-_MOST_ON_DISK]:
        unused.unlink()
