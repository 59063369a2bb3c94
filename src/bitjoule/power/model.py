"""The network model, written once for NumPy and JAX."""

import math
from typing import Any, NamedTuple

OBJECTIVES = ("wsee", "gee", "wmee", "sum-rate")


class Links(NamedTuple):
    """A network with its gains divided by the noise. Each array leads with the samples."""

    own: Any  # (L,): a_i
    cross: Any  # (L, L): b_ij, from transmitter j at receiver i, with a zero diagonal
    p_max: Any
    mu: Any
    p_circuit: Any
    weights: Any


def rates(xp: Any, links: Links, power: Any) -> Any:
    """In bit/s/Hz. `xp` is NumPy or jax.numpy."""
    interference = 1 + xp.einsum("...ij,...j->...i", links.cross, power)
    return xp.log1p(links.own * power / interference) / math.log(2)


def efficiencies(xp: Any, links: Links, power: Any, rate: Any) -> Any:
    """Each link's rate over its consumption; 0 for a link that consumes nothing."""
    consumed = links.mu * power + links.p_circuit
    return rate / xp.where(consumed > 0, consumed, 1)


def objective(xp: Any, name: str, links: Links, power: Any, rate: Any) -> Any:
    if name == "sum-rate":
        return (links.weights * rate).sum(-1)
    if name == "gee":
        return (links.weights * rate).sum(-1) / (links.mu * power + links.p_circuit).sum(-1)
    weighted = links.weights * efficiencies(xp, links, power, rate)
    if name == "wsee":
        return weighted.sum(-1)
    return xp.where(links.weights > 0, weighted, weighted.max(-1, keepdims=True)).min(-1)
