"""A local worker process. It reads its scheduler's address from a pipe, and ends with that."""

import asyncio
import importlib
import json
import logging
import os
import sys
import threading
from typing import BinaryIO

from distributed import Worker


async def _serve(address: str, scratch: str, resources: dict[str, float]) -> None:
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(
        address,
        nthreads=1,
        memory_limit=0,
        local_directory=scratch,
        death_timeout=60,
        resources=resources,
        **loopback,
    ) as worker:
        await worker.finished()


def _take_pipe() -> BinaryIO:
    """Move the pipe off standard input.

    On Windows, a DLL that inspects standard input as it loads waits for any read of it to end.
    """
    pipe = os.fdopen(os.dup(0), "rb", buffering=0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _end_with(pipe: BinaryIO) -> None:
    pipe.read()
    os._exit(0)


if __name__ == "__main__":
    parent = _take_pipe()
    os.dup2(2, 1)  # what a user's method prints must not mix with the command's results
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    importlib.import_module("bitjoule.studies.chunks")
    scheduler = parent.readline().decode().strip()
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    asyncio.run(_serve(scheduler, sys.argv[1], json.loads(sys.argv[2])))
