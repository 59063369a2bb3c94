"""From a channel and uplink powers to the downlink precoder, in double precision."""

import numpy as np

from bitjoule.compiled.jit import entry
from bitjoule.compiled.references import by_reference
from bitjoule.compiled.vectors import put
from bitjoule.fields import Array
from bitjoule.ris.kernels.uplink import (
    AMPLITUDE,
    EXACT,
    Uplink,
    new_uplink,
    recover_precoder,
    set_rates,
)


@entry
def _downlink(
    given: Uplink, users: Array, leak: Array, channels: Array, amplitudes: Array, precoders: Array
) -> None:
    uplink = by_reference(given)  # as `dual` passes it, so that both share what is compiled
    for s in range(len(precoders)):
        count = 0
        for k in range(len(users)):
            if amplitudes[s, k] > 0:
                for m in range(channels.shape[2]):
                    put(uplink.channel, count, m, channels[s, k, m])
                users[count], uplink.table[AMPLITUDE, count] = k, amplitudes[s, k]
                count += 1
        set_rates(uplink, count, EXACT)
        recover_precoder(uplink, users[:count], leak, precoders[s])


def precoder_for(channels: Array, amplitudes: Array) -> Array:
    """(S, M, K), for channels (S, K, M) with noise of 1. It spends Σ amplitudes²."""
    count, users, antennas = channels.shape
    precoders = np.empty((count, antennas, users), complex)
    scratch = new_uplink(users, antennas), np.empty(users, np.int64), np.empty((users, users))
    given = np.ascontiguousarray(channels, complex), np.ascontiguousarray(amplitudes)
    _downlink(*scratch, *given, precoders)
    return precoders
