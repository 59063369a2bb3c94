"""The files that users' code reads on a worker, whose edits outdate its stored values."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from bitjoule.core.user_code import is_users_path

_SYSTEM = ("/proc/", "/sys/", "/dev/")
_COMPILED = (".nbi", ".nbc", ".xla")  # our caches, which come and go without changing a value
_watchers: dict[int, list[tuple[str, int]]] = {}


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _watchers and isinstance(arguments[0], str | bytes | os.PathLike):
        for opened in list(_watchers.values()):
            opened.append((os.fsdecode(arguments[0]), arguments[2]))


@functools.cache
def _listen() -> None:
    sys.addaudithook(_note)


@contextlib.contextmanager
def watching() -> Iterator[dict[str, str]]:
    """After the block, holds the digest of each user's file that it read and did not write."""
    _listen()
    opened: list[tuple[str, int]] = []
    files: dict[str, str] = {}
    _watchers[id(opened)] = opened
    try:
        yield files
    finally:
        del _watchers[id(opened)]
    written = {path for path, flags in opened if flags & (os.O_WRONLY | os.O_RDWR)}
    read = map(_source_of, {path for path, _ in opened} - written)
    found = digests(filter(_is_input, read))
    files.update((path, digest) for path, digest in found.items() if digest)


def _is_input(path: str) -> bool:
    return not (path.startswith(_SYSTEM) or path.endswith(_COMPILED)) and is_users_path(path)


def _source_of(path: str) -> str:
    """Importing a module opens only its cached code."""
    with contextlib.suppress(ValueError):
        return importlib.util.source_from_cache(path)
    return path


def digests(paths: Iterable[str]) -> dict[str, str]:
    """Empty for what is not a readable file."""
    found = {}
    for path in paths:
        found[path] = ""
        with contextlib.suppress(OSError, ValueError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                found[path] = _digest(path, status.st_size, status.st_mtime_ns)
    return found


@functools.lru_cache(1024)
def _digest(path: str, size: int, modified: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
