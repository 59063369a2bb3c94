"""Simulated annealing over the states of the elements, for any objective of the channel."""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, stopped, uniform
from bitjoule.compiled.jit import Kernel, inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.compiled.vectors import put
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import (
    COEFFICIENT,
    Paths,
    change_element,
)


class States(NamedTuple):
    angles: Array  # rising in [0, 2π)
    coefficients: Array
    chosen: Array  # (2, N): each element's state now, and in the best setting seen


def new_states(angles: Array, coefficients: Array, elements: int) -> States:
    return States(angles, coefficients, np.zeros((2, elements), np.int64))


@inline
def _nearest(states: States, angle: float) -> int:
    angle -= 2 * math.pi * math.floor(angle / (2 * math.pi))
    low, high = -1, len(states.angles)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if states.angles[middle] <= angle else (low, middle)
    below = states.angles[low] - 2 * math.pi * (low < 0)
    above = states.angles[high] if high < len(states.angles) else states.angles[0] + 2 * math.pi
    return (low if angle - below < above - angle else high) % len(states.angles)


@inner
def round_phases(paths: Paths, states: States, phases: Array, turn: float) -> None:
    """Set each element to the state nearest to its phase plus `turn`."""
    for n in range(states.chosen.shape[1]):
        state = states.chosen[0, n] = _nearest(states, phases[n] + turn)
        put(paths.response, COEFFICIENT, n, states.coefficients[state])


def annealing(value_of: Kernel) -> Kernel:
    """Build the search for `value_of(model, rows)`, which scores the channel as it stands."""

    @inner
    def anneal(
        model: Any,
        users: Array,
        channel: Array,
        states: States,
        rows: Array,
        control: Control,
        random: Array,
        sweeps: int,
        heat: float,
    ) -> None:
        """Change one element at a time, and leave the best setting seen in POINT and the channel.

        The temperature falls to 0 from `heat` times the mean loss of a change in the first sweep.
        """
        paths, chosen, count = model.paths, states.chosen, len(states.angles)
        elements = chosen.shape[1]
        value = best = value_of(model, rows)
        typical, unsaved = 0.0, True  # whether the best setting is the present one
        for sweep in range(sweeps):
            temperature = heat * typical * max(0.0, 1 - sweep / (0.8 * sweeps)) if sweep else 0.0
            for n in range(elements):
                # Far states are worth a try only while there are few.
                hop = (
                    1 + int(uniform(random) * (count - 1))
                    if count <= 4
                    else 1 - 2 * ((n + sweep) & 1)
                )
                if count > 16:
                    hop *= 1 + int(uniform(random) ** 6 * (count // 16))
                state = (chosen[0, n] + hop) % count
                change_element(paths, users, channel, n, states.coefficients[state])
                trial = value_of(model, rows)
                typical += abs(trial - value) / elements if sweep == 0 else 0.0
                if trial > value or (
                    value - trial < 8 * temperature
                    and trial - value > temperature * math.log(uniform(random))
                ):
                    if unsaved and trial < best:
                        for i in range(elements):
                            chosen[1, i] = chosen[0, i]
                    chosen[0, n], value, unsaved = state, trial, trial >= best
                    best = max(best, trial)
                else:
                    change_element(paths, users, channel, n, states.coefficients[chosen[0, n]])
                if stopped(control):
                    return
        for n in range(elements):
            if not unsaved and chosen[0, n] != chosen[1, n]:
                chosen[0, n] = chosen[1, n]
                change_element(paths, users, channel, n, states.coefficients[chosen[0, n]])
            rows[POINT, n] = states.angles[chosen[0, n]]

    return anneal
