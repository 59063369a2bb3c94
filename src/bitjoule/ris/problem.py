"""The RIS problem: a link, a surface, an objective and constraints."""

import functools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bitjoule.core.design import Tensor
from bitjoule.core.own_parts import GoalKeywords
from bitjoule.core.parts import Constraint, Part
from bitjoule.core.problem import BaseProblem, Scores
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris import axes, grids, model
from bitjoule.ris.behind import links_without_star, read_behind
from bitjoule.ris.constraints import CONSTRAINTS
from bitjoule.ris.constraints.antenna_power import AntennaPowerKeywords
from bitjoule.ris.constraints.budget import AntennaBudget, Budget
from bitjoule.ris.constraints.floors import FloorKeywords
from bitjoule.ris.constraints.station_power import StationKeywords
from bitjoule.ris.constraints.total_power import TotalPowerKeywords
from bitjoule.ris.design import Design
from bitjoule.ris.links import LINKS
from bitjoule.ris.links.carriers import CarrierKeywords
from bitjoule.ris.links.cascade import CascadeKeywords
from bitjoule.ris.links.estimated import EstimatedKeywords
from bitjoule.ris.links.link import Link, LinkKeywords
from bitjoule.ris.links.two_hops import TwoHopsKeywords
from bitjoule.ris.links.user_antennas import UserAntennaKeywords
from bitjoule.ris.objectives import OBJECTIVES
from bitjoule.ris.objectives.energy_efficiency import ConsumptionKeywords
from bitjoule.ris.result import Result
from bitjoule.ris.surfaces import SURFACES
from bitjoule.ris.surfaces.active import ActiveKeywords
from bitjoule.ris.surfaces.beyond_diagonal import BeyondDiagonalKeywords
from bitjoule.ris.surfaces.kinds import KindKeywords, check_kind, foreign_keywords
from bitjoule.ris.surfaces.lossy import LossyKeywords
from bitjoule.ris.surfaces.measured import MeasuredKeywords
from bitjoule.ris.surfaces.quantised import QuantisedKeywords
from bitjoule.ris.surfaces.star import Star, StarKeywords
from bitjoule.ris.surfaces.surface import Surface

_UNLIMITED = 1e9


