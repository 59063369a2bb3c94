"""The work that does not grow with N: the dual uplink's rate, and the precoder that matches it.

With B = diag(d) C and E = (I + B Bᴴ)⁻¹, user k's uplink rate is −ln E_kk. Forming B Bᴴ costs as
many digits as the SNR has. Where those cannot be spared, E comes from orthogonalising the rows of
[B | I], which keeps them all and takes longer.
"""

import math
from typing import NamedTuple

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import (
    DOUBLES,
    abs2,
    aligned_zeros,
    conj,
    everywhere,
    fma,
    load,
    one_at,
    padded,
    real,
    store,
    total,
    totals,
    zeros,
)
from bitjoule.compiled.vectors import get, mix, squared
from bitjoule.fields import Array

# The SNRs up to which B Bᴴ may be formed: never, or for the digits of double or single precision.
EXACT, DOUBLE, _SINGLE = 0.0, 1e4, 1e9
LOW_SINR_ERROR = 0.999  # above it, the logarithm of an error loses digits


class Uplink(NamedTuple):
    """Row i of every array belongs to the i-th served user."""

    channel: Array  # C, planar
    by_channel: Array  # df = 2 Re Σ by_channel · dC
    basis: Array  # the rows of [B | I], made orthogonal
    filters: Array  # [E B | E]; conjugated, the rows of E B are the MMSE receivers
    table: Array  # (7, K): the rows below


# SLOPE is the objective's derivative by RATE, which is in nats.
AMPLITUDE, SLOPE, RATE, ERROR, BY_AMPLITUDE, _INVERSE_NORM, _SHARE = range(7)


def new_uplink(users: int, antennas: int, *carriers: int) -> Uplink:
    """With `carriers`, every array leads with that axis."""
    antennas = padded(antennas, DOUBLES)
    narrow = aligned_zeros((2, *carriers, users, 2, antennas))
    room = padded(users, DOUBLES)
    wide = aligned_zeros((2, *carriers, room, 2, antennas + room))
    return Uplink(narrow[0], narrow[1], wide[0], wide[1], aligned_zeros((*carriers, 7, room)))


@inline
def _orthogonalise(uplink: Uplink, count: int) -> None:
    """Modified Gram–Schmidt, leaving the rows' lengths in the table."""
    channel, basis, table = uplink.channel, uplink.basis, uplink.table
    antennas = channel.shape[2]
    for i in range(count):
        for m in range(0, antennas, DOUBLES):
            store(basis, (i, m), load(channel, (i, m)) * table[AMPLITUDE, i])
        for m in range(antennas, antennas + count, DOUBLES):
            store(basis, (i, m), 0.0)
        basis[i, 0, antennas + i] = 1.0
    for i in range(count):
        end = antennas + i + 1  # row i is zero from here on
        norm = abs2(zeros(basis))
        for m in range(0, end, DOUBLES):
            norm += abs2(load(basis, (i, m)))
        inverse = -1.0 / everywhere(norm)
        table[_INVERSE_NORM, i] = 1 / total(norm)
        for j in range(i + 1, count):
            overlap = zeros(basis)
            for m in range(0, end, DOUBLES):
                overlap = fma(load(basis, (j, m)), conj(load(basis, (i, m))), overlap)
            factor = everywhere(overlap) * inverse
            for m in range(0, end, DOUBLES):
                store(basis, (j, m), fma(load(basis, (i, m)), factor, load(basis, (j, m))))


@inline
def _filters_from_basis(uplink: Uplink, count: int) -> None:
    basis, table, antennas = uplink.basis, uplink.table, uplink.channel.shape[2]
    for i in range(count):
        for m in range(0, antennas + count, DOUBLES):
            row = zeros(basis)
            for j in range(i, count):
                scaled = load(basis, (j, m)) * table[_INVERSE_NORM, j]
                row = fma(scaled, get(basis, j, antennas + i).conjugate(), row)
            store(uplink.filters, (i, m), row)


@inline
def _form_gram(uplink: Uplink, count: int) -> float:
    """Put [B | I + B Bᴴ] in the filters. Returns its trace."""
    rows, antennas, trace = uplink.filters, uplink.channel.shape[2], 0.0
    for i in range(count):
        for m in range(0, antennas, DOUBLES):
            store(rows, (i, m), load(uplink.channel, (i, m)) * uplink.table[AMPLITUDE, i])
    for j in range(0, count, DOUBLES):
        for i in range(count):
            a = b = c = d = zeros(rows)
            for m in range(0, antennas, DOUBLES):
                row = load(rows, (i, m))
                a = fma(row, conj(load(rows, (j, m))), a)
                b = fma(row, conj(load(rows, (j + 1, m))), b)
                c = fma(row, conj(load(rows, (j + 2, m))), c)
                d = fma(row, conj(load(rows, (j + 3, m))), d)
            store(rows, (i, antennas + j), totals(a, b, c, d) + one_at(rows, i - j))
    for i in range(count):
        trace += get(rows, i, antennas + i).real
    return trace


