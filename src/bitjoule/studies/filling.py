"""Filling a plan's table: from the folder where that still holds, and else from workers."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bitjoule.core.method import Function, Method
from bitjoule.core.solving import Progress
from bitjoule.studies import folder as storage
from bitjoule.studies.chunks import ask, compute
from bitjoule.studies.cluster import Cluster
from bitjoule.studies.dispatch import run_each
from bitjoule.studies.outcomes import Chunk, Outcome
from bitjoule.studies.plan import Cell, Plan, Task
from bitjoule.studies.reuse import Evidence, still_holds
from bitjoule.studies.study import Default

_POINTS_A_CALL = 16


class Filling:
    """Making one reads the folder. `reused` and `outdated` count the values found there."""

    def __init__(self, plan: Plan, folder: Path | None, progress: Progress | None) -> None:
        self._plan, self._folder, self._progress = plan, folder, progress
        self._evidence: dict[int, Evidence] = {}  # by column, where users' code gave the values
        self._outdated_keys: dict[int, list[str]] = {}
        if folder:
            self._resume(folder)
        self.reused = int(plan.done.sum())
        self.outdated = 0
        self._computed = 0

    def _resume(self, folder: Path) -> None:
        keys = storage.keys(folder)
        for cell in itertools.chain.from_iterable(self._plan.rows):
            if cell.key not in keys:
                continue
            for samples, chunk in storage.stored(folder, cell.key):
                self._plan.fill(cell, samples, chunk, stored=True)
                if cell.is_users:
                    self._evidence.setdefault(cell.column, Evidence()).add(cell, samples, chunk)

    def workers_needed(self, most: int) -> int:
        unchecked = int(self._plan.done[:, list(self._evidence)].sum())
        return min(most, unchecked + sum(1 for _ in itertools.islice(self._plan.missing(), most)))

    def complete(self, cluster: Cluster) -> None:
        for cells in self._plan.columns():
            self._reserve_gpus(cells, cluster)
            self._check_stored(cells, cluster)
            self._follow_batches(cells, cluster)
        run = functools.partial(
            run_each, cluster, compute, arguments=self._plan.arguments, on_gpu=Task.on_gpu
        )
        suspects = []
        for task, chunks in run(self._plan.missing()):
            for place, cell in enumerate(task.cells):
                if chunks:
                    self._finish(cell, task.samples, chunks[place])
                elif cell.method.pooled:
                    suspects.append(Task((cell,), task.samples))
                else:
                    suspects += [Task((cell,), range(i, i + 1)) for i in task.samples]
        # Dask blames a dead worker on every task that it held, so these run again, each alone.
        for task, chunks in run(suspects, alone=True):
            died = Chunk(Outcome.failure("Its worker died.", len(task.samples)))
            self._finish(task.cells[0], task.samples, chunks[0] if chunks else died)

    def _check_stored(self, cells: Sequence[Cell], cluster: Cluster) -> None:
        plan, column = self._plan, cells[0].column
        if column in self._evidence and not still_holds(self._evidence[column], plan, cluster):
            cells = [cell for cell in cells if cell.is_users]
            at = [cell.point.number for cell in cells], column
            count = int(plan.done[at].sum())
            self.reused -= count
            self.outdated += count
            plan.done[at] = False
            self._outdated_keys[column] = [cell.key for cell in cells]

    def _reserve_gpus(self, cells: Sequence[Cell], cluster: Cluster) -> None:
        if cluster.has_gpus:
            for cell, uses_jax in self._asked("uses_jax", cells, cluster):
                cell.on_gpu = bool(uses_jax)

    def _follow_batches(self, cells: Sequence[Cell], cluster: Cluster) -> None:
        """Make chunks whole multiples of a method's batch, which it would otherwise pad."""
        plan = self._plan
        if plan.study.chunk or cells[0].method.pooled:
            return
        cells = [cell for cell in cells if not plan.done[cell.point.number, cell.column].all()]
        for cell, batch in self._asked("chunk", cells, cluster):
            cell.batch = batch or 1

    def _asked(
        self, question: str, cells: Sequence[Cell], cluster: Cluster
    ) -> Iterator[tuple[Cell, Any]]:
        """What one method says on the workers, unless its class has no answer of its own."""
        if not cells or not _may_answer(cells[0].method, question):
            return
        calls = (cells[low : low + _POINTS_A_CALL] for low in range(0, len(cells), _POINTS_A_CALL))

        def arguments(some: Sequence[Cell]) -> tuple[Any, ...]:
            points = [self._plan.work(cell.point, range(1)) for cell in some]
            return question, points, some[0].parcel

        def on_gpu(some: Sequence[Cell]) -> bool:
            return any(cell.on_gpu for cell in some)

        for some, answers in run_each(cluster, ask, calls, arguments, on_gpu):
            yield from zip(some, answers or (), strict=False)

    def _finish(self, cell: Cell, samples: range, chunk: Chunk) -> None:
        if self._folder and chunk.outcome.solved.any():
            # Not sooner: a method whose file is only mislaid fails, and loses nothing by it.
            for key in self._outdated_keys.pop(cell.column, ()):
                storage.discard(self._folder, key)
            storage.store(self._folder, cell.key, samples, chunk)
        self._plan.fill(cell, samples, chunk)
        self._computed += len(samples)
        if self._progress:
            self._progress(self.reused + self._computed, self._plan.done.size)


def _may_answer(method: Method | Default, question: str) -> bool:
    if isinstance(method, Default):
        return True
    inherited = getattr(Method, question), getattr(Function, question)
    return getattr(type(method), question) not in inherited
