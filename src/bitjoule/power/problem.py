"""The power-control problem: gains, limits, consumption and an objective."""

import os
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.core.keywords import Keywords, Numbers, Quantity, keyword
from bitjoule.core.own_parts import GoalKeywords
from bitjoule.core.parts import Part
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers, check_size
from bitjoule.parts.rate_floor import least_rates
from bitjoule.power import model
from bitjoule.power.constraints import CONSTRAINTS
from bitjoule.power.constraints.floors import FloorKeywords, settled_unit, unit_of_floors
from bitjoule.power.constraints.link_limit import LinkLimitKeywords
from bitjoule.power.constraints.total_limit import TotalLimitKeywords
from bitjoule.power.design import Design
from bitjoule.power.labels import REMEDY, read_labels
from bitjoule.power.objectives import OBJECTIVES
from bitjoule.power.objectives.efficiency import Efficiency
from bitjoule.power.rate_model import RateModel, RateModelKeywords
from bitjoule.power.result import Result
from bitjoule.power.self_interference import SelfInterference, SelfInterferenceKeywords
from bitjoule.shapes import off_diagonal

_GAINS = (
    "Give power gains, |h|². For a file in dB use --db (db=True in load), and for amplitudes "
    "--amplitudes. For complex channel vectors use power.from_channels."
)


class NetworkKeywords(Keywords):
    gains: Numbers = keyword(Field("rt", hint=_GAINS, help='"H[r,t]": receiver and transmitter.'))
    mu: Numbers = keyword(Field("t", default=4, help="Watts drawn per watt sent."))
    p_circuit: Quantity = keyword(
        Field("t", unit="W", default=1, help="Fixed power drawn by each link.")
    )
    weights: Numbers = keyword(
        Field("t", default=1, listed=True, help="One for each link, like 1,2,1.")
    )
    noise: Quantity = keyword(
        Field("t", unit="W", low=1e-40, default=1, help="Like -110dBm, unless gains include it.")
    )
    bandwidth: Quantity = keyword(
        Field("", unit="Hz", low=1e-30, default=1, help="Like 180kHz. With 1, rates are per hertz.")
    )
    channel_index: Numbers = keyword(Field(""))


