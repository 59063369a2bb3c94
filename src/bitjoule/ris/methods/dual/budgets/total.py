"""One budget for all: Λ = I."""

from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.kernels.uplink import Uplink
from bitjoule.ris.methods.dual.model import Model, nothing, settled

LIMITS_SURFACE = False
load, reset, update = nothing, nothing, settled


@inline
def prepare(model: Model, rows: Array, spent: float) -> float:
    return spent


@inline
def added_noise(model: Model, rows: Array, f: int, i: int) -> float:
    return 0.0


@inline
def whiten(model: Model, f: int, channel: Array, i: int) -> None:
    pass


@inline
def unwhiten(model: Model, f: int, uplink: Uplink, count: int) -> None:
    pass


@inline
def backward(
    model: Model, rows: Array, spent: float, elasticity: float, norm: float, level: float
) -> float:
    return elasticity
