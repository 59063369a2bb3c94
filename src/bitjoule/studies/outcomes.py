"""What a sweep keeps of each sample, for one chunk or for all of them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from bitjoule.core import summary
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.fields import Array

_LONGEST_ERROR = 500


class Labels(NamedTuple):
    """What the numbers at a point are."""

    title: str
    unit: str
    less_is_better: bool
    rate_unit: str
    has_floors: bool

    @classmethod
    def of(cls, problem: BaseProblem) -> "Labels":
        goal = problem.goal
        return cls(
            problem.title,
            problem.unit,
            goal.less_is_better,
            problem.rate_unit,
            bool(problem.floors),
        )


@dataclass
class Outcome:
    """Each of `numbers` is shaped like `status`, or has a last axis of users too. NaN is none."""

    status: Array
    error: Array
    numbers: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def failure(cls, reason: str, shape: int | tuple[int, ...]) -> Self:
        status = np.full(shape, summary.FAILED, np.int8)
        numbers = {name: np.full(shape, np.nan) for name in ("value", "gap", "sum_rate", "spent")}
        numbers["seconds"] = np.zeros(shape)
        numbers["rates"] = np.zeros((*status.shape, 0))
        return cls(status, np.full(shape, reason[:_LONGEST_ERROR], object), numbers)

    @property
    def solved(self) -> Array:
        return self.status != summary.FAILED

    @property
    def value(self) -> Array:
        return self.numbers["value"]

    def __getitem__(self, index: Any) -> Self:
        numbers = {name: array[index] for name, array in self.numbers.items()}
        return type(self)(self.status[index], self.error[index], numbers)

    def __setitem__(self, index: Any, part: "Outcome") -> None:
        self.status[index] = part.status
        self.error[index] = part.error
        for whole in self.numbers.values():
            whole[index] = np.nan
        for name, array in part.numbers.items():
            users = array.shape[part.status.ndim :]
            whole = self._with_room(name, users)
            (whole[..., : users[0]] if users else whole)[index] = array

    def _with_room(self, name: str, users: tuple[int, ...]) -> Array:
        whole = self.numbers.get(name)
        if whole is not None and whole.ndim != self.status.ndim + len(users):
            raise InputError(
                f"The metric {name} gave one number for some samples, and one for each user for "
                "others. Make it give the same kind always."
            )
        if whole is None or (users and whole.shape[-1] < users[0]):
            self.numbers[name] = np.full((*self.status.shape, *users), np.nan)
            if whole is not None:
                self.numbers[name][..., : whole.shape[-1]] = whole
        return self.numbers[name]


class Chunk(NamedTuple):
    outcome: Outcome
    labels: Labels | None = None  # None if no sample could be drawn
    files: tuple[tuple[str, str], ...] = ()  # each file that users' code read, with its digest
