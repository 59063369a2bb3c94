"""Filling a plan's table: from the folder where that still holds, and else from workers."""

from pathlib import Path

from bitjoule.core.method import Function, Method
from bitjoule.core.solving import Progress
from bitjoule.studies import folder as storage
from bitjoule.studies.chunks import Chunk, batch_sizes, compute, failure
from bitjoule.studies.cluster import Cluster
from bitjoule.studies.dispatch import run_each, run_one
from bitjoule.studies.plan import Cell, Plan, Task
from bitjoule.studies.reuse import Evidence, still_holds


class Filling:
    """Making one reads the folder. `reused` and `outdated` count the values found there."""

    def __init__(self, plan: Plan, folder: Path | None, progress: Progress | None) -> None:
        self._plan, self._folder, self._progress = plan, folder, progress
        self._evidence: dict[int, Evidence] = {}  # by the column of a user's method
        self._outdated_keys: dict[int, list[str]] = {}
        if folder:
            self._resume(folder)
        self.reused = int(plan.done.sum())
        self.outdated = 0
        self._computed = 0

    def _resume(self, folder: Path) -> None:
        for cell in self._plan.cells:
            for samples, chunk in storage.stored(folder, cell.key):
                self._plan.fill(Task(cell, samples), chunk.outcome, stored=True)
                if cell.parcel.is_users:
                    self._evidence.setdefault(cell.column, Evidence()).add(cell, samples, chunk)

    def most_tasks(self) -> int:
        """How many workers could have something to do."""
        unchecked = int(self._plan.done[:, list(self._evidence)].sum())
        return unchecked + sum(1 for _ in self._plan.missing())

    def complete(self, cluster: Cluster) -> None:
        for cells in self._plan.columns():
            self._check_stored(cells, cluster)
            self._follow_batches(cells, cluster)
        arguments = self._plan.arguments
        suspects = []
        for task, chunk in run_each(cluster, compute, list(self._plan.missing()), arguments):
            if chunk:
                self._finish(task, chunk)
            elif task.cell.method.pooled:
                suspects.append(task)
            else:
                suspects += [Task(task.cell, range(i, i + 1)) for i in task.samples]
        # Dask blames a dead worker on every task that it held, so these run again, each alone.
        for task, chunk in run_each(cluster, compute, suspects, arguments, alone=True):
            self._finish(task, chunk or Chunk(failure("Its worker died.", len(task.samples)), {}))

    def _check_stored(self, cells: list[Cell], cluster: Cluster) -> None:
        plan, column = self._plan, cells[0].column
        if column in self._evidence and not still_holds(self._evidence[column], plan, cluster):
            count = int(plan.done[:, column].sum())
            self.reused -= count
            self.outdated += count
            plan.done[:, column] = False
            self._outdated_keys[column] = [cell.key for cell in cells]

    def _follow_batches(self, cells: list[Cell], cluster: Cluster) -> None:
        """Make chunks whole multiples of a method's batch, which it would otherwise pad."""
        plan, method = self._plan, cells[0].method
        has_batches = type(method).chunk not in (Method.chunk, Function.chunk)
        cells = [cell for cell in cells if not plan.done[cell.point, cell.column].all()]
        if plan.study.chunk or method.pooled or not has_batches or not cells:
            return
        sources = [plan.source(Task(cell, range(1))) for cell in cells]
        batches = run_one(cluster, batch_sizes, sources, cells[0].parcel) or []
        for cell, batch in zip(cells, batches, strict=False):
            if batch:
                cell.size = max(1, cell.size // batch) * batch

    def _finish(self, task: Task, chunk: Chunk) -> None:
        if self._folder and chunk.outcome.solved.any():
            # Not sooner: a method whose file is only mislaid fails, and loses nothing by it.
            for key in self._outdated_keys.pop(task.cell.column, ()):
                storage.discard(self._folder, key)
            storage.store(self._folder, task.cell.key, task.samples, chunk)
        self._plan.fill(task, chunk.outcome)
        self._computed += len(task.samples)
        if self._progress:
            self._progress(self.reused + self._computed, self._plan.done.size)
