"""A user's streams are decoded together: its rate is −ln det of its block of E.

With a receiver for each stream, a weak stream's vector would have to follow every move of the
surface to stay clear of the strong ones, and a climb would crawl. The determinant does not care.
After a climb the vectors are turned so that the block is diagonal, and then the two rates agree.
"""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.lbfgs import POINT
from bitjoule.compiled.references import by_reference
from bitjoule.compiled.simd import DOUBLES, fma, load, store
from bitjoule.compiled.vectors import get, put, squared
from bitjoule.fields import Array
from bitjoule.ris.kernels import uplink
from bitjoule.ris.kernels.uplink import ERROR, RATE, Uplink
from bitjoule.ris.methods.dual.decoders import linear
from bitjoule.ris.methods.dual.model import SERVED, Model
from bitjoule.ris.methods.dual.streams.vectors import entry_at, on_carrier, user_of, vector_at

new, differentiate = linear.new, linear.differentiate
_MOST_CORRELATION = 1 - 1e-12  # squared; past it, the rest of an error is rounding
_UNCORRELATED = 1e-12
_MOST_SWEEPS = 10


@inline
def _block_end(model: Model, i: int, count: int) -> int:
    """Past the last served stream of stream i's user."""
    end = i + 1
    while end < count and user_of(model, end) == user_of(model, i):
        end += 1
    return end


@inline
def _cancel(link: Uplink, count: int, known: int, i: int) -> None:
    """Stream i is decoded after `known`. With blocks L D Lᴴ, this leaves [L⁻¹ E B | E L⁻ᴴ]."""
    filters, table, antennas = link.filters, link.table, link.channel.shape[2]
    factor = get(filters, known, antennas + i) * (1 / table[ERROR, known])
    correlation = min(squared(factor) * table[ERROR, known] / table[ERROR, i], _MOST_CORRELATION)
    table[ERROR, i] *= 1 - correlation
    table[RATE, i] -= math.log1p(-correlation)
    for m in range(0, antennas, DOUBLES):
        row = fma(load(filters, (known, m)), -factor.conjugate(), load(filters, (i, m)))
        store(filters, (i, m), row)
    for j in range(count):
        entry = get(filters, j, antennas + i) - factor * get(filters, j, antennas + known)
        put(filters, j, antennas + i, entry)


@inner
def set_rates(model: Model, link: Uplink, count: int, loudest: float) -> None:
    uplink.set_rates(link, count, loudest)
    for known in range(count):
        for i in range(known + 1, _block_end(model, known, count)):
            _cancel(link, count, known, i)


@inline
def _rotated(a: complex, b: complex, cosine: float, sine: complex) -> tuple[complex, complex]:
    return cosine * a - sine * b, sine.conjugate() * a + cosine * b


@inner
def _rotate(model: Model, rows: Array, link: Uplink, f: int, i: int, j: int) -> bool:
    """One of Jacobi's rotations, which makes E_ij zero. False if it nearly was."""
    errors, first = link.filters, link.channel.shape[2]
    own, other = get(errors, i, first + i).real, get(errors, j, first + j).real
    shared = get(errors, i, first + j)
    if not squared(shared) > _UNCORRELATED * own * other:
        return False
    half_gap = 0.5 * (other - own)
    root = math.copysign(math.sqrt(half_gap * half_gap + squared(shared)), half_gap)
    tangent = shared * (1 / (half_gap + root))
    cosine = 1 / math.sqrt(1 + squared(tangent))
    sine = tangent * cosine
    for k in range(first, first + model.counts[SERVED]):
        a, b = _rotated(get(errors, i, k), get(errors, j, k), cosine, sine)
        put(errors, i, k, a)
        put(errors, j, k, b)
    for k in range(model.counts[SERVED]):
        a, b = get(errors, k, first + i), get(errors, k, first + j)
        a, b = _rotated(a, b, cosine, sine.conjugate())
        put(errors, k, first + i, a)
        put(errors, k, first + j, b)
    one, two = vector_at(model, f, i), vector_at(model, f, j)
    for r in range(model.streams.shape.user_antennas):
        a, b = _rotated(entry_at(model, rows, one, r), entry_at(model, rows, two, r), cosine, sine)
        rows[POINT, one + 2 * r], rows[POINT, one + 2 * r + 1] = a.real, a.imag
        rows[POINT, two + 2 * r], rows[POINT, two + 2 * r + 1] = b.real, b.imag
    return True


@inner
def separate(model: Model, rows: Array) -> None:
    count = model.counts[SERVED]
    for f in range(model.streams.shape.carriers):
        link = by_reference(on_carrier(model, f))
        uplink.set_rates(link, count, uplink.EXACT)
        for _ in range(_MOST_SWEEPS):
            turned = False
            for i in range(count):
                for j in range(i + 1, _block_end(model, i, count)):
                    turned |= _rotate(model, rows, link, f, i, j)
            if not turned:
                break
        for i in range(count):
            error = get(link.filters, i, link.channel.shape[2] + i).real
            if error < uplink.LOW_SINR_ERROR:
                link.table[RATE, i] = -math.log(max(error, 1e-300))
