"""What `solve` and `evaluate` return, and how results are stored."""

import dataclasses
import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.core.energy import Cost
from bitjoule.core.method import Method, Status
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
    }

    value: Array
    rates: Array
    sum_rate: Array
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
    def converged(self) -> Array:
        return np.equal(self.status, Status.CONVERGED)

    @property
    def cost(self) -> Cost:
        """Training and solving together. `costs` holds them apart, and compilation if metered."""
        parts = [cost for phase, cost in self.costs.items() if phase != "compilation"]
        return sum(parts[1:], parts[0])

    def arrays(self) -> dict[str, Array]:
        return {name: array for name in self.RANKS if (array := getattr(self, name)) is not None}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to .mat, .npz, .h5 or .csv, atomically. Never replaces the problem's own file."""
        arrays = self.arrays() | {"converged": self.converged}
        costs = {phase: dataclasses.asdict(cost) for phase, cost in self.costs.items()}
        record = {
            "method": self.method,
            "seed": self.seed,
            "settings": self.settings | {"costs": costs},
        }
        batched = list(arrays) if np.ndim(self.value) else []
        save_arrays(path, arrays, batched, self.FORMAT, record, protect=self.source, tabular=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file that `save` wrote."""
        arrays, record = load_arrays(path, cls.FORMAT, cls.RANKS)
        try:
            settings = json.loads(record["settings"])
            costs = {phase: Cost(**cost) for phase, cost in settings.pop("costs").items()}
            arrays["status"] = arrays["status"].astype(np.int8)
            fields: dict[str, Any] = {name: array[()] for name, array in arrays.items()}
            if Path(path).suffix.lower() == ".csv":  # where an empty vector has no column
                for field in dataclasses.fields(cls):
                    if cls.RANKS.get(field.name) == 1 and field.default is dataclasses.MISSING:
                        fields.setdefault(field.name, np.zeros((*arrays["value"].shape, 0)))
            if "certified" in fields:
                fields["certified"] = fields["certified"].astype(bool)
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
        return (
            f"Result({self.method}: mean value {np.mean(self.value):.6g} {self.unit}, "
            f"{np.sum(self.converged)} of {np.size(self.value)} converged)"
        )
