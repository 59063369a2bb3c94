"""From phases and uplink powers to the downlink precoder, in double precision."""

import numpy as np

from bitjoule.compiled.control import row_of
from bitjoule.compiled.jit import entry
from bitjoule.compiled.vectors import put
from bitjoule.fields import Array
from bitjoule.ris.kernels.uplink import (
    AMPLITUDE,
    Uplink,
    new_uplink,
    recover_precoder,
    weighted_rate,
)
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem


@entry
def _downlink(
    uplink: Uplink,
    users: Array,
    leak: Array,
    links: Links,
    coefficients: Array,
    amplitudes: Array,
    precoder: Array,
) -> None:
    """Fill `precoder` (S, M, K) for coefficients (S, N) and uplink amplitudes (S, K)."""
    for s in range(len(precoder)):
        incident, reflected, count = row_of(links.incident, s), row_of(links.reflected, s), 0
        for k in range(len(users)):
            if amplitudes[s, k] > 0:
                row, path = precoder[s, :, k], min(k, len(incident) - 1)  # free until the end
                for m in range(len(row)):
                    row[m] = row_of(links.direct, s)[k, m]
                for n in range(incident.shape[1]):
                    turned = reflected[k, n] * coefficients[s, n]
                    for m in range(len(row)):
                        row[m] += turned * incident[path, n, m]
                for m in range(len(row)):
                    put(uplink.channel, count, m, row[m])
                users[count], uplink.table[AMPLITUDE, count] = k, amplitudes[s, k]
                count += 1
        weighted_rate(uplink, count)
        recover_precoder(uplink, users[:count], leak, precoder[s])


def precoder_for(
    problem: Problem, links: Links, phases: Array, amplitudes: Array, uplink: Uplink | None = None
) -> Array:
    """The precoder (S, M, K) that spends the share Σ amplitudes² of a budget of 1."""
    users, antennas = problem.users, problem.antennas
    precoder = np.empty((len(phases), antennas, users), complex)
    scratch = (
        uplink or new_uplink(users, antennas),
        np.empty(users, np.int64),
        np.empty((users, users)),
    )
    _downlink(*scratch, links, problem.coefficients(phases), amplitudes, precoder)
    return precoder
