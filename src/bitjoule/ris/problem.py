"""The RIS problem: a link, a surface, an objective and constraints."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bitjoule.core.design import Tensor
from bitjoule.core.own_parts import GoalKeywords
from bitjoule.core.parts import Part
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.ris import model
from bitjoule.ris.constraints import CONSTRAINTS
from bitjoule.ris.constraints.total_power import TotalPowerKeywords
from bitjoule.ris.design import Design
from bitjoule.ris.links import LINKS
from bitjoule.ris.links.cascade import CascadeKeywords
from bitjoule.ris.links.estimated import EstimatedKeywords
from bitjoule.ris.links.link import Link, LinkKeywords
from bitjoule.ris.links.two_hops import TwoHopsKeywords
from bitjoule.ris.objectives import OBJECTIVES
from bitjoule.ris.objectives.energy_efficiency import ConsumptionKeywords
from bitjoule.ris.result import Result
from bitjoule.ris.surfaces import SURFACES
from bitjoule.ris.surfaces.lossy import LossyKeywords
from bitjoule.ris.surfaces.measured import MeasuredKeywords
from bitjoule.ris.surfaces.quantised import QuantisedKeywords
from bitjoule.ris.surfaces.surface import Surface


class Problem(
    BaseProblem,
    TwoHopsKeywords,
    CascadeKeywords,
    LinkKeywords,
    TotalPowerKeywords,
    QuantisedKeywords,
    MeasuredKeywords,
    LossyKeywords,
    EstimatedKeywords,
    GoalKeywords,
    ConsumptionKeywords,
):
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
            mu·‖W‖² + p_circuit + N·p_element. Or your own function of a design, which is maximised.
        constraints: Your own functions of a design, whose numbers must not be negative.
        extras: Arrays by name, which those functions read as `design.extras`.
    """

    FORMAT: ClassVar[str] = "ris-problem"
    RESULT: ClassVar[type[Result]] = Result
    DESIGN: ClassVar[type[Design]] = Design
    OBJECTIVES = OBJECTIVES
    CONSTRAINTS = CONSTRAINTS
    MODELS = (*LINKS, *SURFACES)
    VARIABLES: ClassVar[dict[str, Field]] = {
        "precoder": Field("mk", "complex", help="'W[m,k]'."),
        "phases": Field(
            "n",
            low=-1e9,
            high=1e9,
            hint="Give angles in radians, such as angle(theta).",
            help="'theta[n]', in radians.",
        ),
    }

    link: ClassVar[Link]
    hardware: ClassVar[Surface]

    def _assemble(self) -> tuple[Part, ...]:
        links, surfaces = [Link()], [Surface()]
        for link in LINKS:
            links.append(link.over(links[-1], self))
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
        for surface in SURFACES:
            surfaces.append(surface.over(surfaces[-1], self))
        self.__dict__.update(link=links[-1], hardware=surfaces[-1])
        return tuple(dict.fromkeys([*links, *surfaces]))

    def _complete(self) -> None:
        self.sizes.setdefault("elements", 0)
        if self.direct is None:
            self.__dict__["direct"] = np.broadcast_to(0j, (self.users, self.antennas))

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
    def entries(self) -> int:
        paths = self.link.path_count(self)
        return (self.elements + self.users) * (self.antennas * paths + self.users)

    def without_surface(self) -> Self:
        """The direct link alone."""
        gone = {name for name, field in self.FIELDS.items() if "n" in field.axes}
        gone.update(*(surface.keywords.FIELDS for surface in SURFACES))
        bare = self.replace(**dict.fromkeys(gone), direct=self.direct)
        return bare._with(sizes=self.sizes | {"elements": 0})

    def gain(self) -> Array:
        """√(power / noise), as (1 or S, K, 1), which scales a channel to budget 1 and noise 1."""
        return np.sqrt(self.power.reshape(-1, 1, 1) / self.noise[..., None])

    def links(self) -> model.Links:
        """The channels as solvers take them, in fresh arrays. Weights turn nats into bits."""
        (incident, reflected), gain = self.link.paths(self), self.gain().astype(complex)
        return model.Links(
            np.array(incident, complex, order="C"),
            np.ascontiguousarray(reflected * gain),
            np.ascontiguousarray(self.direct * gain),
            np.ascontiguousarray(self.stacked("weights") / math.log(2)),
        )

    def levels(self) -> Array | None:
        """The allowed phases, rising in [0, 2π), or None if all are allowed."""
        return self.hardware.levels(self)

    def snap(self, phases: ArrayLike) -> Array:
        """The nearest allowed phases, in [0, 2π)."""
        return self.hardware.nearest(self, np.asarray(phases))

    def coefficients(self, phases: ArrayLike) -> Array:
        """What the elements multiply a wave by, at these phases."""
        return self.hardware.coefficients(np, self, np.asarray(phases))

    def channel(self, phases: ArrayLike) -> Array:
        """The users' channel C, (K, M) or (S, K, M), at phases of shape (N,) or (S, N)."""
        phases = np.asarray(phases, float)
        channel: Array = Design(self, np, None, phases).channel
        return channel if self.samples or phases.ndim > 1 else channel[0]

    def relaxed_design(self, xp: Any, *variables: Tensor) -> Design:
        design = Design(self, xp, *variables)
        design.coefficients = self.hardware.relaxed(xp, self, design.setting)
        return design

    def check_variables(self, variables: Sequence[Any]) -> tuple[Array, ...]:
        precoder, setting = super().check_variables(variables)
        self.hardware.check_setting(setting)
        return precoder, setting

    def breaches(self, design: Any) -> Iterator[tuple[str, Array]]:
        yield from super().breaches(design)
        yield from self.hardware.breaches(self, design.setting)
