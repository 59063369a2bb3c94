"""Where the streams' vectors and rows are. `i` counts the served slots, and `f` the carriers."""

from typing import NamedTuple

from bitjoule.compiled.jit import inline, view
from bitjoule.compiled.lbfgs import GRADIENT, POINT
from bitjoule.fields import Array
from bitjoule.ris.kernels.uplink import Uplink
from bitjoule.ris.methods.dual.model import SERVED, Model
from bitjoule.ris.model import Shape

FAINT = 0.03  # the amplitude of a stream for which a carrier has no antenna left


class Rows(NamedTuple):
    shape: Shape
    at: int  # where the vectors (F, slots, R, parts) start in a point
    parts: int  # 2 if they are complex
    channel: Array  # the served users' rows, carrier by carrier
    by_channel: Array
    uplinks: Uplink  # one for each carrier
    rank: Array  # of each served slot's user, among the served users
    owner: Array  # that user
    sums: Array
    direction: Array  # scratch for two rows


@view
def on_carrier(model: Model, f: int) -> Uplink:
    every = model.streams.uplinks
    return Uplink(
        every.channel[f], every.by_channel[f], every.basis[f], every.filters[f], every.table[f]
    )


@inline
def user_of(model: Model, i: int) -> int:
    return model.streams.owner[i]


@inline
def first_row(model: Model, f: int, i: int) -> int:
    """Of the stream's user, among the served rows."""
    streams, users = model.streams, model.streams.rank[model.counts[SERVED] - 1] + 1
    return (f * users + streams.rank[i]) * streams.shape.user_antennas


@inline
def vector_at(model: Model, f: int, i: int) -> int:
    streams = model.streams
    vector = f * len(model.served) + model.served[i]
    return streams.at + vector * streams.parts * streams.shape.user_antennas


@inline
def entry_at(model: Model, rows: Array, at: int, r: int) -> complex:
    if model.streams.parts == 1:
        return complex(rows[POINT, at], 0.0)
    return complex(rows[POINT, at + 2 * r], rows[POINT, at + 2 * r + 1])


@inline
def add_gradient(model: Model, rows: Array, at: int, r: int, gradient: complex) -> None:
    rows[GRADIENT, at + 2 * r] += gradient.real
    if model.streams.parts == 2:
        rows[GRADIENT, at + 2 * r + 1] += gradient.imag


@inline
def squared_length(model: Model, rows: Array, f: int, i: int) -> float:
    """‖v‖²."""
    at, length = vector_at(model, f, i), 0.0
    for entry in range(at, at + model.streams.parts * model.streams.shape.user_antennas):
        length += float(rows[POINT, entry]) * float(rows[POINT, entry])
    return length
