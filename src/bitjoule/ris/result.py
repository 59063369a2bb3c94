"""The result of a RIS method."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule.core import result
from bitjoule.fields import Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(result.Result):
    """`precoder` is (S, M, K), `phases` (S, N) in radians and `rates` (S, K) in bit/s/Hz.

    `value` (S,) is the objective, with weights, and `sum_rate` (S,) the plain sum of the rates.
    """

    FORMAT: ClassVar[str] = "ris-result"
    RANKS: ClassVar[dict[str, int]] = result.Result.RANKS | {"phases": 1, "precoder": 2}

    precoder: Array
    phases: Array

    @classmethod
    def restored(cls, arrays: dict[str, Array]) -> dict[str, Array]:
        spent = (np.abs(arrays["precoder"]) ** 2).sum((-2, -1))
        return super().restored({"spent": spent} | arrays)
