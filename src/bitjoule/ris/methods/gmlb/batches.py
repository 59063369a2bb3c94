"""Meta learning on a batch of fixed size, in stretches short enough to interrupt."""

import functools
import threading
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bitjoule.core.method import Run, Status
from bitjoule.core.seeds import generator
from bitjoule.fields import Array
from bitjoule.precision import full_precision
from bitjoule.ris.draws import random_phases
from bitjoule.ris.methods.gmlb.forms import channel, single_precision
from bitjoule.ris.methods.gmlb.meta import Recipe, State, begin, epoch
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem

STRETCH = 250
_GPU_BATCH, _GPU_BYTES = 1024, 2**31
_compiling = threading.Lock()


def batch_size(numbers_per_sample: int, users: int) -> int:
    """Fixed for a shape and a device: these methods are chaotic, so even rounding must not vary."""
    if jax.default_backend() == "cpu":
        # Enough to share XLA's cost per operation, and few enough to stay in the cache.
        # Larger batched inverses would go to JAX's thread pool, which that can deadlock.
        return int(np.clip(2**17 // numbers_per_sample, 1, 4)) if users <= 12 else 1
    return int(np.clip(_GPU_BYTES // (32 * numbers_per_sample), 1, _GPU_BATCH))


def _each(function: Any, *batched: Any) -> Any:
    if len(jax.tree.leaves(batched)[0]) > 1:
        return jax.vmap(function)(*batched)
    return jax.tree.map(
        lambda leaf: leaf[None], function(*jax.tree.map(lambda leaf: leaf[0], batched))
    )


@functools.partial(jax.jit, static_argnums=(0, 1))
def _begin(kind: type, recipe: Recipe, links: Links, seeds: Any, phases: Any) -> State:
    return _each(
        lambda links, seed, phases: begin(recipe, links, jax.random.wrap_key_data(seed), phases),
        links,
        seeds,
        phases,
    )


@functools.partial(jax.jit, static_argnums=(0, 1), donate_argnums=3)
def _advance(
    kind: type, recipe: Recipe, links: Links, state: State, patience: Any, first: Any, count: Any
) -> tuple[State, Any, Any]:
    """`count` epochs. Also returns the best rate after each, and the form's answer."""

    def one(links: Links, state: State) -> tuple[State, Any, Any]:
        def step(i: Any, carried: tuple[State, Any]) -> tuple[State, Any]:
            state = epoch(recipe, links, patience, first + i, carried[0])
            return state, carried[1].at[i].set(state.best)

        state, history = jax.lax.fori_loop(0, count, step, (state, jnp.zeros(STRETCH, jnp.float32)))
        return state, history, recipe.form.answer(channel(links, state.kept[1]), state.kept[0])

    return _each(one, links, state)


def learn(
    recipe: Recipe,
    problem: Problem,
    run: Run,
    size: int,
    epochs: int,
    stretch: int,
    patience: int | None,
) -> tuple[Array, Array, Array, Array]:
    """The form's answer, the phases, the status and the history of up to `size` samples."""
    count, kind = len(problem), type(recipe.form)  # tuples of different classes compare equal
    rows = np.minimum(np.arange(size), count - 1)
    seeds = np.array(
        [
            generator(run.seed, "networks", problem.first + i).integers(
                2**32, size=2, dtype=np.uint32
            )
            for i in range(count)
        ]
    )
    start = random_phases(problem, run.seed).astype(np.float32)
    histories, patience = [], patience or epochs + 1
    with full_precision(doubles=True):
        links = jax.device_put(single_precision(problem, size))
        with _compiling:
            state = _begin(kind, recipe, links, seeds[rows], start[rows])
            state, _, answer = _advance(kind, recipe, links, state, patience, 0, 0)
        for first in range(0, epochs, stretch):
            stalled, diverged = np.asarray(state.idle) >= patience, np.asarray(state.diverged)
            if run.stop[0] or (stalled | diverged).all():
                break
            state, history, answer = _advance(
                kind, recipe, links, state, patience, first, min(stretch, epochs - first)
            )
            histories.append(
                np.asarray(history)[:count, : min(stretch, epochs - first) * run.history]
            )
        status = np.where(np.asarray(state.idle) >= patience, Status.CONVERGED, Status.BUDGET)
        status[np.asarray(state.diverged)] = Status.DIVERGED
        history = np.concatenate(histories, 1, dtype=float) if histories else np.zeros((count, 1))
        return (
            np.asarray(answer)[:count],
            np.asarray(state.kept[1], float)[:count],
            status[:count],
            history,
        )
