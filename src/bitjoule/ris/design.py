"""What follows from a precoder and a setting of the surface."""

from typing import Any

from bitjoule.core.design import BaseDesign, Tensor, lazy
from bitjoule.ris import model
from bitjoule.shapes import off_diagonal

DRAWS = 1024


class Design(BaseDesign):
    """Where the channels are estimates, `rates` are means over `draws` of the true ones."""

    SHOWN = ("precoder", "coefficients", "channel", "received", "noise", "sinr", "rates", "spent")

    def __init__(
        self, problem: Any, xp: Any, *variables: Tensor, draws: int = DRAWS, seed: int = 0
    ) -> None:
        super().__init__(problem, xp, *variables)
        self.precoder, self.setting = variables
        self.draws, self.seed = draws, seed

    @lazy
    def coefficients(self) -> Tensor:
        """(S, N): what the elements multiply a wave by."""
        return self.problem.hardware.coefficients(self.xp, self.problem, self.setting)

    @lazy
    def channel(self) -> Tensor:
        """(S, K, M)."""
        incident, reflected = self.problem.link.paths(self.problem)
        return model.channel(incident, reflected, self.problem.direct, self.coefficients)

    @lazy
    def heard(self) -> Tensor:
        """(S, K, K): user k's amplitude of stream i."""
        return self.channel @ self.precoder

    @lazy
    def received(self) -> Tensor:
        """The same in watts."""
        return model.squared(self.heard)

    @lazy
    def sinr(self) -> Tensor:
        return model.sinr(self.received, self.noise, off_diagonal(self.problem.users))

    @lazy
    def rates(self) -> Tensor:
        return self.problem.link.rates(self)

    @lazy
    def spent(self) -> Tensor:
        return model.transmit_power(self.xp, self.precoder)
