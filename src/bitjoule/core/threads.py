"""Chunks of work over a pool of threads, in a way that Ctrl-C can end."""

import atexit
import contextlib
import logging
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from bitjoule.fields import Array

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WAKE_SECONDS = 0.1
_SILENT_SECONDS = 1.0  # of a wait at exit, before it is explained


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

    The threads are daemons, unlike an executor's, so a program can exit while Numba compiles.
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

    count = min(threads, len(items))
    workers = [threading.Thread(target=serve, daemon=True) for _ in range(count)]
    try:
        for worker in workers:
            worker.start()
        for _ in items:
            outcome = _next(finished)
            if isinstance(outcome, BaseException):
                raise outcome
            collect(*outcome)
    except BaseException:
        stop[0] = 1
        atexit.register(_wait_for_jax, workers)  # now, so that it runs before JAX's own clean-up
        raise
    for worker in workers:
        worker.join()


def aside(work: Callable[..., Outcome], *arguments: object) -> Outcome:
    """Call `work` on another thread, and wait for it.

    JAX needs this: Ctrl-C on the thread that compiles leaves the compiler running, where nothing
    can wait for it, and Python then crashes as it exits.
    """
    outcomes: list[Outcome] = []
    spread(
        lambda given: work(*given),
        [arguments],
        lambda _, outcome: outcomes.append(outcome),
        threads=1,
        stop=np.zeros(1, np.int64),
    )
    return outcomes[0]


def _wait_for_jax(workers: list[threading.Thread]) -> None:
    """Python aborts if it exits while a thread is inside JAX, so let those end their step."""
    if "jax" not in sys.modules:
        return
    try:
        if not _ended(workers, _SILENT_SECONDS):
            logging.getLogger("bitjoule").warning(
                "Waiting for the solver to end its step. Press Ctrl-C to leave at once."
            )
        while not _ended(workers, _WAKE_SECONDS):
            pass
    except KeyboardInterrupt:
        sys.stdout.flush()
        os._exit(128 + signal.SIGINT)


def _ended(workers: list[threading.Thread], seconds: float) -> bool:
    for worker in filter(threading.Thread.is_alive, workers):
        worker.join(seconds)
        if worker.is_alive():
            return False
    return True
