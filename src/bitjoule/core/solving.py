"""Running any method on any problem: in chunks, on every core, checked and scored alike."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bitjoule.core import histories
from bitjoule.core.metering import Cost, Meter, Stopwatch
from bitjoule.core.method import Answer, Method, Run, Status
from bitjoule.core.problem import CHUNK_ENTRIES, BaseProblem, Scores, describe_breach
from bitjoule.core.result import Origin
from bitjoule.core.threads import core_count, spread
from bitjoule.core.user_code import is_users
from bitjoule.errors import InputError
from bitjoule.fields import Array, whole_number

Progress = Callable[[int, int], None]

_CHUNK_SECONDS = 0.02
_QUICK_SECONDS = 0.01  # work this short is not worth a thread
_SURELY_FITS = 2**23  # entries
_WORKING_COPIES = 6
_warm: set[type] = set()  # methods that have run before, so will not stall in a compiler


def solve(
    problem: BaseProblem,
    method: Method,
    *,
    seed: int = 0,
    start: Any = None,
    history: bool = False,
    threads: int | None = None,
    meter: Meter | None = None,
    progress: Progress | None = None,
) -> Any:
    problem = method.accept(problem)
    _check_memory(problem)
    if start is not None:
        if not method.warm_starts:
            raise InputError(
                f"Method {method.name!r} does not handle start. "
                "Use the default method, or leave start out."
            )
        start = problem.read_answer(start, "start")
    run = Run(whole_number("seed", seed, 0), np.zeros(1, np.int64), bool(history), start)
    threads = None if threads is None else whole_number("threads", threads, 1, 4096)
    costs: dict[str, Cost] = {}
    if meter is None:
        stopwatch = Stopwatch()
        arrays = _solve_chunks(problem, method.train(problem, run), run, threads, progress)
        costs["solving"] = stopwatch.cost()
    else:
        with meter.measure(costs, "compilation"):
            spread(method.compile, [problem], lambda *_: None, 1, run.stop)
        with meter.measure(costs, "training"):
            trained = method.train(problem, run)
        with meter.measure(costs, "solving"):
            arrays = _solve_chunks(problem, trained, run, threads, progress)
    fields: dict[str, Any] = (
        arrays if problem.samples else {key: each[0] for key, each in arrays.items()}
    )
    origin = Origin(problem, method)
    return problem.RESULT(
        **fields,
        method=method.name,
        seed=run.seed,
        costs=costs,
        origin=origin,
        source=problem.source,
    )


def _check_memory(problem: BaseProblem) -> None:
    if len(problem) * problem.entries < _SURELY_FITS:
        return
    import psutil

    needed, free = len(problem) * problem.answer_bytes, psutil.virtual_memory().available
    if needed + _WORKING_COPIES * problem.answer_bytes > free:
        raise InputError(
            f"The answers would take {needed / 1e9:,.1f} GB, and only {free / 1e9:,.1f} GB of "
            "memory is free. Solve fewer samples at a time, as in problem[:100], or smaller ones."
        )


def _solve_chunks(
    problem: BaseProblem, method: Method, run: Run, threads: int | None, progress: Progress | None
) -> Scores:
    count, seconds = len(problem), method.seconds(problem)
    size = method.chunk(problem)
    brief = _CHUNK_SECONDS if threads == 1 else _QUICK_SECONDS
    quick = size is None and count * seconds < brief and type(method) in _warm
    if quick and count * problem.entries <= CHUNK_ENTRIES:
        return _solve_chunk(problem, method, run, count)
    threads = threads or core_count()
    if size is None:
        largest = min(_CHUNK_SECONDS / seconds, CHUNK_ENTRIES / problem.entries)
        pieces = min(2 * threads, math.ceil(count * seconds / brief))
        size = math.ceil(min(largest, count / pieces))
        size = min(size, histories.CHUNK_SAMPLES) if run.history else size
    parts = [slice(low, min(low + size, count)) for low in range(0, count, size)]
    arrays: Scores = {}
    steps: list[tuple[slice, Array]] = []
    done = 0

    def work(part: slice) -> Scores:
        start = run.start and tuple(array[part] for array in run.start)
        return _solve_chunk(problem[part], method, run._replace(start=start), count)

    def collect(part: slice, scores: Scores) -> None:
        nonlocal done
        if run.history:
            steps.append((part, scores.pop("history")))
        for name, array in scores.items():
            if name not in arrays:
                arrays[name] = np.zeros((count, *array.shape[1:]), array.dtype)
            arrays[name][part] = array
        done += part.stop - part.start
        if progress:
            progress(done, count)

    if method.threaded:
        spread(work, parts, collect, threads, run.stop)
        _warm.add(type(method))
    else:
        for part in parts:
            collect(part, work(part))
    if run.history:
        arrays["history"] = histories.joined(steps, count)
    return arrays


def _solve_chunk(problem: BaseProblem, method: Method, run: Run, samples: int) -> Scores:
    answer: Answer = method(problem, run)
    if run.stop[0]:
        return {}
    # A user's method may have changed, in place, the answer of one of ours.
    design = problem.design(*answer.variables) if is_users(method) else answer.design_for(problem)
    for words, mask in problem.breaches(design):
        if np.count_nonzero(mask):
            raise InputError(
                f"The answer of {method.name!r} is infeasible: "
                f"{describe_breach(words, mask, problem.first)}. Make it keep that constraint."
            )
    scores = problem.scores(design)
    scores |= problem.shown(design)
    scores["status"] = np.empty(len(problem), np.int8)
    scores["status"][:] = answer.status
    less_is_better = problem.goal.less_is_better
    for _, missed in problem.shortfalls(design):
        scores["status"][missed] = Status.INFEASIBLE
    if answer.bound is not None:
        scores |= problem.RESULT.proof(answer, scores, less_is_better)
    if run.history:
        history = scores["value"][:, None] if answer.history is None else answer.history
        scores["history"] = histories.trimmed(history, scores["value"], less_is_better, samples)
    return scores
