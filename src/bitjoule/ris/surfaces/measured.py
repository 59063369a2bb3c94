"""Elements that take one of some measured states, each named by its phase."""

from collections.abc import Set
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, keyword
from bitjoule.core.parts import SLACK
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.ris.surfaces.discrete import Discrete
from bitjoule.ris.surfaces.surface import Surface

_APART = 10 * SLACK  # radians that tell one state's phase from the next


class MeasuredKeywords(Keywords):
    states: Numbers = keyword(
        Field(
            "q",
            "complex",
            per_sample=False,
            help="A CSV or .xlsx table of an element's measured states.",
        )
    )


class Measured(Discrete):
    name = "states"
    keywords = MeasuredKeywords

    @classmethod
    def over(cls, surface: Surface, problem: Any) -> Surface:
        if problem.states is None:
            return surface
        if problem.phase_bits is not None or problem.min_amplitude is not None:
            raise InputError(
                "states already fixes phases and amplitudes. "
                "Leave out phase_bits and min_amplitude."
            )
        return cls()

    def demands(self, problem: Any) -> Set[str]:
        return {self.name}

    def check(self, problem: Any) -> None:
        angles = self.levels(problem)
        if np.diff(angles, append=angles[0] + 2 * np.pi).min() < _APART:
            raise InputError(
                "Two states share a phase, and answers name a state by its phase. Keep one of them."
            )

    def _table(self, xp: Any, problem: Any) -> tuple[Tensor, Tensor]:
        """The states' phases, rising, and their amplitudes.

        A state of amplitude 0 has no phase. Its name is 0 unless another state has that name,
        and then the middle of the widest gap between the others.
        """
        amplitudes = xp.abs(problem.states)
        angles = xp.angle(problem.states.astype(complex)) % (2 * np.pi)
        ring = xp.sort(angles)
        gaps = xp.diff(ring, append=ring[:1] + 2 * np.pi)
        vacant = (ring + gaps / 2)[xp.argmax(gaps)] % (2 * np.pi)
        angles = xp.where((amplitudes == 0) & (gaps.min() < _APART), vacant, angles)
        order = xp.argsort(angles)
        return angles[order], amplitudes[order]

    def levels(self, problem: Any) -> Array:
        return self._table(np, problem)[0]

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        amplitudes = self._table(np, problem)[1]
        return np.exp(1j * setting) * amplitudes[self.nearest_level(problem, setting)]

    def relaxed(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        return xp.exp(1j * setting) * xp.interp(
            setting, *self._table(xp, problem), period=2 * np.pi
        )
