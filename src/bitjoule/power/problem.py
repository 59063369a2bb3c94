"""The power-control problem: gains, limits, consumption and an objective."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.core.problem import BaseProblem, Scores
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array, Field, as_numbers, check_size
from bitjoule.power import model
from bitjoule.power.labels import REMEDY, read_labels
from bitjoule.power.result import Result
from bitjoule.shapes import off_diagonal

_GAINS = (
    "Give power gains, |h|². For a file in dB use --db (db=True in load), and for amplitudes "
    "--amplitudes. For complex channel vectors use power.from_channels."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Problem(BaseProblem):
    """Choose each link's power p_i in [0, p_max_i] to maximise an objective.

    Link i has the rate R_i = bandwidth · log2(1 + gains_ii p_i / (noise_i + Σ_{j≠i} gains_ij p_j))
    and consumes D_i = mu_i p_i + p_circuit_i. Powers are watts, or strings such as "0dBW".

    Args:
        gains: (L, L) or (S, L, L). gains[i, j] is the power gain from transmitter j at receiver i.
        p_max: One number, (L,), (S, 1) or (S, L); so are mu, p_circuit, weights and noise.
        bandwidth: Hertz, as one number or (S,). With 1, results are per hertz.
        objective: "wsee" is Σ w_i R_i / D_i, "gee" is Σ w_i R_i / Σ D_i, "wmee" is the least
            w_i R_i / D_i among links of positive weight, and "sum-rate" is Σ w_i R_i.
        channel_index: Set by `at_each_p_max`: the channel that each sample repeats.
    """

    gains: Any = None
    p_max: Any = 1.0
    mu: Any = 4.0
    p_circuit: Any = 1.0
    weights: Any = None
    noise: Any = 1.0
    bandwidth: Any = 1.0
    objective: str = "wsee"
    channel_index: Any = None

    FORMAT: ClassVar[str] = "power-problem"
    RESULT: ClassVar[type[Result]] = Result
    FIELDS: ClassVar[dict[str, Field]] = {
        "gains": Field("rt", hint=_GAINS),
        "p_max": Field("t", unit="W"),
        "mu": Field("t"),
        "p_circuit": Field("t", unit="W"),
        "weights": Field("t"),
        "noise": Field("t", unit="W", low=1e-40),
        "bandwidth": Field("", unit="Hz", low=1e-30),
        "objective": Field("", "text", per_sample=False),
        "channel_index": Field(""),
    }
    VARIABLES: ClassVar[dict[str, Field]] = {"power": Field("t", unit="W", low=-1e30)}

    def __post_init__(self) -> None:
        for name in self.FIELDS.keys() - {"weights", "channel_index"}:
            if getattr(self, name) is None:
                raise InputError(f"{name} is missing. Give it a value.")
        if self.objective not in model.OBJECTIVES:
            raise unknown("objective", self.objective, model.OBJECTIVES)
        self.__dict__["weights"] = 1.0 if self.weights is None else self.weights
        self._validate()
        if self.channel_index is not None:
            self.__dict__["channel_index"] = self.channel_index.astype(np.int64)
        if self.objective != "sum-rate" and self.p_circuit.min() < 1e-30:
            self._check_attained()

    def _check_attained(self) -> None:
        free = self.stacked("p_circuit") < 1e-30
        if (free.all(-1) if self.objective == "gee" else free & self._live()).any():
            raise InputError(
                "p_circuit is 0, so efficiency keeps rising as power tends to 0 and no power is "
                'optimal. Give a positive p_circuit, or use the objective "sum-rate".'
            )

    def _live(self) -> Array:
        own = self.stacked("gains").diagonal(0, -2, -1)
        return (own > 0) & (self.stacked("weights") > 0) & (self.stacked("p_max") > 0)

    @property
    def users(self) -> int:
        """The number of links."""
        return self.sizes["links"]

    @property
    def unit(self) -> str:
        return ("bit/s" if self.objective == "sum-rate" else "bit/J") + "/Hz" * bool(
            np.all(self.bandwidth == 1)
        )

    @property
    def entries(self) -> int:
        return self.users * (self.users + 4)

    def demands(self) -> set[str]:
        return {self.objective}

    def links(self) -> model.Links:
        """The network as solvers take it, with weights that turn bit/s/Hz into the value's unit."""
        gains = self.stacked("gains") / self.stacked("noise")[..., None]
        weights = self.stacked("weights") * self.stacked("bandwidth")[:, None]
        own, cross = gains.diagonal(0, -2, -1), gains * off_diagonal(self.users)
        return model.Links(
            own,
            cross,
            self.stacked("p_max"),
            self.stacked("mu"),
            self.stacked("p_circuit"),
            weights,
        )

    def caps(self) -> Array:
        """(S, L): each link's best power if no other link sent."""
        own = self.stacked("gains").diagonal(0, -2, -1) / self.stacked("noise")
        caps = np.where(self._live(), self.stacked("p_max"), 0)
        if self.objective != "sum-rate":
            idle = self.stacked("p_circuit")
            idle = idle.sum(-1, keepdims=True) if self.objective == "gee" else idle
            with np.errstate(all="ignore"):
                peak = _efficient_snr(own * idle / self.stacked("mu")) / own
            caps = np.where(peak > 0, np.minimum(caps, peak), caps)
        return np.broadcast_to(caps, (len(self), self.users))

    def efficiencies(self, power: Any) -> Array:
        """Each link's own energy efficiency at these powers, without weights."""
        links, (checked,) = self.links(), self.check_variables([power])
        each = (
            model.efficiencies(np, links, checked, model.rates(np, links, checked))
            * self.stacked("bandwidth")[:, None]
        )
        return each if self.samples else each[0]

    def score(self, *variables: Array) -> Scores:
        links, power = self.links(), np.maximum(variables[0], 0)
        rates = model.rates(np, links, power)
        value = model.objective(np, self.objective, links, power, rates)
        rates *= self.stacked("bandwidth")[:, None]
        return {"value": value, "rates": rates, "sum_rate": np.einsum("si->s", rates)}

    def breaches(self, *variables: Array) -> Iterator[tuple[str, Array]]:
        yield "a power is negative", variables[0].min(-1) < 0
        # The slack lets an answer stored in single precision count as feasible.
        yield "a power exceeds p_max", ~(variables[0] <= self.p_max * (1 + 1e-6)).all(-1)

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
        return self.replace(**repeated | {"p_max": np.tile(limits, len(self))[:, None]})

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
            if name in ("upper_bound", "certified")
        }
        self._save(
            path,
            arrays,
            {"method": labels.method, "seed": labels.seed, "settings": labels.settings},
        )


def _efficient_snr(ratio: Array) -> Array:
    """The x at which ln(1 + x) / (x + ratio) peaks, by Newton on (1 + x) ln(1 + x) − x = ratio."""
    series = np.sqrt(2 * ratio) + ratio / 3
    x = np.sqrt(2 * ratio) + ratio / (3 + 0.8 * np.log1p(ratio))
    for _ in range(4):
        x = (ratio + x) / np.log1p(x) - 1
    return np.where(ratio < 1e-10, series, x)
