"""Elements that amplify, at the price of their own noise and of a budget for their output."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.core.parts import SLACK
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.ris.design import Design
from bitjoule.ris.model import squared
from bitjoule.ris.surfaces.by_coefficients import ByCoefficients
from bitjoule.shares import backoff_for, share_of


class ActiveKeywords(Keywords):
    surface_power: Quantity = keyword(
        Field("", unit="W", low=1e-40, help="The most that an active surface sends.")
    )
    surface_noise: Quantity = keyword(
        Field("", unit="W", low=1e-40, help="The noise at each active element's input.")
    )
    max_gain: Quantity = keyword(
        Field("", unit="ratio", low=1e-30, help="The most power gain of an element, like 30dB.")
    )


def amplified(design: Design) -> Tensor:
    """(S, F, K·D): the watts that the surface sends for each stream, ‖Φ · bs_ris · w‖²."""
    arriving = squared(design.paths[0] @ design.beams)
    return (arriving * squared(design.coefficients)[:, None, :, None]).sum(2)


def own_noise(design: Design) -> Tensor:
    """(S,): the watts of its own noise that it sends, on all carriers."""
    noise = design.shape.carriers * design.problem.stacked("surface_noise")
    return noise * squared(design.coefficients).sum(-1)


def largest_amplitude(xp: Any, problem: Any) -> Tensor:
    """(1 or S, 1). Past it, an element breaks max_gain, or the budget by its noise alone."""
    noise = problem.shape.carriers * problem.stacked("surface_noise")
    gain = problem.stacked("surface_power") / noise
    if problem.max_gain is not None:
        gain = xp.minimum(gain, problem.stacked("max_gain"))
    return xp.sqrt(gain)[:, None]


def even_amplitude(problem: Any) -> Array:
    """(1 or S, 1): the common one that fills the budget if the station sends evenly all round."""
    arriving = squared(problem.link.paths(problem)[0]).mean((1, 3)).sum(-1) * problem.unit_power()
    noise = problem.shape.carriers * problem.elements * problem.stacked("surface_noise")
    filling = np.sqrt(problem.stacked("surface_power") / (arriving + noise))
    return np.minimum(filling[:, None], largest_amplitude(np, problem))


class Active(ByCoefficients):
    """The free numbers are the phases, then how far each amplitude backs off from the largest."""

    name = kind = "active"
    keywords = ActiveKeywords
    takes_cascade = False
    is_linear = False

    def check(self, problem: Any) -> None:
        for name, example in (("surface_power", "10dBm"), ("surface_noise", "-90dBm")):
            if getattr(problem, name) is None:
                raise InputError(f'An active surface needs {name}. Give it like "{example}".')

    def _added(self, design: Design) -> Tensor:
        """(S, F, K, R, N): each row's amplitude of each element's noise."""
        root = design.xp.sqrt(design.problem.stacked("surface_noise"))[:, None, None]
        return (root * design.through).reshape(-1, *design.shape[:3], design.problem.elements)

    def noise(self, design: Design, thermal: Tensor) -> Tensor:
        return thermal + squared(self._added(design)).sum(-1)

    def unwanted(self, design: Design, interference: Tensor) -> Tensor:
        return design.xp.concatenate([interference, self._added(design)], -1)

    def spent(self, design: Design) -> Tensor:
        return design.sent + amplified(design).sum((1, 2)) + own_noise(design)

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        if problem.max_gain is not None:
            over = squared(setting) > problem.stacked("max_gain")[:, None] * (1 + SLACK)
            yield "an element's gain exceeds max_gain", over.any(-1)

    def nearest(self, problem: Any, setting: Array) -> Array:
        return setting / np.maximum(np.abs(setting) / largest_amplitude(np, problem), 1)

    def random(self, problem: Any, rng: np.random.Generator, count: int) -> Array:
        """NaN stands for the even amplitude, which depends on the sample."""
        phases = rng.uniform(0, 2 * np.pi, (count, problem.elements))
        return np.concatenate([phases, np.full(phases.shape, np.nan)], 1)

    def completed(self, problem: Any, free: Array) -> Array:
        share = even_amplitude(problem) / largest_amplitude(np, problem)
        return np.where(np.isnan(free), backoff_for(share), free)

    def free_size(self, problem: Any) -> int:
        return 2 * int(problem.elements)

    def setting(self, xp: Any, problem: Any, free: Tensor) -> Tensor:
        phases, backoff = xp.split(free, 2, -1)
        return largest_amplitude(xp, problem) * share_of(xp, backoff) * xp.exp(1j * phases)

    def free(self, problem: Any, setting: Array) -> Array:
        backoff = backoff_for(np.abs(setting) / largest_amplitude(np, problem))
        return np.concatenate([np.angle(setting), backoff], -1)
