"""Whether the stored values that rest on users' code are still those that it gives.

The code is in the chunks' keys. What it reads as it runs can only be checked on the workers.
"""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bitjoule.core.attempts import takes_one_sample
from bitjoule.core.method import Method
from bitjoule.core.user_code import is_users
from bitjoule.fields import Array
from bitjoule.studies import inputs
from bitjoule.studies.chunks import compute
from bitjoule.studies.cluster import Cluster
from bitjoule.studies.dispatch import run_each, run_one
from bitjoule.studies.outcomes import Chunk, Outcome
from bitjoule.studies.plan import Cell, Plan, Task

_ROUNDING = 1e-9  # processors differ in the last digits


class Probe(NamedTuple):
    task: Task
    values: Array  # as stored


@dataclass
class Evidence:
    """What the stored chunks of one method rest on."""

    files: set[tuple[str, str]] = dataclasses.field(default_factory=set)  # paths with digests
    probes: dict[int, Probe] = dataclasses.field(default_factory=dict)  # one for each point

    def add(self, cell: Cell, samples: range, chunk: Chunk) -> None:
        self.files.update(chunk.files)
        if cell.point.number in self.probes:
            return
        part = slice(None)  # a method that takes batches gets the very same one again
        if _alike_alone(cell):
            solved = np.flatnonzero(chunk.outcome.solved)
            chosen = int(solved[cell.point.number % len(solved)])
            part = slice(chosen, chosen + 1)
        values = _values(chunk.outcome[part])
        self.probes[cell.point.number] = Probe(Task((cell,), samples[part]), values)


def _alike_alone(cell: Cell) -> bool:
    """Whether a sample is sure to get the same answer outside its chunk."""
    if isinstance(cell.method, Method) and is_users(cell.method):
        return takes_one_sample(cell.method)
    return not cell.method.pooled


def _values(outcome: Outcome) -> Array:
    """(S, numbers): the value, and the sum over users of each other number but the time."""
    names = sorted(outcome.numbers.keys() - {"value", "seconds", "gap"})
    others = (np.nansum(np.column_stack([outcome.numbers[name]]), 1) for name in names)
    return np.where(outcome.solved[:, None], np.column_stack([outcome.value, *others]), np.nan)


def still_holds(evidence: Evidence, plan: Plan, cluster: Cluster) -> bool:
    if evidence.files:
        paths = {path for path, _ in evidence.files}
        digests = run_one(cluster, inputs.digests, paths)
        if digests is None or evidence.files != set(digests.items()):
            return False

    def recomputed(probes: list[Probe]) -> list[tuple[Probe, Array]]:
        results = run_each(
            cluster,
            compute,
            probes,
            lambda probe: plan.arguments(probe.task),
            lambda probe: probe.task.on_gpu(),
        )
        return [
            (probe, _values(chunks[0].outcome) if chunks else np.full_like(probe.values, np.nan))
            for probe, chunks in results
        ]

    differing = [
        Probe(probe.task, values)
        for probe, values in recomputed(list(evidence.probes.values()))
        if not _repeats(probe.values, values)
    ]
    # A method that draws unseeded numbers never repeats itself, so that says nothing against it.
    return not differing or any(
        np.isfinite(values).all() and not _repeats(probe.values, values)
        for probe, values in recomputed(differing)
    )


def _repeats(earlier: Array, later: Array) -> bool:
    solved = np.isfinite(earlier)
    return later.shape == earlier.shape and np.allclose(
        later[solved], earlier[solved], rtol=_ROUNDING, atol=0
    )
