"""What a study has to compute, and the table that its values go into."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bitjoule.core.method import Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.user_code import is_users
from bitjoule.errors import InputError
from bitjoule.studies.chunks import Draw, Outcome, failure
from bitjoule.studies.digest import source_digest
from bitjoule.studies.modules import new_run
from bitjoule.studies.shipping import Parcel, pack
from bitjoule.studies.study import Study

_CHUNK_SECONDS = 0.5
_CHUNK_ENTRIES = 2**22


@dataclass
class Cell:
    """One method at one point."""

    point: int
    column: int  # the method's place in the study
    parameters: dict[str, Any]
    method: Method
    parcel: Parcel
    key: str
    size: int  # of its chunks


class Task(NamedTuple):
    cell: Cell
    samples: range


class Plan:
    """Making one tries every point and method, so that bad input is refused before the work."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.cells: list[Cell] = []
        self.units: dict[str, None] = {}
        self.titles: dict[str, None] = {}
        self._loaded: tuple[Any, Any] = None, None
        run = new_run()
        packed = [(method, *pack(method, run)) for method in study.methods.values()]
        self.samples = study.samples or len(self._from_file(next(study.points())))
        study.check_size(self.samples)
        for point, parameters in enumerate(study.points()):
            problem, data = self._first_sample(parameters)
            self.units[problem.unit] = self.titles[problem.title] = None
            for column, (method, parcel, identity) in enumerate(packed):
                size = self._chunk_size(method, method.accept(problem))
                key = self._key(data, identity, method.pooled)
                self.cells.append(Cell(point, column, parameters, method, parcel, key, size))
        shape = (len(self.cells) // len(packed), len(packed), self.samples)
        self.table = failure("", shape)
        self.done = np.zeros(shape, bool)

    def _key(self, data: Any, identity: Any, pooled: bool) -> str:
        study = self.study
        pool = self.samples if pooled else None
        everything = [source_digest(), study.family.name, data, study.seed, identity, pool]
        text = json.dumps(everything, sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def _from_file(self, parameters: dict[str, Any]) -> BaseProblem:
        if self._loaded[0] != parameters:
            self._loaded = parameters, self.study.family.load(self.study.scenario, **parameters)[:]
        return self._loaded[1]

    def _first_sample(self, parameters: dict[str, Any]) -> tuple[BaseProblem, Any]:
        """With what identifies the point's data."""
        study = self.study
        if isinstance(study.scenario, str):
            first = study.family.generate(study.scenario, **parameters, samples=1, seed=study.seed)
            return first, [study.scenario, parameters]
        problem = self._from_file(parameters)
        if len(problem) < self.samples:
            raise InputError(
                f"The study asks for {self.samples} samples, but {study.scenario} has "
                f"{len(problem)}. Ask for fewer."
            )
        return problem[:1], problem.digest()

    def _chunk_size(self, method: Method, problem: BaseProblem) -> int:
        if method.pooled:
            return self.samples
        if is_users(method) and type(method).seconds is Method.seconds:  # its speed is unknown
            wanted = min(self.samples / 8, 256)
        else:
            wanted = 1.4 * _CHUNK_SECONDS / method.seconds(problem)
        fitting = max(1, min(wanted, _CHUNK_ENTRIES / problem.entries))
        return self.study.chunk or 2 ** int(math.log2(fitting))

    def columns(self) -> list[list[Cell]]:
        """Each method's cells."""
        count = len(self.study.methods)
        return [self.cells[column::count] for column in range(count)]

    def source(self, task: Task) -> BaseProblem | Draw:
        study, samples = self.study, task.samples
        if isinstance(study.scenario, Path):
            return self._from_file(task.cell.parameters)[samples.start : samples.stop]
        drawn = {"samples": len(samples), "first": samples.start, "seed": study.seed}
        return Draw(study.family.name, study.scenario, task.cell.parameters | drawn)

    def arguments(self, task: Task) -> tuple[BaseProblem | Draw, Parcel, int]:
        """For `chunks.compute`."""
        return self.source(task), task.cell.parcel, self.study.seed

    def fill(self, task: Task, outcome: Outcome, stored: bool = False) -> None:
        """A `stored` outcome may reach past the study's samples. Its failures are tried again."""
        samples = np.array(task.samples)
        taken = samples < self.samples
        if stored:
            taken &= outcome.solved
        at = task.cell.point, task.cell.column, samples[taken]
        for whole, part in zip(self.table, outcome, strict=True):
            whole[at] = part[taken]
        self.done[at] = True

    def missing(self) -> Iterator[Task]:
        for cell in self.cells:
            done = self.done[cell.point, cell.column]
            edges = np.flatnonzero(np.diff(done, prepend=True, append=True)).tolist()
            for low, high in zip(edges[::2], edges[1::2], strict=True):
                for start in range(low - low % cell.size, high, cell.size):
                    yield Task(cell, range(max(start, low), min(start + cell.size, high)))
