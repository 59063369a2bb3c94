"""An MMSE receiver for each stream."""

from bitjoule.compiled.jit import inline
from bitjoule.ris.kernels import uplink
from bitjoule.ris.kernels.uplink import Uplink
from bitjoule.ris.methods.dual.model import Model, nothing
from bitjoule.ris.model import Shape

separate = nothing


def new(shape: Shape) -> None:
    return None


@inline
def set_rates(model: Model, link: Uplink, count: int, loudest: float) -> None:
    uplink.set_rates(link, count, loudest)


@inline
def differentiate(model: Model, link: Uplink, count: int) -> None:
    uplink.differentiate(link, count)
