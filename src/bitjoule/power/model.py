"""The network model, written once for NumPy and JAX."""

import math
from typing import Any, NamedTuple


class Links(NamedTuple):
    """A network with its gains divided by the noise. Each array leads with the samples."""

    own: Any  # (L,): a_i, divided by any SNR gap too
    cross: Any  # (L, L): b_ij, from transmitter j at receiver i; b_ii is the self-interference
    p_max: Any
    mu: Any
    p_circuit: Any
    weights: Any

    @property
    def self_interference(self) -> Any:
        """(L,): s_i, which is 0 unless the problem has some."""
        return self.cross.diagonal(0, -2, -1)


def sinr(xp: Any, links: Links, power: Any) -> Any:
    """Over any SNR gap. `xp` is NumPy or jax.numpy."""
    return links.own * power / (1 + xp.einsum("...ij,...j->...i", links.cross, power))


def rates(xp: Any, sinr: Any) -> Any:
    """In bit/s/Hz."""
    return xp.log1p(sinr) / math.log(2)
