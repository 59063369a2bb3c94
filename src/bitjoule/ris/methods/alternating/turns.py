"""What the alternating methods hold of one sample.

A *link* is one user on one carrier. Its R rows and D streams each follow those of the link before.
"""

from typing import NamedTuple

import numpy as np

from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import Paths, new_paths
from bitjoule.ris.kernels.uplink import Uplink, new_uplink
from bitjoule.ris.model import Shape

# The rows of `Turns.phases` after POINT, GRADIENT and SCALE.
BASE, OLD_GRADIENT, DIRECTION, LAST_PHASES = range(3, 7)


class Receivers(NamedTuple):
    """Each link's MMSE receiver U and MSE weight Ω, where Y is its rows of C·W."""

    weights: Array  # (links,)
    combiners: Array  # (links, D, R): Lᴴ Uᴴ
    roots: Array  # (links, D, D): the lower triangular L, with Ω = L Lᴴ
    own_slopes: Array  # (links, D, R): the rate's gradient by the link's own columns of Y
    lower: Array  # (R, R): one covariance is lower · diag(pivots) · lowerᴴ
    pivots: Array
    vector: Array  # (R,)


class Turns(NamedTuple):
    shape: Shape
    has_arrays: tuple[bool, ...]  # empty for single antennas: a type, so their loops compile away
    paths: Paths
    streams: Paths  # the same surface behind the precoder: its "antennas" are the K·D streams
    rows: Array  # their numbers
    reach: Array  # which `pack` fills
    channel: Array  # (rows, 2, M)
    by_channel: Array
    beams: Array  # (F·K·D, 2, M): Wᵀ
    by_beams: Array
    last_beams: Array  # those of the round before
    received: Array  # (rows, 2, K·D): C·W
    by_received: Array
    receivers: Receivers
    loads: Array  # (rows, R): weight · U Ω Uᴴ
    targets: Array  # (rows, D): weight · U Ω
    uplink: Uplink  # of one carrier at a time
    phases: Array


def new_turns(shape: Shape, elements: int, path_count: int) -> Turns:
    carriers, users, user_antennas, streams, antennas = shape
    links = carriers * users
    paths = new_paths(shape.rows, elements, antennas, path_count)
    behind = new_paths(shape.rows, elements, users * streams, path_count)
    beams = np.zeros((3, links * streams, *paths.direct.shape[1:]))
    return Turns(
        shape=shape,
        has_arrays=(True,) if user_antennas > 1 else (),
        paths=paths,
        streams=behind._replace(
            reflected=paths.reflected, scale=paths.scale, response=paths.response
        ),
        rows=np.arange(shape.rows),
        reach=np.zeros(shape.rows),
        channel=np.zeros_like(paths.direct),
        by_channel=np.zeros_like(paths.direct),
        beams=beams[0],
        by_beams=beams[1],
        last_beams=beams[2],
        received=np.zeros_like(behind.direct),
        by_received=np.zeros_like(behind.direct),
        receivers=Receivers(
            weights=np.zeros(links),
            combiners=np.zeros((links, streams, user_antennas), complex),
            roots=np.zeros((links, streams, streams), complex),
            own_slopes=np.zeros((links, streams, user_antennas), complex),
            lower=np.zeros((user_antennas, user_antennas), complex),
            pivots=np.zeros(user_antennas),
            vector=np.zeros(user_antennas, complex),
        ),
        loads=np.zeros((shape.rows, user_antennas), complex),
        targets=np.zeros((shape.rows, streams), complex),
        uplink=new_uplink(users * streams, antennas),
        phases=np.zeros((LAST_PHASES + 1, paths.response.shape[2])),
    )


@inline
def link_sizes(turns: Turns) -> tuple[int, int]:
    """R and D."""
    if len(turns.has_arrays):
        return turns.shape.user_antennas, turns.shape.streams
    return 1, 1
