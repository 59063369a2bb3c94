"""The result of a power method."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule.core import result
from bitjoule.core.method import Answer, Status
from bitjoule.fields import Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(result.Result):
    """`power` is (S, L) in watts, `rates` (S, L) in bit/s, and `value` (S,) the objective.

    The `global` method also gives `upper_bound` (S,), which no feasible powers exceed, and
    `certified` (S,): whether it is within the tolerance of `value`, or the floors are proved to be
    out of reach. For `least-power` it gives `lower_bound` instead. Other methods leave all None.
    """

    FORMAT: ClassVar[str] = "power-result"
    RANKS: ClassVar[dict[str, int]] = result.Result.RANKS | {
        "upper_bound": 0,
        "lower_bound": 0,
        "certified": 0,
        "power": 1,
    }

    power: Array
    upper_bound: Array | None = None
    lower_bound: Array | None = None
    certified: Array | None = None

    @property
    def bound(self) -> Array | None:
        return self.lower_bound if self.upper_bound is None else self.upper_bound

    @classmethod
    def proof(
        cls, answer: Answer, scores: dict[str, Array], less_is_better: bool
    ) -> dict[str, Array]:
        assert answer.bound is not None
        value, missed = scores["value"], scores["status"] == Status.INFEASIBLE
        # With a bound, a method's own INFEASIBLE says that it proved the floors out of reach.
        certified = np.equal(answer.status, np.where(missed, Status.INFEASIBLE, Status.CONVERGED))
        further = np.minimum if less_is_better else np.maximum
        bound = np.where(certified & missed, value, further(answer.bound, value))
        return {"lower_bound" if less_is_better else "upper_bound": bound, "certified": certified}

    @classmethod
    def restored(cls, arrays: dict[str, Array], settings: dict[str, Any]) -> dict[str, Array]:
        if "certified" in arrays:
            arrays["certified"] = arrays["certified"].astype(bool)
        return super().restored({"spent": arrays["power"].sum(-1)} | arrays, settings)
