"""What follows from the powers of a network."""

from typing import Any

from bitjoule.core.design import BaseDesign, Tensor, lazy
from bitjoule.power import model


class Design(BaseDesign):
    SHOWN = ("power", "gains", "received", "noise", "sinr", "rates", "spent")

    @lazy
    def links(self) -> model.Links:
        return self.problem.links()

    @lazy
    def power(self) -> Tensor:
        """(S, L). A negative power is a breach, and scores as none."""
        (power,) = self.variables
        return self.xp.where(power > 0, power, 0)

    @lazy
    def gains(self) -> Tensor:
        return self.problem.stacked("gains")

    @lazy
    def received(self) -> Tensor:
        """(S, L, L): the watts at receiver i from transmitter j."""
        return self.gains * self.power[:, None, :]

    @lazy
    def effective_sinr(self) -> Tensor:
        """Over any SNR gap."""
        return model.sinr(self.xp, self.links, self.power)

    @lazy
    def sinr(self) -> Tensor:
        return self.effective_sinr * self.problem.snr_gaps()

    @lazy
    def rates(self) -> Tensor:
        return model.rates(self.xp, self.effective_sinr) * self.problem.rate_scale()

    @lazy
    def spent(self) -> Tensor:
        return self.xp.einsum("si->s", self.power)

    @lazy
    def consumed(self) -> Tensor:
        """(S, L): the watts that each link draws."""
        return self.links.mu * self.power + self.links.p_circuit

    @lazy
    def efficiencies(self) -> Tensor:
        """Each link's rate over its consumption; 0 for a link that consumes nothing."""
        return self.rates / self.xp.where(self.consumed > 0, self.consumed, 1)


class LinksDesign(Design):
    """The same for bare `Links`, whose weights hold the rates' scale."""

    def __init__(self, xp: Any, links: model.Links, power: Tensor) -> None:
        super().__init__(None, xp, power)
        self.__dict__.update(links=links, weights=links.weights, power=power)

    @lazy
    def rates(self) -> Tensor:
        return model.rates(self.xp, self.effective_sinr)
