"""What a study has to compute, and what of that is stored already."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bitjoule._version import source_digest
from bitjoule.core.method import Function, Method
from bitjoule.errors import InputError
from bitjoule.studies import folder as storage
from bitjoule.studies.chunks import Outcome, Recipe
from bitjoule.studies.shipping import pack
from bitjoule.studies.study import Study

_CHUNK_SECONDS = 0.5
_CHUNK_ENTRIES = 2**22


@dataclass(frozen=True)
class Cell:
    """One method at one point."""

    place: tuple[int, int]
    parameters: dict[str, Any]
    packed: bytes
    key: str
    size: int
    pooled: bool


class Task(NamedTuple):
    cell: Cell
    samples: range


class Plan:
    """Making one tries every point and method, so that bad input is refused before the work."""

    def __init__(self, study: Study) -> None:
        self.study, self.cells, self.objectives = study, [], {}
        self._loaded: tuple[Any, Any] = None, None
        packed = [pack(method) for method in study.methods.values()]
        self.samples = study.samples or len(self._from_file(next(study.points())))
        study.check_size(self.samples)
        for row, parameters in enumerate(study.points()):
            problem, data = self._first_sample(parameters)
            self.objectives[problem.objective] = problem.unit
            for column, (method, (content, identity)) in enumerate(
                zip(study.methods.values(), packed, strict=True)
            ):
                size = self._chunk_size(method, method.accept(problem))
                everything = [
                    source_digest(),
                    study.family.name,
                    data,
                    study.seed,
                    identity,
                    self.samples * method.pooled,
                ]
                key = hashlib.sha256(
                    json.dumps(everything, sort_keys=True, default=repr).encode()
                ).hexdigest()[:32]
                self.cells.append(
                    Cell((row, column), parameters, content, key, size, method.pooled)
                )
        shape = (len(self.cells) // len(packed), len(packed), self.samples)
        self.table = Outcome(
            np.full(shape, np.nan),
            np.zeros(shape),
            np.zeros(shape, np.int8),
            np.full(shape, "", object),
        )
        self.done = np.zeros(shape, bool)

    def _from_file(self, parameters: dict[str, Any]) -> Any:
        if self._loaded[0] != parameters:
            self._loaded = parameters, self.study.family.load(self.study.scenario, **parameters)[:]
        return self._loaded[1]

    def _first_sample(self, parameters: dict[str, Any]) -> tuple[Any, Any]:
        """With what identifies the point's data."""
        if isinstance(self.study.scenario, str):
            return self.study.family.generate(
                self.study.scenario, **parameters, samples=1, seed=self.study.seed
            ), [self.study.scenario, parameters]
        problem = self._from_file(parameters)
        if len(problem) < self.samples:
            raise InputError(
                f"The study asks for {self.samples} samples, but {self.study.scenario} has "
                f"{len(problem)}. Ask for fewer."
            )
        return problem[:1], problem.digest()

    def _chunk_size(self, method: Method, problem: Any) -> int:
        if method.pooled:
            return self.samples
        if isinstance(method, Function):  # its speed is unknown
            wanted = min(self.samples / 8, 256)
        else:
            wanted = 1.4 * _CHUNK_SECONDS / method.seconds(problem)
        return self.study.chunk or 2 ** int(
            math.log2(max(1, min(wanted, _CHUNK_ENTRIES / problem.entries)))
        )

    def source(self, task: Task) -> Any:
        study, samples = self.study, task.samples
        if isinstance(study.scenario, Path):
            return self._from_file(task.cell.parameters)[samples.start : samples.stop]
        return Recipe(
            study.family.name,
            study.scenario,
            task.cell.parameters
            | {"samples": len(samples), "first": samples.start, "seed": study.seed},
        )

    def fill(self, task: Task, outcome: Outcome) -> None:
        at = (*task.cell.place, slice(task.samples.start, task.samples.stop))
        for whole, part in zip(self.table, outcome, strict=True):
            whole[at] = part[: len(whole[at])]
        self.done[at] = True

    def resume(self, folder: Path) -> None:
        for cell in self.cells:
            for samples, outcome in storage.stored(folder, cell.key):
                self.fill(Task(cell, samples), outcome)

    def missing(self) -> Iterator[Task]:
        for cell in self.cells:
            edges = np.flatnonzero(
                np.diff(self.done[cell.place], prepend=True, append=True)
            ).tolist()
            for low, high in zip(edges[::2], edges[1::2], strict=True):
                for start in range(low - low % cell.size, high, cell.size):
                    yield Task(cell, range(max(start, low), min(start + cell.size, high)))
