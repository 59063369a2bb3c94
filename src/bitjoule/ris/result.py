"""The result of a RIS method."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core import result
from bitjoule.fields import Array
from bitjoule.ris import model


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(result.Result):
    """`precoder` is (S, M, K), with any carriers and streams (S, F, M, K, D), and `rates` (S, K).

    `coefficients` is what the surface does to a wave, and `phases` (S, N) its radians if it is
    passive. `value` (S,) is the objective, `sum_rate` the plain sum and `spent` the watts sent.
    """

    FORMAT: ClassVar[str] = "ris-result"
    RANKS: ClassVar[dict[str, int]] = result.Result.RANKS | {
        "phases": 1,
        "precoder": 2,
        "coefficients": 1,
    }

    precoder: Array
    phases: Array = None  # type: ignore[assignment]
    coefficients: Array = None  # type: ignore[assignment]

    def format_version(self) -> int:
        return 2 if self.phases is None else super().format_version()

    @classmethod
    def restored(cls, arrays: dict[str, Array], settings: dict[str, Any]) -> dict[str, Array]:
        if "coefficients" in arrays:
            arrays["coefficients"] = arrays["coefficients"].astype(complex)
            return super().restored(arrays, settings)
        # Without a surface, a CSV file has no columns for one.
        phases = arrays.setdefault("phases", np.zeros((*arrays["value"].shape, 0)))
        arrays.setdefault("spent", model.squared(arrays["precoder"]).sum((-2, -1)))
        law = settings["problem"]
        if "states" not in law or not phases.size:  # their amplitudes are not in the file
            lift = (np.sin(phases - law.get("phase_offset", 0)) + 1) / 2
            amplitude = model.amplitude(lift, law.get("min_amplitude", 1), law.get("steepness", 1))
            arrays["coefficients"] = amplitude * np.exp(1j * phases)
        return super().restored(arrays, settings)
