"""Whether the stored values of a user's method are still those that it gives.

Its code is in the chunks' keys. What it reads as it runs can only be checked on the workers.
"""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bitjoule.core.attempts import takes_one_sample
from bitjoule.fields import Array
from bitjoule.studies import inputs
from bitjoule.studies.chunks import Chunk, compute
from bitjoule.studies.cluster import Cluster
from bitjoule.studies.dispatch import run_each, run_one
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
        self.files.update(chunk.files.items())
        if cell.point in self.probes:
            return
        part = slice(None)  # a method that takes batches gets the very same one again
        if takes_one_sample(cell.method):
            solved = np.flatnonzero(chunk.outcome.solved)
            chosen = int(solved[cell.point % len(solved)])
            part = slice(chosen, chosen + 1)
        self.probes[cell.point] = Probe(Task(cell, samples[part]), chunk.outcome.value[part])


def still_holds(evidence: Evidence, plan: Plan, cluster: Cluster) -> bool:
    if evidence.files:
        paths = {path for path, _ in evidence.files}
        digests = run_one(cluster, inputs.digests, paths)
        if digests is None or evidence.files != set(digests.items()):
            return False

    def recomputed(probes: list[Probe]) -> list[tuple[Probe, Array]]:
        chunks = run_each(cluster, compute, probes, lambda probe: plan.arguments(probe.task))
        return [
            (probe, chunk.outcome.value if chunk else np.full(len(probe.values), np.nan))
            for probe, chunk in chunks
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
    return np.allclose(later[solved], earlier[solved], rtol=_ROUNDING, atol=0)
