"""The RIS problem: channels, budget, and the model of the hardware."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.core.problem import BaseProblem, Scores
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array, Field, whole_number
from bitjoule.ris import model, uncertainty
from bitjoule.ris.result import Result
from bitjoule.shapes import off_diagonal

OBJECTIVES = ("sum-rate", "energy-efficiency")
_SLACK = 1e-6  # so that an answer stored in single precision still counts as feasible


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Problem(BaseProblem):
    """Maximise Σ weights_k log2(1 + SINR_k) over a precoder W and phases θ, with ‖W‖² ≤ power.

    The users' channel is C = direct + ris_user · diag(exp(jθ)) · bs_ris, with no conjugates, and
    SINR_k = |C_k w_k|² / (noise_k + Σ_{i≠k} |C_k w_i|²). Arrays may lead with a sample axis; one
    without it is shared by all samples. Powers are watts, or strings such as "30dBm".

    Args:
        bs_ris: (N, M), from the base station to the surface. Leave it out for no surface.
        ris_user: (K, N), from the surface to the users.
        direct: (K, M), past the surface. Zero if left out.
        cascade: (N, M, K), in place of the two links: C_km = direct_km + Σ_n φ_n cascade_nmk.
        power: The transmit budget: one number, or (S,).
        noise: One number, (K,), (S, 1) or (S, K).
        weights: Shaped like `noise`. Ones if left out.
        phase_bits: Phases lie on the multiples of 2π / 2^phase_bits.
        states: The complex reflection coefficients that an element can take, as measured.
        min_amplitude: Below 1, an element's amplitude depends on its phase: β(θ) =
            (1 − min_amplitude)·((sin(θ − phase_offset) + 1) / 2)^steepness + min_amplitude.
        csi_error: The channels are estimates, whose entries err by this share of their link's
            mean power. Rates are then expected rates.
        objective: "sum-rate", or "energy-efficiency": the weighted rate over
            mu·‖W‖² + p_circuit + N·p_element.
    """

    bs_ris: Any = None
    ris_user: Any = None
    direct: Any = None
    cascade: Any = None
    power: Any = None
    noise: Any = None
    weights: Any = None
    phase_bits: Any = None
    states: Any = None
    min_amplitude: Any = None
    steepness: Any = None
    phase_offset: Any = None
    csi_error: Any = None
    objective: str = "sum-rate"
    mu: Any = None
    p_circuit: Any = None
    p_element: Any = None

    FORMAT: ClassVar[str] = "ris-problem"
    RESULT: ClassVar[type[Result]] = Result
    FIELDS: ClassVar[dict[str, Field]] = {
        "bs_ris": Field("nm", "complex"),
        "ris_user": Field("kn", "complex"),
        "cascade": Field("nmk", "complex"),
        "direct": Field("km", "complex"),
        "power": Field("", unit="W"),
        "noise": Field("k", unit="W", low=1e-40),
        "weights": Field("k"),
        "phase_bits": Field("", low=1, high=16, per_sample=False),
        "states": Field("q", "complex", per_sample=False),
        "min_amplitude": Field("", high=1, per_sample=False),
        "steepness": Field("", high=100, per_sample=False),
        "phase_offset": Field("", unit="rad", low=-7, high=7, per_sample=False),
        "csi_error": Field("", high=1e3),
        "objective": Field("", "text", per_sample=False),
        "mu": Field(""),
        "p_circuit": Field("", unit="W"),
        "p_element": Field("", unit="W"),
    }
    VARIABLES: ClassVar[dict[str, Field]] = {
        "precoder": Field("mk", "complex"),
        "phases": Field(
            "n", low=-1e9, high=1e9, hint="Give angles in radians, such as angle(theta)."
        ),
    }

    def __post_init__(self) -> None:
        self._check_presence()
        defaults: dict[str, float] = {"weights": 1.0}
        if self.objective == "energy-efficiency":
            defaults |= {"mu": 1.0, "p_circuit": 0.0, "p_element": 0.0}
        if self.min_amplitude is not None:
            defaults |= {"steepness": 1.6, "phase_offset": 0.43 * math.pi}
        self.__dict__.update(
            {name: value for name, value in defaults.items() if getattr(self, name) is None}
        )
        self._validate()
        self.sizes.setdefault("elements", 0)
        if self.direct is None:
            self.__dict__["direct"] = np.broadcast_to(0j, (self.users, self.antennas))
        if self.phase_bits is not None:
            self.__dict__["phase_bits"] = whole_number("phase_bits", self.phase_bits.item(), 1, 16)
        if self.states is not None:
            self._check_states()
        if self.objective == "energy-efficiency" and not self.consumption()[1].all():
            raise InputError(
                "Energy efficiency needs a fixed power draw, or the best transmit power tends to "
                "0. "
                "Give a positive p_circuit or p_element."
            )
        self.__dict__["_demands"] = self._find_demands()

    def _check_presence(self) -> None:
        if (self.bs_ris is None) != (self.ris_user is None):
            missing = "bs_ris" if self.bs_ris is None else "ris_user"
            raise InputError(
                f"{missing} is missing. A surface needs both bs_ris (N, M) and ris_user (K, N)."
            )
        if self.cascade is not None and self.bs_ris is not None:
            raise InputError("cascade replaces bs_ris and ris_user. Give either, not both.")
        if self.bs_ris is None and self.cascade is None and self.direct is None:
            raise InputError(
                "There are no channels. Give bs_ris and ris_user, or cascade, or direct."
            )
        for name, example in (("power", "30dBm"), ("noise", "-90dBm")):
            if getattr(self, name) is None:
                raise InputError(
                    f'{name} is missing. Give it like --{name} {example}, or {name}="{example}" '
                    "in Python."
                )
        if self.objective not in OBJECTIVES:
            raise unknown("objective", self.objective, OBJECTIVES)
        if self.min_amplitude is None and not (
            self.steepness is None and self.phase_offset is None
        ):
            raise InputError(
                "steepness and phase_offset shape a lossy element. Give min_amplitude too."
            )

    def _check_states(self) -> None:
        if self.phase_bits is not None or self.min_amplitude is not None:
            raise InputError(
                "states already fixes phases and amplitudes. "
                "Leave out phase_bits and min_amplitude."
            )
        angles = self.levels()
        if np.diff(angles, append=angles[0] + 2 * np.pi).min() < 10 * _SLACK:
            raise InputError(
                "Two states share a phase, and answers name a state by its phase. Keep one of them."
            )

    def _find_demands(self) -> set[str]:
        uses = {
            "phase_bits": self.phase_bits is not None,
            "states": self.states is not None,
            "min_amplitude": self.min_amplitude is not None and self.min_amplitude < 1,
            "csi_error": self.csi_error is not None and self.csi_error.any(),
            "energy-efficiency": self.objective == "energy-efficiency",
        }
        return {name for name, used in uses.items() if used}

    def demands(self) -> set[str]:
        demands: set[str] = self.__dict__["_demands"]
        return demands

    @property
    def users(self) -> int:
        return self.sizes["users"]

    @property
    def antennas(self) -> int:
        return self.sizes["antennas"]

    @property
    def elements(self) -> int:
        return self.sizes["elements"]

    @property
    def unit(self) -> str:
        return "bit/s/Hz" if self.objective == "sum-rate" else "bit/J/Hz"

    @property
    def entries(self) -> int:
        paths = 1 if self.cascade is None else self.users
        return (self.elements + self.users) * (self.antennas * paths + self.users)

    def without_surface(self) -> Self:
        """The direct link alone."""
        gone = dict.fromkeys(
            (
                "bs_ris",
                "ris_user",
                "cascade",
                "phase_bits",
                "states",
                "min_amplitude",
                "steepness",
                "phase_offset",
            )
        )
        return self.replace(**gone)._with(sizes=self.sizes | {"elements": 0})

    def _paths(self) -> tuple[Array, Array]:
        """`incident` and `reflected` of `Links`, unscaled."""
        if self.bs_ris is not None:
            return self.stacked("bs_ris")[..., None], self.stacked("ris_user")
        ones = np.ones((1, self.users, self.elements))
        return (
            np.zeros((1, 0, self.antennas, 1)) if self.cascade is None else self.stacked("cascade")
        ), ones

    def gain(self) -> Array:
        """√(power / noise), as (1 or S, K, 1), which scales a channel to budget 1 and noise 1."""
        return np.sqrt(self.power.reshape(-1, 1, 1) / self.noise[..., None])

    def links(self) -> model.Links:
        """The channels as solvers take them, in fresh arrays. Weights turn nats into bits."""
        (incident, reflected), gain = self._paths(), self.gain().astype(complex)
        return model.Links(
            np.array(incident, complex, order="C"),
            np.ascontiguousarray(reflected * gain),
            np.ascontiguousarray(self.direct * gain),
            np.ascontiguousarray(self.stacked("weights") / math.log(2)),
        )

    def consumption(self) -> tuple[Array, Array]:
        """The objective's denominator: watts per watt sent, and fixed watts. 0 and 1 for a rate."""
        if self.objective == "sum-rate":
            return np.zeros(1), np.ones(1)
        return self.stacked("mu"), self.stacked("p_circuit") + self.elements * self.stacked(
            "p_element"
        )

    def levels(self) -> Any:
        """The allowed phases, rising in [0, 2π), or None if all are allowed."""
        if self.states is not None:
            return np.sort(np.angle(self.states.astype(complex)) % (2 * np.pi))
        return (
            None
            if self.phase_bits is None
            else np.arange(2**self.phase_bits) * (2 * np.pi / 2**self.phase_bits)
        )

    def _nearest(self, phases: Array) -> Array:
        levels = self.levels()
        ring = np.r_[levels[-1] - 2 * np.pi, levels, levels[0] + 2 * np.pi]
        index: Array = (
            np.searchsorted((ring[1:] + ring[:-1]) / 2, phases % (2 * np.pi)) - 1
        ) % len(levels)
        return index

    def snap(self, phases: Array) -> Array:
        """The nearest allowed phases, in [0, 2π)."""
        levels = self.levels()
        snapped: Array = phases % (2 * np.pi) if levels is None else levels[self._nearest(phases)]
        return snapped

    def coefficients(self, phases: Array) -> Array:
        """What the elements multiply a wave by, at these phases."""
        turned: Array = np.exp(1j * phases)
        if self.states is not None:
            order = np.argsort(np.angle(self.states.astype(complex)) % (2 * np.pi))
            turned *= np.abs(self.states)[order][self._nearest(phases)]
        elif self.min_amplitude is not None:
            lift = (np.sin(phases - self.phase_offset) + 1) / 2
            turned *= model.amplitude(lift, self.min_amplitude, self.steepness)
        return turned

    def channel(self, phases: Any) -> Array:
        """The users' channel C, (K, M) or (S, K, M), at phases of shape (N,) or (S, N)."""
        phases = np.asarray(phases, float)
        channel: Array = model.channel(
            *self._paths(), self.stacked("direct"), self.coefficients(phases)
        )
        return channel if self.samples or phases.ndim > 1 else channel[0]

    def errors(self, phases: Array) -> uncertainty.Errors:
        return uncertainty.describe(
            *self._paths(),
            self.stacked("direct"),
            self.stacked("csi_error"),
            np.abs(self.coefficients(phases)),
            self.cascade is not None,
        )

    def check_variables(self, variables: Sequence[Any]) -> tuple[Array, ...]:
        precoder, phases = super().check_variables(variables)
        _check_radians(phases)
        return precoder, phases

    def score(self, *variables: Array, draws: int = uncertainty.DRAWS, seed: int = 0) -> Scores:
        precoder, phases = variables
        received = model.channel(*self._paths(), self.direct, self.coefficients(phases)) @ precoder
        noise = self.noise
        if "csi_error" in self.demands():
            rates = uncertainty.expected_rates(
                self.errors(phases), received, precoder, noise, draws, seed
            )
        else:
            rates = np.log1p(model.sinr(received, noise, off_diagonal(self.users))) / math.log(2)
        value = np.vecdot(self.weights, rates)
        if self.objective != "sum-rate":
            per_watt, fixed = self.consumption()
            value /= per_watt * transmit_power(precoder) + fixed
        return {"value": value, "rates": rates, "sum_rate": rates.sum(-1)}

    def breaches(self, *variables: Array) -> Iterator[tuple[str, Array]]:
        precoder, phases = variables
        yield (
            "the precoder spends more than the power budget",
            ~(transmit_power(precoder) <= self.power * (1 + _SLACK)),
        )
        if self.phase_bits is not None or self.states is not None:
            off = np.abs(np.exp(1j * phases) - np.exp(1j * self.snap(phases))) > _SLACK
            yield (
                f"a phase is not one that {'states' if self.phase_bits is None else 'phase_bits'} "
                "allows",
                off.any(-1),
            )


def _check_radians(phases: Array) -> None:
    """Refuse the patterns that other conventions leave, and that radians hardly ever do."""
    if not phases.any() or (phases % 1).any():
        return
    if (np.abs(phases) == 1).all():
        guess, remedy = "reflection coefficients", "angle(phases)"
    elif not (phases % 45).any():
        guess, remedy = "degrees", "phases * pi / 180"
    elif ((phases == 0) | (phases == 1)).all():
        guess, remedy = "bits", "phases * pi"
    else:
        return
    raise InputError(
        f"The phases look like {guess}. Are they? Then give radians: {remedy}. "
        "If they are radians already, add 2 pi to say so."
    )


def transmit_power(precoder: Array) -> Array:
    """‖W‖² of each sample, in watts."""
    flat = precoder.reshape(len(precoder), -1).astype(complex, copy=False)
    return np.vecdot(flat, flat).real
