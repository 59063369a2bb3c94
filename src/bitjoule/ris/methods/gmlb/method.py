"""Gradient-based meta learning beamforming, and its variants."""

import math
from collections.abc import Set
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.ris.methods.learning import in_watts
from bitjoule.ris.problem import Problem

_REDUCIBLE = frozenset(
    {"min_amplitude", "min_rate", "min_sinr"}
    | {"energy-efficiency", "max-min", "proportional-fair", "least-power"}
)


@dataclass(frozen=True, kw_only=True)
class GMLB(Method):
    """Two small networks, trained afresh on each sample, turn gradients into steps.

    The defaults are the paper's. Without `patience` it runs all its epochs, and its status is
    BUDGET.

    Args:
        epochs: N_e.
        inner_steps: N_r, the steps that each network takes in an epoch.
        hidden: The width of both networks' hidden layer.
        bf_rate: Adam's rate for the BF-Net, α_W.
        theta_rate: Adam's rate for the Theta-Net, α_Θ.
        theta_every: The Theta-Net learns in every so-many-th epoch.
        regulated: Whether the differential regulator, λ·(sigmoid − ½), limits a step of the phases.
        amplification: λ.
        revert: Keep the best point seen. If false, return the last.
        network_power: The precoder's power as the networks see it, whatever the problem's is.
        start: W₀, which the paper leaves open. "informed" is regularised zero forcing.
        patience: Stop a sample after this many epochs in which none gained 0.01%.
    """

    name: ClassVar[str] = "gmlb"
    form: ClassVar[str] = "Whole"
    refuses: ClassVar[frozenset[str]] = frozenset({"phase_bits", "states", "csi_error"})

    epochs: int = option(5000, 1, 10**7)
    inner_steps: int = option(1, 1, 32)
    hidden: int = option(200, 1, 10**5)
    bf_rate: float = option(1e-3, 1e-12, 1e6)
    theta_rate: float = option(1.5e-3, 1e-12, 1e6)
    theta_every: int = option(1, 1, 10**7)
    regulated: bool = option(True)
    amplification: float = option(2 * math.pi, 1e-6, 1e3)
    revert: bool = option(True)
    network_power: float = option(1000.0, 1e-6, 1e12)
    start: str = option("informed", choices=("informed", "random"))
    patience: int | None = option(None, 1, 10**7)

    def _numbers(self, problem: Problem) -> int:
        """Roughly how many numbers an epoch touches for one sample."""
        return (
            self.hidden
            * (
                2 * problem.hardware.free_size(problem)
                + 4 * problem.users
                + problem.antennas * problem.shape.carriers
            )
            + 2 * problem.entries
        )

    def _power(self, problem: Problem) -> float:
        return self.network_power

    def ignores(self, problem: Problem) -> Set[str]:
        switched = {"star_mode"} if problem.star_mode == "switch" else set()
        return problem.demands() & self.refuses | switched

    def accept(self, problem: Problem) -> Problem:
        if self._numbers(problem) > 10**9:
            raise InputError(
                f"The networks of {self.name!r} would not fit in memory. "
                "Lower hidden, or use the default method."
            )
        return super().accept(problem)

    def seconds(self, problem: Problem) -> float:
        return self.epochs * self.inner_steps * (1e-5 + 1e-9 * self._numbers(problem))

    def uses_jax(self, problem: Problem) -> bool:
        return True

    def chunk(self, problem: Problem) -> int:
        from bitjoule.ris.methods.gmlb.batches import batch_size

        return batch_size(self._numbers(problem))

    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.ris.methods.gmlb import batches, forms, meta

        form = getattr(forms, self.form)(self._power(problem))
        options: dict[str, Any] = {name: getattr(self, name) for name in meta.Settings._fields[1:]}
        settings = meta.Settings(form if problem.spends_all() else forms.Throttled(form), **options)
        work = self._numbers(problem) * self.inner_steps * problem.users
        stretch = int(np.clip(2 * 10**8 // work, 1, batches.STRETCH))
        answer = batches.learn(
            settings, problem, run, self.chunk(problem), self.epochs, stretch, self.patience
        )
        setting = problem.hardware.setting(np, problem, answer.variables[1])
        setting = problem.hardware.allowed(problem, setting)
        precoder = self._precoder(problem, answer.variables[0], setting)
        return answer._replace(variables=in_watts(problem, precoder, setting))

    def _precoder(self, problem: Problem, answer: Array, setting: Array) -> Array:
        return answer


@dataclass(frozen=True, kw_only=True)
class UnregulatedGMLB(GMLB):
    """The paper's ablation: `GMLB` without the differential regulator."""

    name: ClassVar[str] = "gmlb-unregulated"

    regulated: bool = option(False)


@dataclass(frozen=True, kw_only=True)
class GMML(GMLB):
    """The authors' variant for many antennas: the BF-Net adjusts X of size K×K in W = Cᴴ X."""

    name: ClassVar[str] = "gmml"
    form: ClassVar[str] = "Compressed"

    epochs: int = option(500, 1, 10**7)
    theta_every: int = option(5, 1, 10**7)

    def _power(self, problem: Problem) -> float:
        # Of X, so that Cᴴ X has about `network_power` when the links' entries are near 1.
        return self.network_power / (max(problem.elements, 1) * problem.antennas)


@dataclass(frozen=True, kw_only=True)
class DualGMLB(GMLB):
    """The same two networks on the reduced problem: the BF-Net adjusts the K uplink amplitudes."""

    name: ClassVar[str] = "gmlb-dual"
    form: ClassVar[str] = "Reduced"

    epochs: int = option(300, 1, 10**7)
    bf_rate: float = option(3e-3, 1e-12, 1e6)
    theta_rate: float = option(3e-3, 1e-12, 1e6)

    def ignores(self, problem: Problem) -> Set[str]:
        """Whatever is not a function of the rates and the watts of single-antenna users."""
        return problem.demands() - _REDUCIBLE

    def _precoder(self, problem: Problem, answer: Array, setting: Array) -> Array:
        from bitjoule.ris.kernels.precoding import precoder_for

        channels = problem.channel(setting) * problem.gain() * math.sqrt(problem.headroom())
        return precoder_for(channels, np.abs(answer, dtype=float))
