"""What follows from a precoder and a setting of the surface."""

import math
from typing import Any

from bitjoule.core.design import BaseDesign, Tensor, lazy
from bitjoule.ris import model

DRAWS = 1024


class Design(BaseDesign):
    """Where the channels are estimates, `rates` are means over `draws` of the true ones."""

    SHOWN = ("precoder", "coefficients", "channel", "received", "noise", "sinr", "rates", "spent")

    def __init__(
        self, problem: Any, xp: Any, *variables: Tensor, draws: int = DRAWS, seed: int = 0
    ) -> None:
        super().__init__(problem, xp, *variables)
        self.precoder, self.setting = variables
        self.shape: model.Shape = problem.shape
        self.draws, self.seed = draws, seed

    def with_precoder(self, precoder: Tensor) -> "Design":
        """Another design on the same surface, which shares what is known of that."""
        design = Design(self.problem, self.xp, precoder, self.setting)
        known = vars(self).keys() & {"coefficients", "through", "rows"}
        vars(design).update({name: vars(self)[name] for name in known})
        return design

    @lazy
    def coefficients(self) -> Tensor:
        """What the elements multiply a wave by."""
        return self.problem.hardware.coefficients(self.xp, self.problem, self.setting)

    @lazy
    def paths(self) -> tuple[Tensor, Tensor]:
        return self.problem.link.paths(self.problem)

    @lazy
    def through(self) -> Tensor:
        """(S, rows, N): ris_user · Φ."""
        return self.problem.hardware.through(self, self.paths[1])

    @lazy
    def rows(self) -> Tensor:
        """(S, F, K·R, M): the channel."""
        carriers, users, user_antennas, _, antennas = self.shape
        direct = self.problem.direct.reshape(-1, self.shape.rows, antennas)
        channel = model.channel(self.paths[0], self.through, direct)
        return channel.reshape(-1, carriers, users * user_antennas, antennas)

    @lazy
    def channel(self) -> Tensor:
        """The same, shaped like the problem's `direct`."""
        return self.rows.reshape(-1, *self.problem.shape_of(self.problem.FIELDS["direct"]))

    @lazy
    def beams(self) -> Tensor:
        """(S, F, M, K·D): the precoder."""
        carriers, users, _, streams, antennas = self.shape
        return self.precoder.reshape(-1, carriers, antennas, users * streams)

    @lazy
    def heard(self) -> Tensor:
        """(S, F, K·R, K·D): each row's amplitude of each stream."""
        return self.rows @ self.beams

    @lazy
    def received(self) -> Tensor:
        """(S, K, K): the watts at user k from user i's streams, on all antennas and carriers."""
        carriers, users, user_antennas, streams, _ = self.shape
        watts = model.squared(self.heard).reshape(
            -1, carriers, users, user_antennas, users, streams
        )
        return watts.sum((1, 3, 5))

    @lazy
    def row_noise(self) -> Tensor:
        """The watts of noise in each row, to broadcast against (S, F, K, R)."""
        return self.problem.hardware.noise(self, self.problem.stacked("noise")[:, None, :, None])

    @lazy
    def noise(self) -> Tensor:
        """(S, K): summed like `received`."""
        rows = self.xp.broadcast_to(self.row_noise, (len(self.row_noise), *self.shape[:3]))
        return rows.sum((1, 3))

    @lazy
    def rates(self) -> Tensor:
        return self.problem.link.rates(self)

    @lazy
    def sinr(self) -> Tensor:
        """With several antennas or carriers, that of a single link with the same rate."""
        return self.xp.expm1(self.rates * math.log(2))

    @lazy
    def sent(self) -> Tensor:
        """The base station's watts."""
        return model.transmit_power(self.xp, self.precoder)

    @lazy
    def spent(self) -> Tensor:
        return self.problem.hardware.spent(self)