@inline
def _eliminate(rows: Array, antennas: int, count: int) -> None:
    """Gauss–Jordan in place, from [B | I + B Bᴴ] to [E B | E]."""
    for i in range(count):
        column, lane = antennas + i, i % DOUBLES
        inverse = 1 / get(rows, i, column).real
        for m in range(0, antennas + count, DOUBLES):
            if m != column - lane:
                pivot = load(rows, (i, m)) * inverse
                for j in range(count):
                    store(rows, (j, m), fma(pivot, -get(rows, j, column), load(rows, (j, m))))
                store(rows, (i, m), pivot)
        m, own = column - lane, one_at(rows, lane)  # last, since it overwrites the factors
        pivot = fma(load(rows, (i, m)), 1.0 - own, own) * inverse
        for j in range(count):
            rest = load(rows, (j, m)) * (1.0 - own)
            store(rows, (j, m), fma(pivot, -get(rows, j, column), rest))
        store(rows, (i, m), pivot)


@inline
def loudest_for(rows: Array) -> float:
    """The SNR that keeps the digits of this array's precision."""
    return _SINGLE if rows.itemsize == 4 else DOUBLE


@inner
def set_rates(uplink: Uplink, count: int, loudest: float) -> None:
    """The filters, each ERROR E_kk and each RATE −ln E_kk. `loudest` is one of the SNRs above."""
    channel, basis, filters, table = uplink.channel, uplink.basis, uplink.filters, uplink.table
    antennas = channel.shape[2]
    for i in range(count, count + -count % DOUBLES):  # the rest of the last block
        for m in range(0, antennas + count, DOUBLES):
            store(filters, (i, m), 0.0)
    if loudest > 0 and _form_gram(uplink, count) < loudest:
        _eliminate(filters, antennas, count)
    else:
        _orthogonalise(uplink, count)
        _filters_from_basis(uplink, count)
    for i in range(count):
        error = table[ERROR, i] = get(filters, i, antennas + i).real
        if error < LOW_SINR_ERROR:
            table[RATE, i] = -math.log(error)
        else:  # 1 − E_kk = (E B Bᴴ)_kk keeps its digits at low SNR
            heard = zeros(basis)
            for m in range(0, antennas, DOUBLES):
                heard = fma(load(filters, (i, m)), conj(load(channel, (i, m))), heard)
            table[RATE, i] = -math.log1p(-total(real(heard)) * table[AMPLITUDE, i])


@inner
def differentiate(uplink: Uplink, count: int) -> None:
    """The objective's gradients after `set_rates`, from Z = E diag(slope_k / E_kk) E B."""
    channel, filters, table = uplink.channel, uplink.filters, uplink.table
    antennas = channel.shape[2]
    for j in range(0, count, DOUBLES):
        shares = zeros(table)
        for i in range(j, min(j + DOUBLES, count)):
            shares = fma(one_at(table, i - j), table[SLOPE, i] / table[ERROR, i], shares)
        store(table, (_SHARE, j), shares)
    for i in range(count):
        along = zeros(channel)
        for m in range(0, antennas, DOUBLES):
            z = zeros(channel)
            for j in range(0, count, DOUBLES):
                z += mix(filters, j, m, load(filters, (i, antennas + j)) * load(table, (_SHARE, j)))
            z = conj(z)
            along = fma(z, load(channel, (i, m)), along)
            store(uplink.by_channel, (i, m), z * table[AMPLITUDE, i])
        table[BY_AMPLITUDE, i] = 2 * total(real(along))


@inner
def recover_precoder(uplink: Uplink, users: Array, leak: Array, precoder: Array) -> None:
    """The downlink precoder with the uplink's SINRs, after `set_rates`.

    Its beams are the MMSE receivers. With leak[k, j] = q_k |C_k beam_j|², the powers solve
    p_j (1 + Σ_k leak[k, j]) = q_j + Σ_k leak[j, k] p_k. Elimination that carries the column sums
    needs no subtraction, so it stays exact when interference dwarfs the noise.
    """
    count, (antennas, everyone) = len(users), precoder.shape
    power, slack = uplink.table[BY_AMPLITUDE], uplink.table[_SHARE]
    for m in range(antennas):
        for k in range(everyone):
            precoder[m, k] = 0
    for j in range(count):
        power[j], slack[j], norm = uplink.table[AMPLITUDE, j] * uplink.table[AMPLITUDE, j], 1.0, 0.0
        for m in range(antennas):
            norm += squared(get(uplink.filters, j, m))
        shrink = 1 / math.sqrt(norm) if norm > 0 else 0.0
        for m in range(antennas):
            precoder[m, users[j]] = get(uplink.filters, j, m).conjugate() * shrink
    for k in range(count):
        for j in range(count):
            heard = 0j
            for m in range(antennas):
                heard += get(uplink.channel, k, m) * precoder[m, users[j]]
            leak[k, j] = power[k] * squared(heard)
    for j in range(count):
        pivot = slack[j]
        for k in range(j + 1, count):
            pivot += leak[k, j]
        power[j] /= pivot
        for i in range(j + 1, count):
            leak[j, i] /= pivot
            slack[i] += slack[j] * leak[j, i]
        for k in range(j + 1, count):
            power[k] += leak[k, j] * power[j]
            for i in range(j + 1, count):
                leak[k, i] += leak[k, j] * leak[j, i]
    for j in range(count - 1, -1, -1):
        for i in range(j + 1, count):
            power[j] += leak[j, i] * power[i]
        for m in range(antennas):
            precoder[m, users[j]] *= math.sqrt(power[j])
