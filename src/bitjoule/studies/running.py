"""Running a study."""

import contextlib
import importlib
import itertools
import os
import queue
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from bitjoule._version import source_digest
from bitjoule.core.solving import Progress
from bitjoule.core.threads import core_count
from bitjoule.fields import whole_number
from bitjoule.studies import cluster as clusters
from bitjoule.studies.chunks import Outcome, compute, failure
from bitjoule.studies.folder import claimed, store
from bitjoule.studies.plan import Plan, Task
from bitjoule.studies.study import read_study

if TYPE_CHECKING:
    import xarray


def sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    output: str | os.PathLike[str] | None = None,
    *,
    scheduler: Any = None,
    workers: int | None = None,
    figures: bool = True,
    progress: Progress | None = None,
) -> "xarray.Dataset":
    """Run methods over a grid of parameters, on the same channels.

    Returns `value`, `seconds`, `status` and `error`, over the axes, `method` and `sample`. Pick a
    method with `.sel({"method": "dual"})`: xarray keeps the keyword `method=` for itself.

    Args:
        study: A TOML file, or the same as a dict, in which methods may be objects and functions.
        output: A folder for the results, the figures and every finished chunk. Running again
            computes only what is missing. Without it nothing is stored.
        scheduler: The address of a Dask scheduler, or a cluster object. By default a cluster of
            `workers` processes, one for each core, runs on this machine.
    """
    plan = Plan(read_study(study))
    workers = core_count() if workers is None else whole_number("workers", workers, 1, 1024)
    with claimed(output, "sweep") if output is not None else contextlib.nullcontext() as folder:
        if folder:
            plan.resume(folder)
        tasks, done = list(plan.missing()), int(plan.done.sum())

        def finish(task: Task, outcome: Outcome, keep: bool) -> None:
            nonlocal done
            if folder and keep:
                store(folder, task.cell.key, task.samples, outcome)
            plan.fill(task, outcome)
            done += len(task.samples)
            if progress:
                progress(done, plan.done.size)

        if tasks:
            with (
                clusters.local(min(workers, len(tasks)))
                if scheduler is None
                else clusters.existing(scheduler) as cluster
            ):
                _run(plan, tasks, cluster, finish)
        from bitjoule.studies import results

        dataset = results.as_dataset(plan)
        if folder:
            results.write(dataset, folder, figures)
    return dataset


def _run(
    plan: Plan,
    tasks: list[Task],
    cluster: clusters.Cluster,
    finish: Callable[[Task, Outcome, bool], None],
) -> None:
    suspects = []
    for task, outcome in _outcomes(plan, iter(tasks), cluster, alone=False):
        if outcome:
            finish(task, outcome, True)
        else:
            suspects += (
                [task]
                if task.cell.pooled
                else [Task(task.cell, range(i, i + 1)) for i in task.samples]
            )
    # Dask blames a dead worker on every task that it held, so these run again, each alone.
    for task, outcome in _outcomes(plan, iter(suspects), cluster, alone=True):
        finish(task, outcome or failure("Its worker died.", len(task.samples)), outcome is not None)


def _outcomes(
    plan: Plan, tasks: Iterator[Task], cluster: clusters.Cluster, alone: bool
) -> Iterator[tuple[Task, Outcome | None]]:
    """Each task with its outcome, or None if it killed its workers. A few run at once."""
    from distributed import KilledWorker

    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, Task] = {}
    room, progressed = 1 if alone else 2 * core_count(), False
    for turn in itertools.count(1):
        if turn % 16 == 0 and not alone:
            room = max(room, 2 * sum(cluster.client.nthreads().values()))
        for task in itertools.islice(tasks, max(0, room - len(running))):
            future = cluster.client.submit(
                compute,
                plan.source(task),
                task.cell.packed,
                plan.study.seed,
                source_digest(),
                pure=False,
            )
            future.add_done_callback(finished.put)
            running[future] = task
        if not running:
            return
        if turn == 1:  # slow to import, and the workers are still starting
            importlib.import_module("bitjoule.studies.results")
        cluster.tend(progressed)
        try:
            future, progressed = finished.get(timeout=0.2), True
        except queue.Empty:
            progressed = False
            continue
        cluster.tend(True)
        try:
            outcome = future.result(timeout=3)
        except TimeoutError:  # its worker died before handing it over, so it is being redone
            finished.put(future)
            continue
        except KilledWorker:
            outcome = None
        yield running.pop(future), outcome


def load_sweep(path: str | os.PathLike[str]) -> "xarray.Dataset":
    """Open the results in a sweep's folder."""
    from bitjoule.studies import results

    return results.read(path)
