"""What every table and figure of several methods agrees on.

Arrays end with the axes (methods, samples).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bitjoule.core.method import Status
from bitjoule.core.result import Result
from bitjoule.fields import Array

FAILED = -1  # beside the codes of Status: the method gave no answer
STATUS_NAMES = {FAILED: "failed"} | {int(status): status.name.lower() for status in Status}
INTERVALS = "Means with half of their 95% confidence intervals. Differences are paired by sample."
LOWER_IS_BETTER = "Lower is better. Powers are averaged in watts, and then put in dBm."
OWN_MEANS = "An own mean is over all the samples that the method solved, whatever the others did."
_TOO_FEW = "A method that is feasible under half as often as another has no mean."
BY_DESIGN = (
    "If a method misses a constraint by design, run it without that constraint, as in "
    '"default(min_rate=none)". It then takes no samples from the others.'
)


def with_unit(title: str, unit: str) -> str:
    """A user's own objective has none."""
    return f"{title} ({unit})" if unit else title


def percent(share: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "" if share is None else f"{math.floor(1000 * share + 1e-9) / 10:g}%"


def feasible(status: Array) -> Array:
    return (status != FAILED) & (status != Status.INFEASIBLE)


def counted(status: Array) -> Array:
    """Which values enter a mean: those of the samples on which every method had a feasible answer.

    A mean over its own samples would flatter a method that fails on the hard ones.
    """
    solved, takes_part = feasible(status), _takes_part(status)
    return solved & takes_part & (solved | ~takes_part).all(-2, keepdims=True)


def _takes_part(status: Array) -> Array:
    """A method that solved no sample has no mean, and takes no sample from the others.

    Nor has one that is feasible on under half as many samples as the best method: too few would be
    left to compare on.
    """
    solved = feasible(status)
    most = solved.sum(-1, keepdims=True).max(-2, keepdims=True)
    possible = (status != Status.INFEASIBLE).sum(-1, keepdims=True)
    return solved.any(-1, keepdims=True) & (2 * possible >= most)


def _own(status: Array) -> Array:
    """Which values enter a method's own mean. A few easy samples would only flatter it."""
    return feasible(status) & _takes_part(status)


def left_out(status: Array) -> Array:
    """How many samples enter no mean."""
    return (~counted(status).any(-2)).sum(-1)


def moved(status: Array) -> Array:
    """Which methods solved samples that their mean leaves out, because of the other methods."""
    return np.asarray((_own(status) & ~counted(status)).any(-1))


def describe_left_out(status: Array, methods: Sequence[str]) -> list[str]:
    """A sentence if any samples enter no mean, with the methods that they are lost to."""
    lost = ~counted(status).any(-2, keepdims=True)
    if not lost.any():
        return []
    missed = (lost & ~feasible(status) & _takes_part(status)).sum(-1)
    counts = missed.reshape(-1, len(methods)).sum(0)
    causes = [f"{name} missed {n:,}" for name, n in zip(methods, counts, strict=True) if n]
    return [
        f"The means leave out {lost.sum():,} of {lost.size:,} samples, which not every method "
        f"solved{': ' if causes else ''}{', '.join(causes)}."
    ]


def takes_samples(status: Array) -> bool:
    """Whether one method's infeasible answers keep another's samples out of its mean."""
    infeasible = ((status == Status.INFEASIBLE) & _takes_part(status)).any(-2, keepdims=True)
    return bool((infeasible & _own(status)).any())


def describe_moved(status: Array) -> list[str]:
    """Notes on what the methods did to each other's means."""
    notes = [OWN_MEANS] if moved(status).any() else []
    if (feasible(status) & ~_takes_part(status)).any():
        notes.append(_TOO_FEW)
    if takes_samples(status):
        notes.append(BY_DESIGN)
    return notes


def describe_changes(changes: Mapping[str, str]) -> list[str]:
    """A sentence for each method that had a problem of its own, unless its label says so."""
    unsaid = {name: text for name, text in changes.items() if text not in name}
    return [f"{name} is solved and scored with {text}." for name, text in unsaid.items()]


def own(values: Array, status: Array) -> Array:
    """The values that enter each method's own mean, with NaN for the others."""
    return _where(_own(status), values)


def comparable(values: Array, status: Array) -> Array:
    """The values that count, with NaN for the others."""
    return _where(counted(status), values)


def _where(mask: Array, values: Array) -> Array:
    """The values may have a last axis of users too."""
    return np.where(mask[..., None] if values.ndim > mask.ndim else mask, values, np.nan)


def best(values: Array, less_is_better: bool) -> Array:
    """Each sample's best value among the methods."""
    return (np.fmin if less_is_better else np.fmax).reduce(values, axis=-2)


def gaps(result: Result) -> Array:
    """How far each sample's bound lies from its value, as a share of that. NaN without a bound."""
    values, bounds = np.atleast_1d(result.value), result.bound
    if bounds is None:
        return np.full(len(values), np.nan)
    return np.abs(bounds - values) / np.maximum(values, 1e-250)


@dataclass(frozen=True)
class Tally:
    """How one method's samples ended. As text, it is a table's `converged` cell."""

    counts: dict[str, int]  # by the status's name
    gap: float | None  # the largest, for a method that gives bounds

    @classmethod
    def of(cls, status: Array, gaps: Array) -> Self:
        counts = {
            name: int(np.count_nonzero(status == code)) for code, name in STATUS_NAMES.items()
        }
        gap = np.fmax.reduce(gaps, axis=None)
        return cls(counts, None if np.isnan(gap) else float(gap))

    @property
    def samples(self) -> int:
        return sum(self.counts.values())

    @property
    def all_converged(self) -> bool:
        return self.counts["converged"] == self.samples

    @property
    def feasible(self) -> float | None:
        """The share of the method's answers that met every floor. None if it gave none."""
        answers = self.samples - self.counts["failed"]
        return 1 - self.counts["infeasible"] / answers if answers else None

    def columns(self) -> dict[str, Any]:
        """For CSV and JSON."""
        certified = None if self.gap is None else self.counts["converged"]
        proof = {"certified": certified, "gap": self.gap}
        return {"samples": self.samples, **self.counts, **proof, "feasible": self.feasible}

    def marked(self, label: str, feasible: bool = True) -> str:
        """A method's label, with any `feasible` share below 1 and any other endings."""
        parts = []
        if feasible and self.counts["infeasible"]:
            parts.append(f"{percent(self.feasible)} feasible")
        others = replace(self, counts=self.counts | {"infeasible": 0})
        if not others.all_converged:
            parts.append(others._words(" converged"))
        return f"{label} ({', '.join(parts)})" if parts else label

    def __str__(self) -> str:
        return self._words("")

    def _words(self, verb: str) -> str:
        share = f"{self.counts['converged']}/{self.samples}"
        parts = [share + verb if self.gap is None else f"{share} certified, gap {self.gap:.2g}"]
        parts += [
            f"{count} {name.replace('_', ' ')}"
            for name, count in self.counts.items()
            if count and name not in ("converged", "budget")
        ]
        return ", ".join(parts)
