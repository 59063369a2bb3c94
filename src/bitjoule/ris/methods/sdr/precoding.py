"""The exact precoder for SINR targets on a fixed channel, with unit noise.

The cone program's optimum is a fixed point of the dual uplink (Schubert and Boche 2004): MMSE beams
for the uplink's powers, and the powers that meet the targets on those beams.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from bitjoule.fields import Array
from bitjoule.ris.model import squared
from bitjoule.shapes import off_diagonal

_MOST_TURNS = 100  # it takes about five
_SETTLED = 1e-10
_LOG_LEVELS = (-200.0, 200.0)


class Request(NamedTuple):
    floors: Array  # (K,): SINRs
    weights: Array | None  # for max-min; None asks for the floors alone, at least power
    budget: float

    def of(self, users: Array) -> "Request":
        weights = None if self.weights is None else self.weights[users]
        return Request(self.floors[users], weights, self.budget)

    def raised(self, level: float) -> Array:
        """The SINRs at which every weighted rate reaches `level`, or more for a floor."""
        assert self.weights is not None
        rates = np.divide(level, self.weights, np.zeros(len(self.floors)), where=self.weights > 0)
        return np.maximum(self.floors, np.expm1(np.minimum(rates, 300)))


class Targets(NamedTuple):
    sinr: Array
    met: bool  # the floors
    merit: float  # the least weighted rate, 1 / the power, or the share of the floors if not `met`

    def gain_over(self, other: "Targets") -> float:
        if self.met != other.met:
            return np.inf if self.met else -np.inf
        return self.merit / other.merit - 1


def _powers(gains: Array, sinr: Array) -> Array:
    """Those that give exactly these SINRs, with gains[receiver, beam]. inf if there are none."""
    needs = sinr / gains.diagonal()
    coupling = needs[:, None] * gains * off_diagonal(len(sinr))
    try:
        powers = np.linalg.solve(np.eye(len(sinr)) - coupling, needs)
    except np.linalg.LinAlgError:
        return np.full(len(sinr), np.inf)
    return np.where(needs > 0, np.where(powers > 0, powers, np.inf), 0)


def _highest(gains: Array, sinr_at: Callable[[float], Array], budget: float) -> float:
    """The level at which the SINRs take the whole budget."""

    def spare(log_level: float) -> float:
        return 2 / (1 + float(_powers(gains, sinr_at(np.exp(log_level))).sum()) / budget) - 1

    low, high = _LOG_LEVELS
    if spare(low) <= 0:
        return float(np.exp(low))
    if spare(high) >= 0:
        return float(np.exp(high))
    log_level, step = brentq(spare, low, high, xtol=1e-14, maxiter=500), 1e-14
    while spare(log_level) < 0:  # where interference sets the limit, the power leaps past the root
        log_level, step = log_level - step, 2 * step
    return float(np.exp(log_level))


def _affordable(gains: Array, request: Request) -> Targets:
    needed = float(_powers(gains, request.floors).sum())
    if needed > request.budget:
        share = _highest(gains, lambda share: share * request.floors, request.budget)
        return Targets(share * request.floors, False, share)
    if request.weights is None or not request.weights.any():
        return Targets(request.floors, True, 1 / needed)
    level = _highest(gains, request.raised, request.budget)
    return Targets(request.raised(level), True, level)


def _mmse_beams(channel: Array, uplink: Array) -> Array:
    """Unit columns of (I + Cᴴ diag(uplink) C)⁻¹ Cᴴ, by a QR that keeps the I at any SNR."""
    stacked = np.vstack([np.sqrt(uplink)[:, None] * channel, np.eye(channel.shape[1])])
    basis = np.linalg.qr(stacked).Q
    lower, upper = basis[len(channel) :], basis[: len(channel)]
    beams = np.where(uplink > 0, lower @ upper.conj().T, channel.conj().T)
    return beams / np.linalg.norm(beams, axis=0)


def best_precoder(channel: Array, request: Request) -> tuple[Array, Targets]:
    """With the SINRs that it gives. Floors that are out of reach all shrink by the same factor."""
    wants = request.floors > 0
    if request.weights is not None:
        wants |= request.weights > 0
    served = np.flatnonzero(wants & (squared(channel).sum(1) > 1e-200))
    precoder, sinr = np.zeros(channel.shape[::-1], complex), np.zeros(len(channel))
    if not len(served):
        return precoder, Targets(sinr, True, 1.0)
    rows, request = channel[served], request.of(served)
    uplink, targets = np.full(len(served), min(request.budget, 1) / len(served)), None
    for _ in range(_MOST_TURNS):
        beams = _mmse_beams(rows, uplink)
        gains = squared(rows @ beams)
        before, targets = targets, _affordable(gains, request)
        if before is not None and targets.gain_over(before) < _SETTLED:
            break
        uplink = np.minimum(_powers(gains.T, targets.sinr), request.budget)
    assert targets is not None
    precoder[:, served] = beams * np.sqrt(np.minimum(_powers(gains, targets.sinr), request.budget))
    sinr[served] = targets.sinr
    return precoder, targets._replace(sinr=sinr)
