"""Sharing a machine's NVIDIA GPUs among local workers.

JAX computes on the first GPU that it sees, and keeps the memory that it once took. So each worker
sees one GPU, in turn. The first worker of each owns it, and methods that use JAX run only there.
"""

import importlib.util
import itertools
import os

RESOURCE = {"GPU": 1}  # in Dask's terms: what such a worker has, and what such a task needs
_VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible() -> list[str]:
    """The GPUs that this process may use, as CUDA names them."""
    import pynvml

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError:  # there is no driver
        return []
    if _VISIBLE not in os.environ:
        return [str(index) for index in range(count)]

    def exists(name: str) -> bool:
        return int(name) < count if name.isdecimal() else name.startswith(("GPU-", "MIG-"))

    # CUDA ends the list at the first name that is not valid, such as -1.
    return list(itertools.takewhile(exists, map(str.strip, os.environ[_VISIBLE].split(","))))


def environment(cards: list[str], worker: int) -> dict[str, str]:
    return {_VISIBLE: cards[worker % len(cards)]} if cards else {}


def jax_takes_them() -> bool:
    """It needs its plugin for that. Asking JAX itself would start it on every GPU."""
    first_choice = os.environ.get("JAX_PLATFORMS", "").partition(",")[0]
    return first_choice != "cpu" and importlib.util.find_spec("jax_plugins") is not None
