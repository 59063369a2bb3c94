"""What `solve` and `evaluate` return, and how results are stored."""

import dataclasses
import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.core.metering import Cost
from bitjoule.core.method import Answer, Method, Status
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.stored import load_arrays
from bitjoule.files.write import save_arrays


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation:
    """The score of an answer. `violations` names each broken constraint."""

    value: Array
    rates: Array
    sum_rate: Array
    spent: Array
    feasible: Array
    violations: tuple[str, ...]
    unit: str

    def __repr__(self) -> str:
        mean = np.mean(self.value)
        return f"Evaluation(mean value {mean:.6g} {self.unit}, violations={self.violations})"


@dataclass(frozen=True)
class Origin:
    """What made a result. Described only on demand, which keeps a small solve quick."""

    problem: Any
    method: Method

    def describe(self) -> dict[str, Any]:
        return {
            "unit": self.problem.unit,
            "rate_unit": self.problem.rate_unit,
            "title": self.problem.title,
            "less_is_better": self.problem.goal.less_is_better,
            "options": self.method.options(),
            "problem": self.problem.settings(),
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Arrays lead with the sample axis if the problem has one."""

    FORMAT: ClassVar[str]
    RANKS: ClassVar[dict[str, int]] = {
        "value": 0,
        "sum_rate": 0,
        "status": 0,
        "rates": 1,
        "history": 1,
        "spent": 0,
    }

    value: Array
    rates: Array
    sum_rate: Array
    spent: Array
    status: Array
    history: Array | None = None
    method: str
    seed: int
    costs: dict[str, Cost]
    origin: Origin | dict[str, Any]
    source: Path | None = None

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        """The method's options, the problem's sizes and small fields, and the value's unit."""
        return self.origin.describe() if isinstance(self.origin, Origin) else self.origin

    @property
    def unit(self) -> str:
        return str(self.settings["unit"])

    @property
    def title(self) -> str:
        """What to call the objective."""
        return str(self.settings.get("title", "Value"))

    @property
    def converged(self) -> Array:
        return np.equal(self.status, Status.CONVERGED)

    @property
    def feasible(self) -> Array:
        return np.not_equal(self.status, Status.INFEASIBLE)

    @property
    def less_is_better(self) -> bool:
        return bool(self.settings.get("less_is_better"))

    @property
    def bound(self) -> Array | None:
        """What no feasible answer can beat, where the method proves that."""
        return None

    @classmethod
    def proof(
        cls, answer: Answer, scores: dict[str, Array], less_is_better: bool
    ) -> dict[str, Array]:
        """The fields that hold a method's bound."""
        raise InputError(f"A {cls.FORMAT} holds no bound. Leave it out of the Answer.")

    @classmethod
    def restored(cls, arrays: dict[str, Array], settings: dict[str, Any]) -> dict[str, Array]:
        """A file's arrays as fields: with their types, and with those that follow from the rest."""
        return arrays | {"status": arrays["status"].astype(np.int8)}

    @property
    def cost(self) -> Cost:
        """Training and solving together. `costs` holds them apart, and compilation if metered."""
        parts = [cost for phase, cost in self.costs.items() if phase != "compilation"]
        return sum(parts[1:], parts[0])

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that the problem was read from."""
        return self.origin.problem.inputs if isinstance(self.origin, Origin) else ()

    def arrays(self) -> dict[str, Array]:
        return {name: array for name in self.RANKS if (array := getattr(self, name)) is not None}

    def format_version(self) -> int:
        return 1 if self.feasible.all() and not self.less_is_better else 2

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to .mat, .npz, .h5 or .csv, atomically. Never replaces the problem's own files."""
        arrays = self.arrays() | {"converged": self.converged, "feasible": self.feasible}
        costs = {phase: dataclasses.asdict(cost) for phase, cost in self.costs.items()}
        record = {
            "method": self.method,
            "seed": self.seed,
            "settings": self.settings | {"costs": costs},
        }
        batched = list(arrays) if np.ndim(self.value) else []
        ranks = {name: array.ndim - np.ndim(self.value) for name, array in self.arrays().items()}
        if other_ranks := dict(ranks.items() - self.RANKS.items()):
            record["ranks"] = other_ranks  # MATLAB keeps none
        save_arrays(
            path,
            arrays,
            batched,
            self.FORMAT,
            record,
            protect=self.inputs,
            tabular=True,
            format_version=2 if other_ranks else self.format_version(),
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file that `save` wrote."""
        arrays, record = load_arrays(path, cls.FORMAT, cls.RANKS)
        try:
            settings = json.loads(record["settings"])
            costs = {phase: Cost(**cost) for phase, cost in settings.pop("costs").items()}
            restored = cls.restored(arrays, settings)
            fields: dict[str, Any] = {name: each[()] for name, each in restored.items()}
            return cls(
                **fields,
                method=record["method"],
                seed=int(record["seed"]),
                costs=costs,
                origin=settings,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is incomplete ({error}). Solve and save it again.") from None

    def __repr__(self) -> str:
        values = np.atleast_1d(self.value)[np.atleast_1d(self.feasible)]
        count = np.size(self.value)
        parts = [f"mean value {values.mean():.6g} {self.unit}".strip()] if len(values) else []
        parts.append(f"{np.sum(self.converged)} of {count} converged")
        if len(values) < count:
            parts.append(f"{count - len(values)} infeasible")
        return f"Result({self.method}: {', '.join(parts)})"
