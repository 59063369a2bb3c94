"""What a study has to compute, and the table that its values go into."""

import contextlib
import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bitjoule.core.method import Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.user_code import is_users
from bitjoule.errors import InputError
from bitjoule.studies.chunks import Work
from bitjoule.studies.digest import source_digest
from bitjoule.studies.modules import new_run
from bitjoule.studies.origins import Own, origin_of
from bitjoule.studies.outcomes import Chunk, Labels, Outcome
from bitjoule.studies.parameters import functions_in
from bitjoule.studies.shipping import Code, Parcel, pack, parcel_of, survey
from bitjoule.studies.sources import CHUNK_ENTRIES
from bitjoule.studies.study import Default, Point, Study

_CHUNK_SECONDS = 0.5
_MOST_TRIED = 256  # points. Trying one takes about a millisecond
_TASKS_WANTED = 32  # where the speed is unknown
_LARGEST_GUESS = 256  # samples in a chunk, likewise


@dataclass
class Cell:
    """One method at one point."""

    point: Point
    column: int  # the method's place in the study
    method: Method | Default
    parcel: Parcel
    key: str
    is_users: bool  # whether any of the code behind its values is the user's
    size: int = 0  # of its chunks, once that is known
    batch: int = 1  # which those are multiples of
    on_gpu: bool = False  # whether it is for the workers that own a GPU


class Task(NamedTuple):
    """Some samples of one point, for one or more methods."""

    cells: tuple[Cell, ...]
    samples: range

    def on_gpu(self) -> bool:
        return any(cell.on_gpu for cell in self.cells)


