"""The work that grows with N: from coefficients to the channel, and gradients back."""

import math
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import inline, inner
from bitjoule.compiled.simd import (
    DOUBLES,
    abs2,
    aligned_zeros,
    fma,
    lanes,
    load,
    padded,
    sqrt,
    store,
    total,
    totals,
    zeros,
)
from bitjoule.compiled.vectors import get, mix, put, squared
from bitjoule.fields import Array
from bitjoule.ris.model import Links

BLOCK = DOUBLES  # antennas handled at once, so that their sums stay in registers


class Paths(NamedTuple):
    """One sample's links as planar rows along N, each scaled to suit single precision."""

    incident: Array  # (P·M, 2, N)
    reflected: Array  # (rows, 2, N)
    direct: Array  # (rows, 2, M)
    scale: Array  # (2, rows): what was divided out, as below
    place: Array  # (2, rows): where a row finds its partners, as below
    response: Array  # (5, 2, N): the rows below


WHOLE_PATH, INCIDENT = range(2)
FIRST_INCIDENT, SIDE = range(2)
# φ on each side of the surface; t on each, with df = 2 Re Σ t dφ; and dφ/dθ.
COEFFICIENT, PULL, DERIVATIVE = 0, 2, 4


def new_paths(rows: int, elements: int, antennas: int, paths: int, dtype: Any = float) -> Paths:
    """For single precision, `elements` must be padded already."""
    length, antennas = padded(elements, DOUBLES), padded(antennas, BLOCK)
    place = np.zeros((2, rows), np.int64)
    place[FIRST_INCIDENT] = np.arange(rows) * paths // rows * antennas
    return Paths(
        incident=aligned_zeros((paths * antennas, 2, length), dtype),
        reflected=aligned_zeros((rows, 2, length), dtype),
        direct=aligned_zeros((rows, 2, antennas)),
        scale=np.zeros((2, rows)),
        place=place,
        response=aligned_zeros((5, 2, length), dtype),
    )


@inline
def _pack_incident(paths: Paths, first: int, matrix: Array) -> float:
    """Returns what it was divided by."""
    largest = 1e-300
    for n in range(matrix.shape[0]):
        for m in range(matrix.shape[1]):
            largest = max(largest, squared(matrix[n, m]))
    shrink = 1 / math.sqrt(largest)
    for n in range(matrix.shape[0]):
        for m in range(matrix.shape[1]):
            put(paths.incident, first + m, n, matrix[n, m] * shrink)
    return math.sqrt(largest)


@inner
def pack(paths: Paths, links: Links, s: int, reach: Array) -> None:
    """Load sample s. `reach` gets each row's SNR if all its paths added up."""
    incident, reflected = row_of(links.incident, s), row_of(links.reflected, s)
    direct, (count, elements, antennas) = row_of(links.direct, s), incident.shape
    sharing, largest = len(direct) // count, 1.0
    for k in range(len(direct)):
        first = paths.place[FIRST_INCIDENT, k]
        if k % sharing == 0:
            largest = _pack_incident(paths, first, incident[k // sharing])
        strongest = 1e-300
        for n in range(elements):
            strongest = max(strongest, squared(reflected[k, n]))
        shrink = 1 / math.sqrt(strongest)
        for n in range(elements):
            put(paths.reflected, k, n, reflected[k, n] * shrink)
        paths.scale[INCIDENT, k] = largest
        paths.scale[WHOLE_PATH, k] = largest * math.sqrt(strongest)
        aligned, around = 0.0, 0.0
        for n in range(0, paths.incident.shape[2], lanes(paths.incident)):
            arriving = abs2(zeros(paths.incident))
            for m in range(antennas):
                arriving += abs2(load(paths.incident, (first + m, n)))
            aligned += total(sqrt(arriving * abs2(load(paths.reflected, (k, n)))))
        for m in range(antennas):
            put(paths.direct, k, m, direct[k, m])
            around += squared(direct[k, m])
        amplitude = aligned * paths.scale[WHOLE_PATH, k] + math.sqrt(around)
        reach[k] = amplitude * amplitude


@inner
def form_channel(paths: Paths, chosen: Array, channel: Array) -> None:
    """channel[i] = direct[k] + Σ_n reflected[k, n] φ_n incident[n], for the row k = chosen[i]."""
    incident, response = paths.incident, paths.response
    for m in range(0, paths.direct.shape[2], BLOCK):  # outermost, so its rows stay in the cache
        for i in range(len(chosen)):
            k = chosen[i]
            row, side = paths.place[FIRST_INCIDENT, k] + m, COEFFICIENT + paths.place[SIDE, k]
            a = b = c = d = zeros(incident)
            for n in range(0, incident.shape[2], lanes(incident)):
                path = load(paths.reflected, (k, n)) * load(response, (side, n))
                a = fma(path, load(incident, (row, n)), a)
                b = fma(path, load(incident, (row + 1, n)), b)
                c = fma(path, load(incident, (row + 2, n)), c)
                d = fma(path, load(incident, (row + 3, n)), d)
            around = load(paths.direct, (k, m))
            store(channel, (i, m), fma(totals(a, b, c, d), paths.scale[WHOLE_PATH, k], around))


@inner
def gather_pull(paths: Paths, chosen: Array, by_channel: Array, sides: int) -> None:
    """Each element's PULL, given df = 2 Re Σ by_channel[i, m] · d channel[i, m]."""
    incident, response = paths.incident, paths.response
    length, width = incident.shape[2], lanes(incident)
    for side in range(PULL, PULL + sides):
        for n in range(0, length, width):
            store(response, (side, n), 0.0)
    for m in range(0, paths.direct.shape[2], BLOCK):
        for i in range(len(chosen)):
            k = chosen[i]
            row, side = paths.place[FIRST_INCIDENT, k] + m, PULL + paths.place[SIDE, k]
            weights = load(by_channel, (i, m)) * paths.scale[WHOLE_PATH, k]
            for n in range(0, length, width):
                back = mix(incident, row, n, weights)
                pull = load(response, (side, n))
                store(response, (side, n), fma(load(paths.reflected, (k, n)), back, pull))


@inline
def change_element(paths: Paths, chosen: Array, channel: Array, n: int, value: complex) -> None:
    """Give element n another coefficient, and update the channel to match."""
    change = value - get(paths.response, COEFFICIENT, n)
    put(paths.response, COEFFICIENT, n, value)
    for i in range(len(chosen)):
        k = chosen[i]
        path = get(paths.reflected, k, n) * change * paths.scale[WHOLE_PATH, k]
        row = paths.place[FIRST_INCIDENT, k]
        for m in range(paths.direct.shape[2]):
            put(channel, i, m, get(channel, i, m) + path * get(paths.incident, row + m, n))


@inline
def receive(channel: Array, beams: Array, received: Array) -> None:
    """received[k, i] = Σ_m channel[k, m] · beams[i, m]."""
    for k in range(len(channel)):
        for i in range(len(beams)):
            heard = zeros(channel)
            for m in range(0, channel.shape[2], lanes(channel)):
                heard = fma(load(channel, (k, m)), load(beams, (i, m)), heard)
            put(received, k, i, total(heard))
