"""A local worker process. It reads its scheduler's address from a pipe, and ends with that."""

import asyncio
import importlib
import logging
import os
import sys
import threading

from distributed import Worker


async def _serve(address: str, scratch: str) -> None:
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(
        address, nthreads=1, memory_limit=0, local_directory=scratch, death_timeout=60, **loopback
    ) as worker:
        await worker.finished()


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    importlib.import_module("bitjoule.studies.chunks")
    scheduler = sys.stdin.readline().strip()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    asyncio.run(_serve(scheduler, sys.argv[1]))