class Plan:
    """Making one tries the points and methods, so that bad input is refused before the work."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.labels: dict[int, Labels] = {}  # by the point's number
        self._origin = origin_of(study)
        self.samples = self._origin.samples
        study.check_size(self.samples)
        self._run = new_run()
        self._code: dict[int, Code] = {id(each): survey(each) for each in study.functions()}
        self._columns = list(study.methods.values())
        packed = [(method, *pack(method, self._run, changes)) for method, changes in self._columns]
        self.rows = [self._cells(point, packed) for point in study.points]
        for number in _worth_trying(study):
            self._try(self.rows[number])
        shape = (len(self.rows), len(packed), self.samples)
        self.table = Outcome.failure("", shape)
        self.done = np.zeros(shape, bool)

    def _users_code(self, point: Point) -> list[Code]:
        study = self.study
        values = [study.scenario, list(study.metrics.values()), *point.parameters.values()]
        return [self._code[id(each)] for value in values for each in functions_in(value)]

    def _cells(self, point: Point, packed: list[tuple[Any, Parcel, Any]]) -> list[Cell]:
        study = self.study
        # A file counts by its content, wherever it lies.
        parameters = point.parameters | ({"file": None} if study.scenario is None else {})
        data = [study.family.name, self._origin.identity(point), parameters, study.metrics]
        shared = json.dumps([source_digest(), study.seed, data], sort_keys=True, default=self._text)
        runs_users_code = bool(self._code and self._users_code(point))
        cells = []
        for column, (method, parcel, identity) in enumerate(packed):
            pool = self.samples if method.pooled else None
            text = shared + json.dumps([identity, pool], sort_keys=True, default=repr)
            key = hashlib.sha256(text.encode()).hexdigest()[:32]
            cells.append(
                Cell(point, column, method, parcel, key, runs_users_code or parcel.is_users)
            )
        return cells

    def _text(self, value: Any) -> str:
        return self._code[id(value)].digest if id(value) in self._code else repr(value)

    def _try(self, cells: list[Cell]) -> None:
        """Size a point's chunks."""
        for cell in cells:
            cell.size = self._guessed_size(cell)
        problem = self._origin.first_sample(cells[0].point)
        if problem is None:
            return
        self.labels.setdefault(cells[0].point.number, Labels.of(problem))
        self.study.check_size(self.samples, problem.users)
        for cell in cells:
            method, own = self._columns[cell.column].at(problem)
            accepted = method.accept(own)
            if not (isinstance(self._origin, Own) or method.pooled or self.study.chunk):
                cell.size = self._fitting_size(method, accepted)

    def _guessed_size(self, cell: Cell) -> int:
        if cell.method.pooled:
            return self.samples
        wanted = self.samples * len(self.rows) / _TASKS_WANTED
        return self.study.chunk or _power_of_two(min(wanted, _LARGEST_GUESS))

    def _fitting_size(self, method: Method, problem: BaseProblem) -> int:
        if is_users(method) and type(method).seconds is Method.seconds:  # its speed is unknown
            wanted = min(self.samples / 8, _LARGEST_GUESS)
        else:
            wanted = 1.4 * _CHUNK_SECONDS / method.seconds(problem)
        return _power_of_two(min(wanted, CHUNK_ENTRIES / problem.entries))

    def columns(self) -> list[tuple[Cell, ...]]:
        """Each method's cells."""
        return list(zip(*self.rows, strict=True))

    def work(self, point: Point, samples: range) -> Parcel:
        work = Work(self._origin.source(point, samples), self.study.metrics, self.study.seed)
        return parcel_of(work, self._users_code(point), self._run)

    def arguments(self, task: Task) -> tuple[Parcel, list[Parcel], range]:
        """For `chunks.compute`."""
        methods = [cell.parcel for cell in task.cells]
        return self.work(task.cells[0].point, task.samples), methods, task.samples

    def fill(self, cell: Cell, samples: range, chunk: Chunk, stored: bool = False) -> None:
        """A `stored` chunk may reach past the study's samples. Its failures are tried again."""
        numbers = np.array(samples)
        taken = numbers < self.samples
        if stored:
            taken &= chunk.outcome.solved
        at = cell.point.number, cell.column, numbers[taken]
        self.table[at] = chunk.outcome[taken]
        self.done[at] = True
        if chunk.labels:
            self.labels[cell.point.number] = chunk.labels

    def missing(self) -> Iterator[Task]:
        """Lazily, so that a large study's other points are tried while the workers compute."""
        for number in np.flatnonzero(~self.done.all((1, 2))):
            cells = self.rows[number]
            if not cells[0].size:
                with contextlib.suppress(InputError):  # a worker will meet it too, and record it
                    self._try(cells)
            tasks = [Task((cell,), samples) for cell in cells for samples in self._gaps(cell)]
            yield from _merged(tasks) if isinstance(self._origin, Own) else tasks

    def _gaps(self, cell: Cell) -> Iterator[range]:
        size = max(1, cell.size // cell.batch) * cell.batch
        done = self.done[cell.point.number, cell.column]
        edges = np.flatnonzero(np.diff(done, prepend=True, append=True)).tolist()
        for low, high in zip(edges[::2], edges[1::2], strict=True):
            for start in range(low - low % size, high, size):
                yield range(max(start, low), min(start + size, high))


def _power_of_two(wanted: float) -> int:
    return 2 ** int(math.log2(max(1, wanted)))


def _merged(tasks: list[Task]) -> list[Task]:
    """One task for all methods that lack the same samples, which are then drawn once."""
    cells: dict[range, tuple[Cell, ...]] = {}
    for task in tasks:
        cells[task.samples] = cells.get(task.samples, ()) + task.cells
    return [Task(each, samples) for samples, each in cells.items()]


def _worth_trying(study: Study) -> list[int]:
    """Every point of a small study. Of a large one, the last and those along each axis."""
    count = len(study.points)
    if count <= _MOST_TRIED:
        return list(range(count))
    numbers, stride = {count - 1}, count
    for values in study.axes.values():
        stride //= len(values)
        places = np.linspace(0, len(values) - 1, _MOST_TRIED // len(study.axes) + 2).round()
        numbers.update(stride * int(place) for place in places)
    return sorted(numbers)