class Problem(
    BaseProblem,
    TwoHopsKeywords,
    CascadeKeywords,
    LinkKeywords,
    CarrierKeywords,
    UserAntennaKeywords,
    TotalPowerKeywords,
    AntennaPowerKeywords,
    StationKeywords,
    FloorKeywords,
    KindKeywords,
    QuantisedKeywords,
    MeasuredKeywords,
    LossyKeywords,
    ActiveKeywords,
    StarKeywords,
    BeyondDiagonalKeywords,
    EstimatedKeywords,
    GoalKeywords,
    ConsumptionKeywords,
    grids.GridKeywords,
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
        objective: "sum-rate"; "energy-efficiency", the weighted rate over mu·spent + p_circuit +
            N·p_element; "max-min"; "proportional-fair"; "least-power", which needs a floor and no
            budget; or your own function of a design, which is maximised.
        min_rate: Each user's floor, shaped like `noise`. `min_sinr` says the same, as in "10dB".
        user_antennas: R. Then `ris_user` is (K, R, N), `direct` (K, R, M), `cascade` (N, M, K, R)
            and the precoder (M, K, D), with D `streams` for each user.
        carriers: F. The links and the precoder lead with it. `noise` is for one carrier, budgets
            are for all together, and rates are means.
        antenna_power: A limit for each antenna: one number or (M,). `station_power` is the same
            for `stations` equal blocks of them. With either, `power` may be left out.
        surface: "passive"; "active", with `surface_power`, `surface_noise` and any `max_gain`;
            "star", with `sides` and any `star_mode`; or "beyond-diagonal", with any `group` and
            `reciprocal`.
        constraints: Your own functions of a design, whose numbers must not be negative.
        extras: Arrays by name, which those functions read as `design.extras`.
        element_grid: Each surface's rows and columns, as (8, 4) or "8x4", with the elements
            numbered row by row. `antenna_grid` and `user_grid` are the same for each station and
            user. Scenarios set them, figures use them, and they change no number.
    """

    FORMAT: ClassVar[str] = "ris-problem"
    RESULT: ClassVar[type[Result]] = Result
    DESIGN: ClassVar[type[Design]] = Design
    OBJECTIVES = OBJECTIVES
    CONSTRAINTS = CONSTRAINTS
    MODELS = (*LINKS, *SURFACES)
    CHANGES = (*BaseProblem.CHANGES, "behind")
    VARIABLES: ClassVar[dict[str, Field]] = axes.variables("", Surface.variable)

    budgets: ClassVar[tuple[Budget, ...]]  # type: ignore[misc]
    link: ClassVar[Link]
    hardware: ClassVar[Surface]
    shape: ClassVar[model.Shape]

    @classmethod
    @functools.cache
    def fields_with(cls, letters: str) -> dict[str, Field]:
        """The fields, with these axes declared."""
        return {name: field.widened(letters) for name, field in cls.FIELDS.items()}

    @classmethod
    def relevant(cls, keywords: Mapping[str, Any]) -> dict[str, Any]:
        foreign = foreign_keywords(keywords)
        return {name: value for name, value in keywords.items() if name not in foreign}

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some fields. None gives a field its default again."""
        new = super().replace(**dict.fromkeys(grids.COUNTED) | changes)
        lasting = grids.lasting_grids(self, new)
        kept = {name: lasting[name] for name in lasting.keys() - changes.keys()}
        return new._with(**kept, given=new.given.union(kept))

    def changed(self, **changes: Any) -> Self:
        """If another surface takes a STAR surface's place, `behind` says what it reaches."""
        behind = read_behind(changes.pop("behind", None))
        new = super().changed(**changes)
        if self.surface == Star.kind and new.surface != Star.kind and "ris_user" not in changes:
            return new.replace(**links_without_star(self, behind))
        if behind:
            raise InputError(
                "Here, behind only has an effect if another surface takes a STAR surface's place. "
                "Give it to the scenario instead."
            )
        return new

    def stored_text(self) -> dict[str, str]:
        shapes = {name: str(grid) for name in grids.COUNTED if (grid := getattr(self, name))}
        return super().stored_text() | shapes

    def format_version(self) -> int:
        has_grids = any(getattr(self, name) for name in grids.COUNTED)
        return max(super().format_version(), grids.GRID_FORMAT if has_grids else 1)

    def _assemble(self) -> tuple[Part, ...]:
        links, surfaces = [Link()], [Surface()]
        for link in LINKS:
            links.append(link.over(links[-1], self))
        self._check_presence()
        check_kind(self)
        for surface in SURFACES:
            surfaces.append(surface.over(surfaces[-1], self))
        declared = axes.declared(vars(self))
        vars(self).update(
            link=links[-1],
            hardware=surfaces[-1],
            FIELDS=type(self).fields_with(declared),
            VARIABLES=axes.variables(declared, surfaces[-1].variable),
        )
        return tuple(dict.fromkeys([*links, *surfaces]))

    def _check_presence(self) -> None:
        if self.bs_ris is None and self.cascade is None and self.direct is None:
            raise InputError(
                "There are no channels. Give bs_ris and ris_user, or cascade, or direct."
            )
        limited = bool(self.antenna_budgets()) or self.goal.less_is_better
        missing = {"power": not limited, "noise": self.noise is None}
        for name, example in (("power", "30dBm"), ("noise", "-90dBm")):
            if missing[name]:
                raise InputError(
                    f'{name} is missing. Give it like --{name} {example}, or {name}="{example}" '
                    "in Python."
                )

    def declared_sizes(self) -> dict[str, int]:
        names = ("carriers", "user_antennas", "stations")
        return {name: self.count(name) for name in names if name in self.given}

    def _validate(self, idle: Collection[str], known: Mapping[str, int]) -> None:
        with axes.advice(vars(self)):
            super()._validate(idle, known)

    def _complete(self) -> None:
        if not self.sizes.setdefault("elements", 0) and self.surface != Surface.kind:
            raise InputError(
                f"The surface {self.surface!r} has no elements. Give bs_ris and ris_user, or leave "
                "surface out."
            )
        vars(self).update(grids.checked_grids(self))
        receiving = self.user_antennas or 1
        streams = self.streams or min(receiving, self.antennas)
        shape = model.Shape(self.carriers or 1, self.users, receiving, streams, self.antennas)
        vars(self)["shape"] = shape
        if self.direct is None:
            axes_of_direct = (self.carriers, self.users, self.user_antennas, self.antennas)
            vars(self)["direct"] = np.broadcast_to(0j, [size for size in axes_of_direct if size])
        if self.min_sinr is not None and shape.rows > shape.users:
            raise InputError(
                "A user with several antennas or carriers has no single SINR. "
                "Give min_rate in place of min_sinr."
            )

    def answer_sizes(self) -> dict[str, int]:
        return super().answer_sizes() | {"streams": self.shape.streams} | self.hardware.sizes(self)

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
        _, users, _, streams, antennas = self.shape
        surface = self.elements * (antennas * self.link.path_count(self) + self.shape.rows)
        heard = self.shape.rows * (antennas + users * streams)
        return surface + heard + self.elements * (self.group or 0)

    def without_surface(self) -> Self:
        """The direct link alone."""
        gone = {name for name, field in self.FIELDS.items() if "n" in field.axes}
        gone.update(["surface"], *(surface.keywords.FIELDS for surface in SURFACES))
        bare = self.replace(**dict.fromkeys(gone), direct=self.direct)
        return bare._with(sizes=self.sizes | {"elements": 0})

    def with_elements(self, count: int) -> Self:
        """Unchecked, for a smaller problem that stands in for this one and draws the same power."""
        smaller = self[:]._with(sizes=self[:].sizes | {"elements": count})
        if self.p_element is None:
            return smaller
        rest = (self.elements - count) * self.p_element
        return smaller._with(p_circuit=np.asarray(self.p_circuit + rest))

    def antenna_budgets(self) -> list[AntennaBudget]:
        return [each for each in self.budgets if isinstance(each, AntennaBudget)]

    def limits(self) -> Array:
        """(S, limits): those of all budgets, in watts."""
        each = [budget.limits(self) for budget in self.budgets]
        return np.concatenate(
            [np.broadcast_to(part, (len(self), part.shape[1])) for part in each], 1
        )

    def live_antennas(self, xp: Any) -> Tensor:
        """(1 or S, M): 1 for those that may send anything, and else 0."""
        live = xp.ones((1, self.antennas))
        for budget in self.antenna_budgets():
            limits = budget.limits(self)
            live = live * xp.repeat(limits > 0, self.antennas // limits.shape[1], 1)
        return live

    def has_one_budget(self) -> bool:
        """Whether at most `power` limits the watts."""
        return all(each.name == "power" for each in self.budgets)

    def spends_all(self) -> bool:
        return super().spends_all() and self.has_one_budget()

    def penalised(self) -> tuple[Constraint, ...]:
        return (*self.floors, *(each for each in self.budgets if each.name != "power"))

    def unit_power(self, xp: Any = np) -> Tensor:
        """(1 or S,): the most that the station can send; with no budget, about what it needs."""
        totals = [budget.limits(self).sum(-1) for budget in self.antenna_budgets()]
        return functools.reduce(xp.minimum, totals) if totals else self.needed_power(xp)

    def needed_power(self, xp: Any) -> Tensor:
        """(1 or S,): what would meet the floors with random phases and no interference."""
        incident, reflected = self.link.paths(self)
        through = model.channel(model.squared(incident), model.squared(reflected), 0)
        gains = through + model.squared(self.direct).reshape(-1, *through.shape[1:])
        gains = gains.reshape(len(gains), *self.shape[:2], -1).sum(-1).mean(1) / self.noise
        sinr = xp.expm1(xp.minimum(least_rates(xp, self) * math.log(2) / self.shape.streams, 60))
        needed = xp.where(gains > 0, sinr / xp.where(gains > 0, gains, 1), 0).sum(-1)
        return xp.where(needed > 0, needed, 1) * self.shape.carriers

    def headroom(self) -> float:
        """How many times `unit_power` the station may send."""
        return 1.0 if self.antenna_budgets() else _UNLIMITED

    def gain(self) -> Array:
        """(1 or S, rows, 1), which scales a channel to `unit_power` and noise of 1."""
        gain = np.sqrt(self.unit_power()[:, None] / self.noise)
        if self.shape.rows > self.users:
            gain = np.tile(np.repeat(gain, self.shape.user_antennas, 1), self.shape.carriers)
        return gain[..., None]

    def links(self) -> model.Links:
        """The channels as solvers take them, in fresh arrays. Weights turn nats into bits."""
        (incident, reflected), gain = self.link.paths(self), self.gain().astype(complex)
        direct = self.direct.reshape(-1, self.shape.rows, self.antennas)
        return model.Links(
            np.array(incident, complex, order="C"),
            np.ascontiguousarray(reflected * gain),
            np.ascontiguousarray(direct * gain),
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
        """The users' channel C, (K, M) or (S, K, M), at phases (N,) or (S, N), or at another
        surface's coefficients."""
        setting = np.asarray(phases)
        batched = setting.ndim > len(self.hardware.variable[1].axes)
        channel: Array = Design(self, np, None, setting if batched else setting[None]).channel
        return channel if self.samples or batched else channel[0]

    def shown(self, design: Any) -> Scores:
        return super().shown(design) | {"coefficients": design.coefficients}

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
