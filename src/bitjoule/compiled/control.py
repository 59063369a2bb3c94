"""What a running kernel shares with its caller: a stop flag, random numbers and a history."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from bitjoule.compiled.jit import inline, inner, view
from bitjoule.fields import Array


class Control(NamedTuple):
    stop: Array  # (1,), set by another thread on Ctrl-C
    history: Array  # (S, steps): the best value after each step; no columns unless asked for
    cursor: Array  # (2,): the sample at hand, and the steps recorded for it


def new_control(stop: Array, samples: int, history_steps: int) -> Control:
    return Control(stop, np.zeros((samples, history_steps)), np.zeros(2, np.int64))


@intrinsic
def _read_afresh(_: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(flag)(context, builder, values[0]).data
        return builder.load_atomic(data, "monotonic", 8)

    return types.int64(flag), generate


@inline
def stopped(control: Control) -> bool:
    return _read_afresh(control.stop) != 0


@inline
def begin(control: Control, sample: int) -> None:
    control.cursor[0] = sample
    control.cursor[1] = 0


@inline
def record(control: Control, value: float) -> None:
    """Note a step's value. Steps past the end of the history share its last column."""
    if control.history.shape[1]:
        sample, step = control.cursor[0], min(control.cursor[1], control.history.shape[1] - 1)
        control.history[sample, step] = max(control.history[sample, step], value, 1e-300)
        control.cursor[1] += 1


@view
def row_of(array: Array, sample: int) -> Array:
    """A sample's part of a field, which has one row if all samples share it."""
    return array[min(sample, len(array) - 1)]


@inner
def uniform(state: Array) -> float:
    """The next SplitMix64 number in (0, 1). Numba's own generator is state shared with the user."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = state[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64(mixed >> np.uint64(12)) + 0.5) * 2.0**-52
