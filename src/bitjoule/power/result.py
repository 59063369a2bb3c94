"""The result of a power method."""

from dataclasses import dataclass
from typing import ClassVar

from bitjoule.core import result
from bitjoule.fields import Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(result.Result):
    """`power` is (S, L) in watts, `rates` (S, L) in bit/s, and `value` (S,) the objective.

    The `global` method also gives `upper_bound` (S,), which no feasible powers exceed, and
    `certified` (S,): whether it is within the tolerance of `value`. Other methods leave both None.
    """

    FORMAT: ClassVar[str] = "power-result"
    RANKS: ClassVar[dict[str, int]] = result.Result.RANKS | {
        "upper_bound": 0,
        "certified": 0,
        "power": 1,
    }

    power: Array
    upper_bound: Array | None = None
    certified: Array | None = None
