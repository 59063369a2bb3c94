"""Calls on a cluster's workers, which survive a worker's death."""

import itertools
import pickle
import queue
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from bitjoule.core.threads import core_count
from bitjoule.errors import InputError
from bitjoule.studies import gpus
from bitjoule.studies.cluster import Cluster
from bitjoule.studies.digest import source_digest
from bitjoule.studies.shipping import dumps

Job = TypeVar("Job")
Returned = TypeVar("Returned")


class _Call:
    """Unpickling it makes the call.

    So a task is `pickle.loads` and some bytes, which a scheduler without bitjoule can read.
    """

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._pickled = dumps((function, arguments))

    def __reduce__(self) -> tuple[Any, ...]:
        return _call, (source_digest(), self._pickled)


def _call(digest: str, pickled: bytes) -> Any:
    if digest != source_digest():
        raise InputError(
            "A worker runs other bitjoule code than this machine. Install the same version on all."
        )
    function, arguments = pickle.loads(pickled)  # sent by our own client, never read from a file
    return function(*arguments)


def run_each(
    cluster: Cluster,
    function: Callable[..., Returned],
    jobs: Iterable[Job],
    arguments: Callable[[Job], tuple[Any, ...]],
    on_gpu: Callable[[Job], bool] = lambda _: False,
    alone: bool = False,
) -> Iterator[tuple[Job, Returned | None]]:
    """Each job with what it returned, or None if its workers died. A few run at once."""
    from distributed import KilledWorker

    waiting = iter(jobs)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, Job] = {}
    room = 1 if alone else 2 * core_count()
    for turn in itertools.count(1):
        if turn % 16 == 0 and not alone:
            room = max(room, 2 * sum(cluster.client.nthreads().values()))
        for job in itertools.islice(waiting, max(0, room - len(running))):
            call = pickle.dumps(_Call(function, arguments(job)))
            future = cluster.client.submit(
                pickle.loads,
                call,
                key=f"bitjoule-{uuid.uuid4().hex}",
                resources=gpus.RESOURCE if on_gpu(job) else None,
            )
            future.add_done_callback(finished.put)
            running[future] = job
        if not running:
            return
        try:
            future = finished.get(timeout=0.2)
        except queue.Empty:
            cluster.tend(False)
            continue
        cluster.tend(True)
        try:
            returned = future.result(timeout=3)
        except TimeoutError:  # its worker died before handing it over, so it is being redone
            finished.put(future)
            continue
        except KilledWorker:
            returned = None
        except ImportError as error:
            raise InputError(
                f"A worker cannot run bitjoule ({error}). Install the same version on all."
            ) from None
        yield running.pop(future), returned


def run_one(
    cluster: Cluster, function: Callable[..., Returned], *arguments: Any
) -> Returned | None:
    ((_, returned),) = run_each(cluster, function, [arguments], tuple)
    return returned
