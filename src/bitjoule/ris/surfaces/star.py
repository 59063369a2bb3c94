"""Elements that reflect a part of the wave and transmit the rest: |φ₀|² + |φ₁|² = 1."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Choice, Keywords, Numbers, keyword
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array, Field
from bitjoule.ris.design import Design
from bitjoule.ris.model import squared
from bitjoule.ris.surfaces.by_coefficients import TOLERANCE, ByCoefficients, coefficient_field
from bitjoule.ris.surfaces.surface import Surface


class StarKeywords(Keywords):
    sides: Numbers = keyword(
        Field(
            "k",
            high=1,
            listed=True,
            help="Each user's side of a STAR surface: 0 reflected, 1 transmitted.",
        )
    )
    star_mode: Choice = keyword(
        Field("", "text", per_sample=False, default="split", help="split, coupled or switch.")
    )


def row_sides(xp: Any, problem: Any) -> Tensor:
    """(1 or S, rows)."""
    sides = problem.stacked("sides")[:, None, :, None]
    return xp.broadcast_to(sides, (len(sides), *problem.shape[:3])).reshape(len(sides), -1)


class Star(ByCoefficients):
    """`split`: φ = (cos α · exp(jθ₀), sin α · exp(jθ₁)), with the free numbers θ₀, θ₁, α."""

    name = kind = "star"
    keywords = StarKeywords
    variable: ClassVar[tuple[str, Field]] = coefficient_field("hn")

    @classmethod
    def over(cls, surface: Surface, problem: Any) -> Surface:
        if problem.surface != cls.kind:
            return surface
        modes = {"split": Star, "coupled": CoupledStar, "switch": SwitchedStar}
        mode = "split" if problem.star_mode is None else problem.star_mode
        if not isinstance(mode, str) or mode not in modes:
            raise unknown("star_mode", mode, modes)
        return modes[mode]()

    def check(self, problem: Any) -> None:
        if problem.sides is None or (problem.sides % 1).any():
            raise InputError(
                "A STAR surface needs sides: for each user, 0 if it gets the reflected wave and 1 "
                "if the transmitted one, like sides=[0, 0, 1, 1]."
            )

    def sizes(self, problem: Any) -> dict[str, int]:
        return {"sides": 2}

    def through(self, design: Design, reflected: Tensor) -> Tensor:
        behind = row_sides(design.xp, design.problem)[..., None] > 0
        coefficients = design.coefficients
        return reflected * design.xp.where(behind, coefficients[:, 1:], coefficients[:, :1])

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        off = np.abs(squared(setting).sum(1) - 1) > TOLERANCE
        yield "an element's reflected and transmitted powers do not sum to 1", off.any(-1)

    def nearest(self, problem: Any, setting: Array) -> Array:
        return self.setting(np, problem, self.free(problem, setting))

    def narrower(self, problem: Any) -> Any:
        return problem.replace(star_mode="coupled") if problem.star_mode == "split" else None

    def free_size(self, problem: Any) -> int:
        return 3 * int(problem.elements)

    def setting(self, xp: Any, problem: Any, free: Tensor) -> Tensor:
        front, back, split = xp.split(free, 3, -1)
        return xp.stack([xp.cos(split) * xp.exp(1j * front), xp.sin(split) * xp.exp(1j * back)], 1)

    def free(self, problem: Any, setting: Array) -> Array:
        front, back = setting[:, 0], setting[:, 1]
        return np.concatenate(
            [np.angle(front), np.angle(back), np.arctan2(abs(back), abs(front))], 1
        )


class CoupledStar(Star):
    """The phases lie a quarter turn apart: φ = exp(jθ) · (cos α, j sin α), with θ and α free."""

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        yield from super().breaches(problem, setting)
        off = np.abs((setting[:, 0] * setting[:, 1].conj()).real) > TOLERANCE
        yield "an element's two phases are not a quarter turn apart", off.any(-1)

    def free_size(self, problem: Any) -> int:
        return 2 * int(problem.elements)

    def setting(self, xp: Any, problem: Any, free: Tensor) -> Tensor:
        phases, split = xp.split(free, 2, -1)
        return xp.exp(1j * phases)[:, None] * xp.stack([xp.cos(split), 1j * xp.sin(split)], 1)

    def free(self, problem: Any, setting: Array) -> Array:
        """φ₀ ± φ₁ = exp(j(θ ± α))."""
        front, back = setting[:, 0], setting[:, 1]
        plus, minus = np.angle(front + back), np.angle(front - back)
        return np.concatenate([plus + minus, plus - minus], 1) / 2


class SwitchedStar(Star):
    """Each element serves one side. Relaxed, its amplitudes are cos² α and sin² α.

    They sum to 1, which is the convex hull of the two choices, so most elements end on one.
    """

    is_discrete = True

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        yield from super().breaches(problem, setting)
        both = np.abs(setting[:, 0] * setting[:, 1]) > TOLERANCE
        yield "an element serves both sides", both.any(-1)

    def nearest(self, problem: Any, setting: Array) -> Array:
        behind = abs(setting[:, 1]) > abs(setting[:, 0])
        return np.exp(1j * np.angle(setting)) * np.stack([~behind, behind], 1)

    def continuous(self, problem: Any) -> Any:
        return problem.replace(star_mode="split")

    def setting(self, xp: Any, problem: Any, free: Tensor) -> Tensor:
        split = free[:, 2 * problem.elements :]
        return super().setting(xp, problem, free) * xp.stack([xp.cos(split), xp.sin(split)], 1)

    def rounded(self, problem: Any, free: Array) -> Array:
        is_split = np.arange(free.shape[1]) >= 2 * problem.elements
        return np.where(is_split, np.round(free / (np.pi / 2)) * (np.pi / 2), np.nan)