class Problem(
    BaseProblem,
    NetworkKeywords,
    SelfInterferenceKeywords,
    RateModelKeywords,
    LinkLimitKeywords,
    TotalLimitKeywords,
    FloorKeywords,
    GoalKeywords,
):
    """Choose each link's power p_i in [0, p_max_i] to maximise an objective.

    Link i has SINR_i = gains_ii p_i / (noise_i + Σ_{j≠i} gains_ij p_j), the rate
    R_i = pre_log · bandwidth · log2(1 + SINR_i / snr_gap_i), and consumes
    D_i = mu_i p_i + p_circuit_i. Powers are watts, or strings such as "0dBW".

    Args:
        gains: (L, L) or (S, L, L). gains[i, j] is the power gain from transmitter j at receiver i.
        p_max: One number, (L,), (S, 1) or (S, L); so are mu, p_circuit, weights and noise.
        bandwidth: Hertz, as one number or (S,). Without one, results are per hertz.
        per_hertz: True for results per hertz, whatever the bandwidth.
        pre_log: The share of the time that carries data, as one number or (S,).
        snr_gap: How far the code is from capacity, like "6dB", and shaped like `p_max`.
        self_interference: Shaped like `p_max`. Adds self_interference_i p_i to link i's noise.
        p_total: A limit on Σ p_i, as one number or (S,). `p_max` holds beside it.
        min_rate: Each link's least rate, shaped like `p_max`. With a bandwidth it needs a unit,
            as in "90kbit/s" or "0.5bit/s/Hz", or for an array `min_rate_unit`.
        min_rate_unit: "bit/s" or "bit/s/Hz": the unit of the numbers in `min_rate`.
        min_sinr: The same floor as an SINR, like "10dB". `snr_gap` does not change it.
        objective: "wsee" is Σ w_i R_i / D_i, "gee" is Σ w_i R_i / Σ D_i, "wmee" is the least
            w_i R_i / D_i among links of positive weight, and "sum-rate" is Σ w_i R_i. "max-min" is
            the least w_i R_i, "proportional-fair" the weighted geometric mean of the R_i, and
            "least-power" minimises Σ p_i. Or your own function of a design, which is maximised.
        constraints: Your own functions of a design, whose numbers must not be negative.
        extras: Arrays by name, which those functions read as `design.extras`.
        channel_index: Set by `at_each_p_max`: the channel that each sample repeats.
    """

    FORMAT: ClassVar[str] = "power-problem"
    RESULT: ClassVar[type[Result]] = Result
    DESIGN: ClassVar[type[Design]] = Design
    OBJECTIVES = OBJECTIVES
    CONSTRAINTS = CONSTRAINTS
    MODELS = (SelfInterference, RateModel)
    VARIABLES: ClassVar[dict[str, Field]] = {
        "power": Field("t", unit="W", low=-1e30, help='"p[t]", in watts.')
    }

    def __post_init__(self) -> None:
        written = self.min_rate
        super().__post_init__()
        if written is not None:  # the numbers keep their unit, so a new bandwidth keeps their sense
            unit = settled_unit(self, unit_of_floors(written, self.min_rate_unit))
            self.__dict__.update(min_rate_unit=unit, given=self.given | {"min_rate_unit"})

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some fields. None gives a field its default again."""
        if "min_rate" in changes:
            changes.setdefault("min_rate_unit", None)
        return super().replace(**changes)

    def _assemble(self) -> tuple[Part, ...]:
        if self.gains is None:
            raise InputError("gains is missing. Give it a value.")
        return tuple(part() for part in self.MODELS if self.given & part.keywords.FIELDS.keys())

    def _complete(self) -> None:
        if self.channel_index is not None:
            self.__dict__["channel_index"] = self.channel_index.astype(np.int64)

    def live(self) -> Array:
        """Which links can earn anything."""
        own = self.stacked("gains").diagonal(0, -2, -1)
        return (own > 0) & (self.stacked("weights") > 0) & (self.stacked("p_max") > 0)

    def limits(self, xp: Any = np) -> Array:
        """(1 or S, L): the most that each link may send, and 0 where sending is of no use."""
        useful = self.live()
        if self.floors:
            useful = useful | (least_rates(xp, self) > 0)
        return self.ceilings(xp) * useful

    def ceilings(self, xp: Any = np) -> Array:
        """(1 or S, L): the most that each link may send."""
        p_max = self.stacked("p_max")
        return p_max if self.p_total is None else xp.minimum(p_max, self.p_total.reshape(-1, 1))

    @property
    def users(self) -> int:
        """The number of links."""
        return self.sizes["links"]

    @property
    def rate_unit(self) -> str:
        return "bit/s/Hz" if self.per_hertz or np.all(self.bandwidth == 1) else "bit/s"

    @property
    def entries(self) -> int:
        return self.users * (self.users + 4)

    def rate_hertz(self) -> Array:
        """(1 or S, 1): what 1 bit/s/Hz is in the unit of the rates."""
        return np.ones((1, 1)) if self.per_hertz else self.stacked("bandwidth")[:, None]

    def rate_scale(self) -> Array:
        """(1 or S, 1): the factor before a rate's logarithm."""
        hertz = self.rate_hertz()
        return hertz if self.pre_log is None else hertz * self.stacked("pre_log")[:, None]

    def snr_gaps(self) -> Array | float:
        """(1 or S, L), or 1 without any."""
        return 1.0 if self.snr_gap is None else self.stacked("snr_gap")

    def own_gains(self) -> Array:
        """(1 or S, L): each link's own gain, over its noise and its SNR gap."""
        return self.stacked("gains").diagonal(0, -2, -1) / (self.stacked("noise") * self.snr_gaps())

    def links(self) -> model.Links:
        """The network as solvers take it, with weights that turn bit/s/Hz into the value's unit."""
        weights = self.stacked("weights") * self.rate_scale()
        cross = self.stacked("gains") / self.stacked("noise")[..., None] * off_diagonal(self.users)
        if self.self_interference is not None:
            leaked = self.stacked("self_interference") / self.stacked("noise")
            cross = cross + leaked[..., None] * np.eye(self.users)
        return model.Links(
            self.own_gains(),
            cross,
            self.stacked("p_max"),
            self.stacked("mu"),
            self.stacked("p_circuit"),
            weights,
        )

    def caps(self) -> Array:
        """(S, L): each link's best power if no other link sent, and it had no floor."""
        caps = np.where(self.live(), self.ceilings(), 0)
        if isinstance(self.goal, Efficiency):
            caps = np.minimum(caps, self.goal.lone_optimum(self))
        return np.broadcast_to(caps, (len(self), self.users))

    def efficiencies(self, power: Any) -> Array:
        """Each link's own energy efficiency at these powers, without weights."""
        each = self.design(*self.check_variables([power])).efficiencies
        return each if self.samples else each[0]

    def at_each_p_max(self, limits: Any) -> Self:
        """Every channel at every limit, a channel's limits in a row. `channel_index` says which."""
        limits = as_numbers("limits", limits, self.FIELDS["p_max"])
        if limits.ndim > 1 or not limits.size:
            raise InputError(f"limits has shape {limits.shape}. Give a list of powers.")
        check_size("The repeated problem", (len(self) * limits.size, self.users, self.users), "s")
        numbered = (
            self
            if self.channel_index is not None
            else self._with(channel_index=np.arange(len(self)))
        )
        repeated = {
            name: np.repeat(array, limits.size, 0)
            for name, array in numbered.arrays().items()
            if numbered.varies(name)
        }
        extras = self[:][np.repeat(np.arange(len(self)), limits.size)].extras
        changes = repeated | {"p_max": np.tile(limits, len(self))[:, None]}
        return self.replace(**changes, min_rate_unit=self.min_rate_unit, extras=extras)

    def save(self, path: str | os.PathLike[str], labels: Result | None = None) -> None:
        """Write to .npz, .mat or .h5. With its own result as `labels`, it is a data set."""
        if labels is None:
            return self._save(path, {}, {})
        if not isinstance(labels, Result):
            raise InputError(f"The labels are of type {type(labels).__name__}. {REMEDY}")
        read_labels(self, labels)
        arrays = {"best_power": labels.power, "best_value": labels.value}
        arrays |= {
            name: array
            for name, array in labels.arrays().items()
            if name in ("upper_bound", "lower_bound", "certified")
        }
        if self.floors:
            arrays["feasible"] = labels.feasible
        self._save(
            path,
            arrays,
            {"method": labels.method, "seed": labels.seed, "settings": labels.settings},
        )
