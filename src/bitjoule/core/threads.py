"""Chunks of work over a pool of threads, in a way that Ctrl-C can end."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from bitjoule.fields import Array

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WAKE_SECONDS = 0.1


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _next(items: queue.SimpleQueue[Item]) -> Item:
    """On Windows, Ctrl-C cannot end a wait, and takes effect only between two."""
    while True:
        with contextlib.suppress(queue.Empty):
            return items.get(timeout=_WAKE_SECONDS)


def spread(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    collect: Callable[[Item, Outcome], None],
    threads: int,
    stop: Array,
) -> None:
    """Run `work` on other threads, and `collect` on this one, which stays free for signals.

    The threads are daemons, unlike an executor's, so a program can exit during a compilation.
    """
    waiting = iter(items)
    finished: queue.SimpleQueue[tuple[Item, Outcome] | BaseException] = queue.SimpleQueue()

    def serve() -> None:
        try:
            for item in waiting:
                if stop[0]:
                    return
                finished.put((item, work(item)))
        except BaseException as error:
            finished.put(error)

    try:
        for _ in range(min(threads, len(items))):
            threading.Thread(target=serve, daemon=True).start()
        for _ in items:
            outcome = _next(finished)
            if isinstance(outcome, BaseException):
                raise outcome
            collect(*outcome)
    except BaseException:
        stop[0] = 1
        raise
