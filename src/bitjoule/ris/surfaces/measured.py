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
        if np.diff(angles, append=angles[0] + 2 * np.pi).min() < 10 * SLACK:
            raise InputError(
                "Two states share a phase, and answers name a state by its phase. Keep one of them."
            )

    def _table(self, xp: Any, problem: Any) -> tuple[Tensor, Tensor]:
        """The states' phases, rising, and their amplitudes."""
        angles = xp.angle(problem.states.astype(complex)) % (2 * np.pi)
        order = xp.argsort(angles)
        return angles[order], xp.abs(problem.states)[order]

    def levels(self, problem: Any) -> Array:
        return self._table(np, problem)[0]

    def coefficients(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        amplitudes = self._table(np, problem)[1]
        return np.exp(1j * setting) * amplitudes[self.nearest_level(problem, setting)]

    def relaxed(self, xp: Any, problem: Any, setting: Tensor) -> Tensor:
        return xp.exp(1j * setting) * xp.interp(
            setting, *self._table(xp, problem), period=2 * np.pi
        )
