"""The kernels from the channel to the users' rates, through the dual uplink. Each module has:

`new(shape, at)`: its state, with `channel` and `by_channel`. `size(shape)`: its further numbers
in a point, which start at `at`. `kernels(budgets)`: its `Kernels`.
"""

from typing import NamedTuple

from bitjoule.compiled.jit import Kernel


class Kernels(NamedTuple):
    gather: Kernel  # (model, rows): list the slots and rows that POINT serves, and normalise
    seed: Kernel | None  # (model, rows, random, needy): fill in the further numbers for a new u
    prepare: Kernel  # (model, rows, spent): set RATIO; false if nothing can be sent
    forward: Kernel  # (model, rows): each user's RATE
    backward: Kernel  # (model, rows, spent): gradients, given SLOPE. Returns d merit / d ln spent
    share: Kernel  # (model, rows, i): sets served slot i's u, and gives its part of the merit
