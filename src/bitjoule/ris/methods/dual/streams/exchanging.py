"""Changing which streams a carrier serves, while all else stays.

Where every user must be served and the carriers have too few antennas, local optima differ in who
gets which carrier. Seeding anew would throw away the carriers that are right already.
"""

import math

from bitjoule.compiled.control import uniform
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.model import SERVED, Model
from bitjoule.ris.methods.dual.streams.vectors import FAINT, squared_length, vector_at

_IDLE = 0.01  # of the power that a stream has on its best carrier
_ODDS_OF_ADDING, _ODDS_OF_TRADING = 0.15, 0.5  # the rest hands one carrier over


@inner
def _usual_length(model: Model, rows: Array, i: int) -> float:
    longest = 0.0
    for f in range(model.streams.shape.carriers):
        longest = max(longest, squared_length(model, rows, f, i))
    return math.sqrt(longest)


@inner
def _is_on(model: Model, rows: Array, f: int, i: int) -> bool:
    return squared_length(model, rows, f, i) > _IDLE * _usual_length(model, rows, i) ** 2


@inner
def _switch(model: Model, rows: Array, f: int, i: int, on: bool) -> None:
    at, wanted = vector_at(model, f, i), _usual_length(model, rows, i) * (1.0 if on else FAINT)
    rows[POINT, at] += 1e-12  # a vector of 0 has no direction
    factor = wanted / math.sqrt(squared_length(model, rows, f, i))
    for entry in range(at, at + model.streams.parts * model.streams.shape.user_antennas):
        rows[POINT, entry] *= factor


@inline
def _any_stream(model: Model, rows: Array, f: int, on: bool) -> int:
    """At random, among those that are on or off on this carrier; −1 if none."""
    chosen, best = -1, 0.0
    for i in range(model.counts[SERVED]):
        key = uniform(model.random)
        if key > best and _is_on(model, rows, f, i) == on:
            chosen, best = i, key
    return chosen


@inner
def exchange(model: Model, rows: Array) -> None:
    carriers, move = model.streams.shape.carriers, uniform(model.random)
    f = int(uniform(model.random) * carriers)
    giver, taker = _any_stream(model, rows, f, True), _any_stream(model, rows, f, False)
    if taker >= 0:
        _switch(model, rows, f, taker, True)
    if giver < 0 or (taker >= 0 and move < _ODDS_OF_ADDING):
        return
    if taker >= 0 and move > 1 - _ODDS_OF_TRADING:
        for step in range(1, carriers):
            other = (f + step) % carriers
            if _is_on(model, rows, other, taker) and not _is_on(model, rows, other, giver):
                _switch(model, rows, other, giver, True)
                _switch(model, rows, other, taker, False)
                break
    _switch(model, rows, f, giver, False)
