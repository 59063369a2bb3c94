"""The kernels from the channel to the users' rates, through the dual uplink.

Each module has `new(shape, at)`: its state, with `channel` and `by_channel`. `size(shape)`: its
further numbers in a point, which start at `at`. `kernels(budgets, decoder)`: its `Kernels`.
"""

from typing import NamedTuple

from bitjoule.compiled.interfaces import Interface
from bitjoule.compiled.jit import Kernel
from bitjoule.fields import Array

INTERFACE = Interface()


class Kernels(NamedTuple):
    load: Kernel
    reset: Kernel
    update: Kernel
    gather: Kernel
    seed: Kernel
    exchange: Kernel
    prepare: Kernel
    forward: Kernel
    backward: Kernel
    separate: Kernel
    share: Kernel


@INTERFACE.declare
def load(part: Array, s: int) -> None:
    """Set up the budgets of sample s."""


@INTERFACE.declare
def reset(part: Array, rows: Array) -> None:
    """Set the budgets' prices for a new start."""


@INTERFACE.declare
def update(part: Array, rows: Array) -> float:
    """Move the prices. Returns roughly how much of the merit is still in doubt."""


@INTERFACE.declare
def gather(part: Array, rows: Array) -> None:
    """List the slots and rows that POINT serves, and normalise."""


@INTERFACE.declare
def seed(part: Array, rows: Array) -> None:
    """Fill in the further numbers for a new u, after the channel has been formed."""


@INTERFACE.declare
def exchange(part: Array, rows: Array) -> None:
    """Change at random which streams one or two carriers serve."""


@INTERFACE.declare
def prepare(part: Array, rows: Array, spent: float) -> bool:
    """Set RATIO. False if nothing can be sent."""


@INTERFACE.declare
def forward(part: Array, rows: Array) -> None:
    """Set each user's RATE."""


@INTERFACE.declare
def backward(part: Array, rows: Array, spent: float) -> float:
    """Set the gradients, given SLOPE. Returns d merit / d ln spent."""


@INTERFACE.declare
def separate(part: Array, rows: Array) -> None:
    """After `forward`: turn each user's streams, so that none gains by knowing the others."""


@INTERFACE.declare
def share(part: Array, rows: Array, i: int) -> float:
    """Set the u of served slot i, and give its part of the merit."""
