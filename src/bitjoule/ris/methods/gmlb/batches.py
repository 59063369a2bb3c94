"""Meta learning on a batch of fixed size, in stretches short enough to interrupt."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bitjoule.core.method import Answer, Run, Status
from bitjoule.core.seeds import generator
from bitjoule.general import programs
from bitjoule.general.batching import each_sample, filled_up
from bitjoule.general.tracing import Data, Skeleton, data_of
from bitjoule.precision import full_precision
from bitjoule.ris.draws import random_free
from bitjoule.ris.methods.gmlb.meta import Settings, State, begin, epoch
from bitjoule.ris.methods.learning import single_precision
from bitjoule.ris.problem import Problem

STRETCH = 250
_GPU_BATCH, _GPU_BYTES = 1024, 2**31


def batch_size(numbers_per_sample: int) -> int:
    """Fixed for a shape and a device: these methods are chaotic, so even rounding must not vary."""
    if jax.default_backend() == "cpu":
        # Enough to share XLA's cost per operation, and few enough to stay in the cache.
        return int(np.clip(2**17 // numbers_per_sample, 1, 4))
    return int(np.clip(_GPU_BYTES // (32 * numbers_per_sample), 1, _GPU_BATCH))


def _begin(skeleton: Skeleton, settings: Settings, data: Data, seeds: Any, phases: Any) -> State:
    def one(data: Data, seed: Any, phases: Any) -> State:
        return begin(settings, skeleton.fill(data), jax.random.wrap_key_data(seed), phases)

    return each_sample(one)(data, seeds, phases)


def _advance(
    skeleton: Skeleton,
    settings: Settings,
    data: Data,
    state: State,
    patience: Any,
    first: Any,
    count: Any,
) -> tuple[State, Any, Any]:
    """`count` epochs. Also returns the best value after each, and the form's answer."""

    def one(data: Data, state: State) -> tuple[State, Any, Any]:
        problem = skeleton.fill(data)

        def step(i: Any, carried: tuple[State, Any]) -> tuple[State, Any]:
            state = epoch(settings, problem, patience, first + i, carried[0])
            best = jnp.where(state.best.shortfall > 0, 0, state.best.value)
            return state, carried[1].at[i].set(best)

        state, history = jax.lax.fori_loop(0, count, step, (state, jnp.zeros(STRETCH)))
        return state, history, settings.form.design(problem, *state.kept)[1]

    return each_sample(one)(data, state)


def _build(
    settings: Settings, data: Data, seeds: Any, phases: Any, skeleton: Skeleton
) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """`_begin` and `_advance`, compiled."""
    first_state = programs.compiled(
        functools.partial(_begin, skeleton, settings), data, seeds, phases
    )
    state = first_state(data, seeds, phases)
    advance = functools.partial(_advance, skeleton, settings)
    return first_state, programs.compiled(advance, data, state, 0, 0, 0, donated=(1,))


@full_precision(doubles=True)
def learn(
    settings: Settings,
    problem: Problem,
    run: Run,
    size: int,
    epochs: int,
    stretch: int,
    patience: int | None,
) -> Answer:
    """The form's answer and the phases, for up to `size` samples."""
    count, patience = len(problem), patience or epochs + 1
    numbers = filled_up(problem.first + np.arange(count), size)
    rngs = (generator(run.seed, "networks", number) for number in numbers)
    seeds = np.array([rng.integers(2**32, size=2, dtype=np.uint32) for rng in rngs])
    start = filled_up(random_free(problem, run.seed).astype(np.float32), size)
    seen = problem if problem.demands() else single_precision(problem)  # others depend on units
    data = jax.device_put(data_of(seen, size))
    build = functools.partial(_build, settings, data, seeds, start)
    first_state, advance = programs.shared(seen, run, (settings, size), build)
    state, _, answer = advance(data, first_state(data, seeds, start), patience, 0, 0)
    histories = [np.zeros((count, 0))]
    for first in range(0, epochs, stretch):
        stalled, diverged = np.asarray(state.idle) >= patience, np.asarray(state.diverged)
        if run.stop[0] or (stalled | diverged).all():
            break
        steps = min(stretch, epochs - first)
        state, history, answer = advance(data, state, patience, first, steps)
        if run.history:
            histories.append(np.asarray(history)[:count, :steps])
    status = np.where(np.asarray(state.idle) >= patience, Status.CONVERGED, Status.BUDGET)
    status[np.asarray(state.diverged)] = Status.DIVERGED
    variables = np.asarray(answer)[:count], np.asarray(state.kept[1], float)[:count]
    history = np.concatenate(histories, 1)
    return Answer(variables, status[:count], history=history if history.size else None)
