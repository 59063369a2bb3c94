"""The work that does not grow with N: the dual uplink's rate, and the precoder that matches it.

With B = diag(d) C and E = (I + B Bᴴ)⁻¹, user k's uplink rate is −ln E_kk. Forming B Bᴴ would lose
the identity at high SNR, so E comes from orthogonalising the rows of [B | I].
"""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import (
    abs2,
    aligned_zeros,
    conj,
    everywhere,
    fma,
    load,
    padded,
    real,
    store,
    total,
    zeros,
)
from bitjoule.compiled.vectors import get, squared
from bitjoule.fields import Array

_LANES = 4  # doubles in a vector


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
    antennas = padded(antennas, _LANES)
    narrow = aligned_zeros((2, *carriers, users, 2, antennas))
    wide = aligned_zeros((2, *carriers, users, 2, antennas + padded(users, _LANES)))
    return Uplink(narrow[0], narrow[1], wide[0], wide[1], np.zeros((*carriers, 7, users)))


@inline
def _orthogonalise(uplink: Uplink, count: int) -> None:
    """Modified Gram–Schmidt, leaving the rows' lengths in the table."""
    channel, basis, table = uplink.channel, uplink.basis, uplink.table
    antennas = channel.shape[2]
    for i in range(count):
        for m in range(0, antennas, _LANES):
            store(basis, (i, m), load(channel, (i, m)) * table[AMPLITUDE, i])
        for m in range(antennas, antennas + count, _LANES):
            store(basis, (i, m), 0.0)
        basis[i, 0, antennas + i] = 1.0
    for i in range(count):
        end = antennas + i + 1  # row i is zero from here on
        norm = abs2(zeros(basis))
        for m in range(0, end, _LANES):
            norm += abs2(load(basis, (i, m)))
        inverse = -1.0 / everywhere(norm)
        table[_INVERSE_NORM, i] = 1 / total(norm)
        for j in range(i + 1, count):
            overlap = zeros(basis)
            for m in range(0, end, _LANES):
                overlap = fma(load(basis, (j, m)), conj(load(basis, (i, m))), overlap)
            factor = everywhere(overlap) * inverse
            for m in range(0, end, _LANES):
                store(basis, (j, m), fma(load(basis, (i, m)), factor, load(basis, (j, m))))


@inner
def set_rates(uplink: Uplink, count: int) -> None:
    """The filters, each ERROR E_kk and each RATE −ln E_kk."""
    _orthogonalise(uplink, count)
    channel, basis, filters, table = uplink.channel, uplink.basis, uplink.filters, uplink.table
    antennas = channel.shape[2]
    for i in range(count):
        for m in range(0, antennas + count, _LANES):
            row = zeros(basis)
            for j in range(i, count):
                scaled = load(basis, (j, m)) * table[_INVERSE_NORM, j]
                row = fma(scaled, get(basis, j, antennas + i).conjugate(), row)
            store(filters, (i, m), row)
        error = table[ERROR, i] = filters[i, 0, antennas + i]
        if error < 0.999:
            table[RATE, i] = -math.log(error)
        else:  # 1 − E_kk = (E B Bᴴ)_kk keeps its digits at low SNR
            heard = zeros(basis)
            for m in range(0, antennas, _LANES):
                heard = fma(load(filters, (i, m)), conj(load(channel, (i, m))), heard)
            table[RATE, i] = -math.log1p(-total(real(heard)) * table[AMPLITUDE, i])


@inner
def differentiate(uplink: Uplink, count: int) -> None:
    """The objective's gradients after `set_rates`, from Z = E diag(slope_k / E_kk) E B."""
    channel, filters, table = uplink.channel, uplink.filters, uplink.table
    antennas = channel.shape[2]
    for i in range(count):
        table[_SHARE, i] = table[SLOPE, i] / table[ERROR, i]
    for i in range(count):
        along = zeros(channel)
        for m in range(0, antennas, _LANES):
            z = zeros(channel)
            for j in range(count):
                z = fma(load(filters, (j, m)) * table[_SHARE, j], get(filters, i, antennas + j), z)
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
        for m in range(antennas if norm > 0 else 0):
            precoder[m, users[j]] = get(uplink.filters, j, m).conjugate() * (1 / math.sqrt(norm))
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
