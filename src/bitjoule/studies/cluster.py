"""A Dask client: for the user's cluster, or for a local one that listens on loopback only."""

import contextlib
import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from bitjoule.errors import InputError
from bitjoule.studies import gpus

_CONNECT_SECONDS = 10
_MOST_RESTARTS = 100  # in a row, without a chunk finishing


class Cluster(NamedTuple):
    client: Any
    tend: Callable[[bool], None]  # call now and then, saying whether a chunk has finished since
    has_gpus: bool = False  # whether JAX has any, which some workers own as `gpus.RESOURCE`


@contextlib.contextmanager
def existing(scheduler: Any) -> Iterator[Cluster]:
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach the scheduler {scheduler} ({error}). "
            "Check the address, and that it is running."
        ) from None

    def tend(_: bool) -> None:
        if client.status != "running":
            raise InputError(
                f"Lost the scheduler {scheduler}. Finished chunks are kept: run again to go on."
            )

    with client:
        yield Cluster(client, tend)


class _Workers:
    """Plain subprocesses. Unlike multiprocessing's, they need no `__main__` guard in a user's
    script, and they start importing while the scheduler does."""

    def __init__(self, count: int, scratch: str) -> None:
        self._scratch, self._address, self._restarts = scratch, "", 0
        self.cards = gpus.visible()
        self._processes = [self._start(place) for place in range(count)]

    def _start(self, place: int) -> subprocess.Popen[bytes]:
        settings = {
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # or JAX takes 75% of a GPU's memory
        }
        environment = (
            settings | os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        )
        environment |= gpus.environment(self.cards, place)
        resources = json.dumps(gpus.RESOURCE if place < len(self.cards) else {})
        command = [sys.executable, "-P", "-m", "bitjoule.studies.worker", self._scratch, resources]
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            env=environment,
            # Ctrl-C is for this process alone, which then ends the workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _introduce(self, process: Any) -> None:
        with contextlib.suppress(OSError):  # it died already, and `tend` will notice
            process.stdin.write(f"{self._address}\n".encode())

    def connect(self, address: str) -> None:
        self._address = address
        for process in self._processes:
            self._introduce(process)

    def tend(self, progressed: bool) -> None:
        if progressed:
            self._restarts = 0
        for place, process in enumerate(self._processes):
            if process.poll() is not None:
                self._restarts += 1
                if self._restarts > _MOST_RESTARTS:
                    raise InputError(
                        "The workers keep dying. Check the free memory, or use fewer workers."
                    )
                process.communicate()
                self._processes[place] = self._start(place)
                self._introduce(self._processes[place])

    def close(self) -> None:
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.communicate()


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask would otherwise narrate a cluster that the user never asked to see."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextlib.contextmanager
def local(count: int) -> Iterator[Cluster]:
    with (
        tempfile.TemporaryDirectory(prefix="bitjoule-", ignore_cleanup_errors=True) as scratch,
        contextlib.closing(_Workers(count, scratch)) as workers,
    ):
        from distributed import Client, LocalCluster

        # Without an address, Dask's status server listens on every interface, dashboard or not.
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "allowed_failures": 1}
        with (
            _quiet(),
            LocalCluster(
                n_workers=0,
                host="127.0.0.1",
                protocol="tcp://",
                scheduler_kwargs=scheduler,
            ) as cluster,
            Client(cluster, set_as_default=False) as client,
        ):
            workers.connect(cluster.scheduler_address)
            try:
                yield Cluster(client, workers.tend, bool(workers.cards) and gpus.jax_takes_them())
            finally:
                workers.close()
