"""What a surface must know, as the ideal passive one knows it: φ = exp(jθ)."""

from collections.abc import Callable, Iterator, Set
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.parts import Part
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.ris.design import Design


class Reduction(NamedTuple):
    """A smaller problem with the same optimum, and the maps between their settings."""

    problem: Any
    lift: Callable[[Array], Array]
    lower: Callable[[Array], Array]


class Surface(Part):
    """A *setting* is what an answer holds of the surface: here the phases (S, N).

    *Free* numbers (S, size) may have any values, and map smoothly onto the relaxed settings.
    """

    name = "passive"
    format_version = 1
    kind: ClassVar[str] = "passive"  # the keyword `surface`
    variable: ClassVar[tuple[str, Field]] = (
        "phases",
        Field(
            "n",
            low=-1e9,
            high=1e9,
            hint="Give angles in radians, such as angle(theta), or give these as coefficients.",
            help='"theta[n]", in radians.',
        ),
    )
    takes_cascade: ClassVar[bool] = True
    is_discrete: ClassVar[bool] = False  # whether `rounded` has work to do
    is_linear: ClassVar[bool] = True  # whether a fixed setting amounts to a direct link

    @classmethod
    def over(cls, surface: "Surface", problem: Any) -> "Surface":
        """The surface to use, given the one so far and the keywords as the user gave them."""
        return surface

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def sizes(self, problem: Any) -> dict[str, int]:
        """Of the setting's own axes."""
        return {}

    # The formula

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        return xp.exp(1j * setting)

    def relaxed(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        """The coefficients, continued smoothly between the allowed settings."""
        return self.coefficients(xp, problem, setting)

    def through(self, design: Design, reflected: Tensor) -> Tensor:
        """reflected · Φ, for rows (S, rows, N)."""
        return reflected * design.coefficients[..., None, :]

    def noise(self, design: Design, thermal: Tensor) -> Tensor:
        """The watts of noise in each row."""
        return thermal

    def unwanted(self, design: Design, interference: Tensor) -> Tensor:
        """The amplitudes (S, F, K, R, sources) that disturb a user, beside its thermal noise."""
        return interference

    def spent(self, design: Design) -> Tensor:
        return design.sent

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        """What the hardware cannot do, in words, with the samples that ask for it."""
        return iter(())

    # The settings

    def levels(self, problem: Any) -> Array | None:
        """The allowed phases, rising in [0, 2π), or None if all are allowed."""
        return None

    def nearest(self, problem: Any, setting: Array) -> Array:
        """The nearest allowed setting."""
        return setting % (2 * np.pi)

    def allowed(self, problem: Any, setting: Array) -> Array:
        """`nearest`, for a setting that free numbers gave."""
        return self.nearest(problem, setting)

    def random(self, problem: Any, rng: np.random.Generator, count: int) -> Array:
        """Free numbers for allowed settings, uniform over those."""
        return rng.uniform(0, 2 * np.pi, (count, self.free_size(problem)))

    def completed(self, problem: Any, free: Array) -> Array:
        """`random` numbers, with those filled in that depend on a sample's channels."""
        return free

    def continuous(self, problem: Any) -> Any:
        """The problem in which elements are not held to a few states."""
        return problem

    def narrower(self, problem: Any) -> Any:
        """The problem on a simpler surface, all of whose settings this one can take; or None."""
        return None

    def widened(self, problem: Any, setting: Array) -> Array:
        """A setting of that surface, as one of this."""
        return setting

    def reduction(self, problem: Any) -> Reduction | None:
        return None

    # Free numbers

    def free_size(self, problem: Any) -> int:
        return int(problem.elements)

    def setting(self, xp: Any, problem: Any, free: Tensor) -> Tensor:
        return free

    def free(self, problem: Any, setting: Array) -> Array:
        return setting

    def rounded(self, problem: Any, free: Array) -> Array:
        """The nearest allowed free numbers, and NaN where any value is allowed."""
        return np.full(free.shape, np.nan)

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
