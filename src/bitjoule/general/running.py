"""Running the searches of a chunk of samples on one compiled program."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from bitjoule.core.method import Answer, Run
from bitjoule.core.problem import BaseProblem
from bitjoule.core.seeds import generator
from bitjoule.general import programs
from bitjoule.general.batching import each_sample
from bitjoule.general.coordinates import Coordinates
from bitjoule.general.lagrangian import Outcome, count_multipliers, one_round
from bitjoule.general.search import WIDTH, Found, Search
from bitjoule.general.tracing import Data, Skeleton, data_of
from bitjoule.precision import full_precision

_GPU_SAMPLES, _GPU_BYTES = 64, 2**30


def batch_size(problem: BaseProblem) -> int:
    """Fixed for a shape and a device, so that no sample's rounding depends on the others."""
    if jax.default_backend() == "cpu":
        return 1
    return int(np.clip(_GPU_BYTES // (512 * WIDTH * problem.entries), 1, _GPU_SAMPLES))


class _Program(NamedTuple):
    run: Callable[..., Outcome]
    multipliers: tuple[int, int]


def _build(
    problem: BaseProblem, coordinates: Coordinates, data: Data, size: int, skeleton: Skeleton
) -> _Program:
    counts = count_multipliers(skeleton, coordinates, jax.tree.map(lambda a: a[0], data))
    search = Search(problem[0], coordinates, generator(0, "general"), counts)
    request = next(search.run(1, 1, 1, None))
    function = each_sample(functools.partial(one_round, skeleton, coordinates))
    return _Program(programs.compiled(function, data, *_stack([request] * size)), counts)


def _stack(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.array(leaves), *trees)


@full_precision(doubles=True)
def solve_chunk(
    problem: BaseProblem, run: Run, coordinates: Coordinates, starts: int, steps: int, tol: float
) -> Answer:
    """Any number of samples, in batches of the size that the program is compiled for."""
    size = batch_size(problem)
    found: list[Found] = []
    for low in range(0, len(problem), size):
        batch = slice(low, low + size)
        start = run.start and tuple(array[batch] for array in run.start)
        found += _solve_batch(
            problem[batch], run._replace(start=start), coordinates, starts, steps, tol
        )
        if run.stop[0]:
            return Answer(())
    return _answer(found)


def _solve_batch(
    problem: BaseProblem, run: Run, coordinates: Coordinates, starts: int, steps: int, tol: float
) -> list[Found]:
    size = batch_size(problem)
    data = jax.device_put(data_of(problem, size))
    build = functools.partial(_build, problem, coordinates, data, size)
    program = programs.shared(problem, run, (coordinates, size), build)
    searches = {}
    for i in range(len(problem)):
        one, rng = problem[i], generator(run.seed, "general", problem.first + i)
        given = run.start and coordinates.locate(one, *(each[i : i + 1] for each in run.start))
        searches[i] = Search(one, coordinates, rng, program.multipliers).run(
            starts, steps, tol, given or None
        )
    requests = [next(search) for search in searches.values()]
    requests += [requests[-1]._replace(steps=np.array(0, np.int64))] * (size - len(problem))
    found: dict[int, Found] = {}
    while searches:
        if run.stop[0]:
            return []
        outcomes = jax.tree.map(np.asarray, program.run(data, *_stack(requests)))
        for i, search in list(searches.items()):
            try:
                requests[i] = search.send(jax.tree.map(lambda leaf, i=i: leaf[i], outcomes))
            except StopIteration as end:
                found[i], requests[i] = end.value, requests[i]._replace(steps=np.array(0, np.int64))
                del searches[i]
    return [found[i] for i in range(len(problem))]


def _answer(found: list[Found]) -> Answer:
    history = np.zeros((len(found), max(len(each.history) for each in found)))
    for row, each in zip(history, found, strict=True):
        row[: len(each.history)] = each.history
    variables = _stack([each.variables for each in found])
    return Answer(variables, np.array([each.status for each in found]), history=history)
