"""L-BFGS ascent from many starts side by side, each taking one evaluation a step.

A line search would make every start wait for the slowest. Here a start that overshoots learns
from the failed trial, and tries again within a smaller radius while the others move on.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp

from bitjoule.core.design import Tensor

_MEMORY = 8
_HORIZON = 150  # a start is given up if this many steps at its pace would not reach the leader


class _State(NamedTuple):
    """Vectors are in units in which the guessed curvature is 1."""

    step: Tensor
    point: Tensor
    value: Tensor
    gradient: Tensor
    trial: Tensor
    moves: Tensor  # (memory, starts, n), scaled with `changes` so that move · change = 1
    changes: Tensor
    stretch: Tensor  # the latest inverse curvature
    radius: Tensor
    pace: Tensor  # the recent gain of a step
    quiet: Tensor  # steps in a row that gained next to nothing
    converged: Tensor


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1, keepdims=True)


def _direction(state: _State) -> Tensor:
    """The two-loop recursion."""
    slots = [(state.step - age) % _MEMORY for age in range(_MEMORY)]
    direction, weights = state.gradient, []
    for slot in slots:
        weights.append(_dot(state.moves[slot], direction))
        direction -= weights[-1] * state.changes[slot]
    direction *= state.stretch
    for slot, weight in zip(slots[::-1], weights[::-1], strict=True):
        direction += (weight - _dot(state.changes[slot], direction)) * state.moves[slot]
    return direction


def _learn(state: _State, value: Tensor, gradient: Tensor, tol: Tensor) -> _State:
    """Remember the trial's curvature, and move there if it is better."""
    move, change = state.trial - state.point, state.gradient - gradient
    slope, bend, length = _dot(move, state.gradient), _dot(move, change), _dot(move, move) ** 0.5
    first = state.step == 0
    sound = jnp.isfinite(value + _dot(gradient, gradient))
    gain = jnp.where(first, 0, value - state.value)
    better = sound & ~state.converged & (gain >= 1e-4 * slope)
    curved = sound & (bend > 1e-3 * slope) & (slope > 0) & (better | (bend < 100 * slope))
    size = jnp.where(curved, bend, 1) ** -0.5
    stretch = jnp.where(
        curved, bend / _dot(change, change), state.stretch * jnp.where(better, 3, 1)
    )
    slot = state.step % _MEMORY
    return state._replace(
        point=jnp.where(better, state.trial, state.point),
        value=jnp.where(better, value, state.value),
        gradient=jnp.where(better, gradient, state.gradient),
        moves=state.moves.at[slot].set(jnp.where(curved, move * size, 0)),
        changes=state.changes.at[slot].set(jnp.where(curved, change * size, 0)),
        stretch=jnp.where(first, (_dot(gradient, gradient) + 1e-200) ** -0.5 * 0.1, stretch),
        radius=jnp.where(better, jnp.maximum(state.radius, 3 * length), 0.3 * length),
        pace=0.9 * state.pace + 0.1 * jnp.where(better, gain, 0),
        quiet=jnp.where(better, jnp.where(curved & (gain < tol), state.quiet + 1, 0), state.quiet),
    )


def ascend(
    objective: Callable[[Tensor], Tensor],
    start: Tensor,
    strides: Tensor,
    steps: Tensor,
    tol: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """Each row of `start` uphill. Returns the points, their values, and which ones converged."""
    units = jnp.sqrt(strides)

    def advance(state: _State) -> _State:
        value, pull_back = jax.vjp(lambda moved: objective(start + units * moved), state.trial)
        (gradient,) = pull_back(jnp.ones_like(value))
        state = _learn(state, value[:, None], gradient, tol)
        direction = _direction(state)
        move = direction * jnp.minimum(
            1, state.radius / (_dot(direction, direction) ** 0.5 + 1e-200)
        )
        level = ~(_dot(move, state.gradient) > 1e-3 * tol)
        return state._replace(
            step=state.step + 1,
            trial=state.point + move,
            converged=state.converged | level | (state.quiet >= 5),
        )

    def worthwhile(state: _State) -> Tensor:
        hopeful = state.value + _HORIZON * state.pace >= state.value.max()
        return (state.step < steps) & (~state.converged & (hopeful | (state.step < 20))).any()

    here, column = jnp.zeros_like(start), jnp.zeros((len(start), 1))
    memory = jnp.zeros((_MEMORY, *start.shape))
    state = _State(
        step=jnp.zeros((), int),
        point=here,
        value=column - jnp.inf,
        gradient=here,
        trial=here,
        moves=memory,
        changes=memory,
        stretch=column,
        radius=column + 0.5,
        pace=column,
        quiet=column.astype(int),
        converged=column.astype(bool),
    )
    state = jax.lax.while_loop(worthwhile, advance, state)
    return start + units * state.point, state.value[:, 0], state.converged[:, 0]
