"""What a surface must know, as the ideal passive one knows it: φ = exp(jθ)."""

from collections.abc import Iterator, Set
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.parts import Part
from bitjoule.errors import InputError
from bitjoule.fields import Array


class Surface(Part):
    """A *setting* is what an answer holds of the surface: here the phases (S, N)."""

    name = "passive"
    format_version = 1

    @classmethod
    def over(cls, surface: "Surface", problem: Any) -> "Surface":
        """The surface to use, given the one so far and the keywords as the user gave them."""
        return surface

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        return xp.exp(1j * setting)

    def relaxed(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        """The coefficients, continued smoothly between the allowed settings."""
        return self.coefficients(xp, problem, setting)

    def levels(self, problem: Any) -> Array | None:
        """The allowed phases, rising in [0, 2π), or None if all are allowed."""
        return None

    def random(self, problem: Any, rng: np.random.Generator, count: int) -> Array:
        """Settings, uniform over those allowed."""
        return rng.uniform(0, 2 * np.pi, (count, problem.elements))

    def nearest(self, problem: Any, setting: Array) -> Array:
        """The nearest allowed setting."""
        return setting % (2 * np.pi)

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        """What the hardware cannot do, in words, with the samples that ask for it."""
        return iter(())

    def check_setting(self, phases: Array) -> None:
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
