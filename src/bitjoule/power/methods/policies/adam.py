"""The learner that uses Adam. Importing this loads JAX."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from bitjoule.core.seeds import generator
from bitjoule.core.threads import aside
from bitjoule.fields import Array
from bitjoule.power.design import LinksDesign
from bitjoule.power.methods.policies.learner import Data, Lesson
from bitjoule.precision import full_precision

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.kinds.descent import Descent

_STRETCH_GAINS = 2**22  # in all the batches of one call
_PROBE = 256  # samples on which a setback shows


class AdamLearner:
    @full_precision()
    def __init__(self, kind: "Descent", lesson: Lesson) -> None:
        self._kind, self._lesson = kind, lesson
        count, self._users = lesson.data.links.own.shape
        batch_gains = min(kind.batch, count) * self._users**2
        self.stretch = min(lesson.stretch, max(1, _STRETCH_GAINS // batch_gains))
        self.cost_name = kind.cost_name
        self._rng = generator(lesson.seed, "layers")
        self._parameters = _single(kind.initial(lesson, self._rng))
        steps = lesson.steps
        schedule = optax.warmup_cosine_decay_schedule(0, kind.rate, steps // 25 + 1, steps + 2)
        optimiser = optax.chain(
            optax.zero_nans(),
            optax.clip_by_global_norm(kind.largest_gradient),
            optax.adam(schedule),
        )
        loss = functools.partial(kind.loss, jnp, lesson.goal)
        self._adam = optimiser.init(self._parameters)
        self._loss = _compiled(loss)
        self._run = _compiled(functools.partial(_run, loss, optimiser))
        self._damping = 1.0  # of the rate
        self._least_cost = math.inf if kind.setback is None else self._probed_cost()

    def _selfish_value(self, data: Data) -> float:
        design = LinksDesign(np, data.links, np.ones_like(data.links.own))
        return float(self._lesson.goal.value(design).mean()) or 1.0

    def _scaled(self, data: Data) -> tuple[Data, Any]:
        """In single precision, with weights that suit it, and the selfish policy's mean value."""
        weights = data.links.weights / self._selfish_value(data)
        data = data._replace(links=data.links._replace(weights=weights, p_max=None))
        return _single((data, self._selfish_value(data)))

    @full_precision()
    def learn(self, batches: Array) -> Array:
        orders = self._rng.permuted(np.tile(np.arange(self._users), (self.stretch, 1)), axis=1)
        chosen = np.resize(batches, self.stretch * batches.shape[1])  # one shape compiles once
        data = jax.tree.map(lambda part: part[chosen], self._lesson.data)
        data, selfish_value = self._scaled(self._kind.varied(data, self._lesson, self._rng))
        before = self._parameters, self._adam
        self._parameters, self._adam, costs = self._run(
            *before, data, selfish_value, orders, len(batches), self._damping
        )
        if self._collapsed():
            self._parameters, self._adam = before
            self._damping /= 2
        return np.asarray(costs, float)[: len(batches)]

    def _probed_cost(self) -> float:
        return self.cost(jax.tree.map(lambda part: part[:_PROBE], self._lesson.data))

    def _collapsed(self) -> bool:
        if self._kind.setback is None:
            return False
        cost = self._probed_cost()
        self._least_cost = min(self._least_cost, cost)
        return not cost <= self._least_cost + self._kind.setback * abs(self._least_cost)

    @full_precision()
    def cost(self, data: Data) -> float:
        data, selfish_value = self._scaled(data)
        data = data._replace(selfish_value=selfish_value)
        return float(self._loss(self._parameters, data, np.arange(self._users)))

    def network(self) -> Any:
        parameters = jax.tree.map(lambda leaf: np.asarray(leaf, float), self._parameters)
        return self._kind.network(parameters)


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jax.jit`, run on a thread of its own, where Ctrl-C is safe."""
    jitted = jax.jit(function)

    @full_precision()
    def run(*arguments: Any) -> Any:
        return jax.block_until_ready(jitted(*arguments))

    return functools.partial(aside, run)


def _single(tree: Any) -> Any:
    return jax.device_put(jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), tree))


def _run(
    loss: Callable[..., Any],
    optimiser: Any,
    parameters: Any,
    adam: Any,
    data: Data,
    selfish_value: Any,
    orders: Any,
    count: Any,
    damping: Any,
) -> tuple[Any, Any, Any]:
    """The first `count` steps of a stretch."""
    stretch = len(orders)

    def step(i: Any, carried: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        parameters, adam, costs = carried
        batch = jax.tree.map(lambda part: part.reshape(stretch, -1, *part.shape[1:])[i], data)
        batch = batch._replace(selfish_value=selfish_value)
        cost, gradient = jax.value_and_grad(loss)(parameters, batch, orders[i])
        updates, adam = optimiser.update(gradient, adam)
        updates = jax.tree.map(lambda update: damping * update, updates)
        return optax.apply_updates(parameters, updates), adam, costs.at[i].set(cost)

    return jax.lax.fori_loop(0, count, step, (parameters, adam, jnp.zeros(stretch, jnp.float32)))
