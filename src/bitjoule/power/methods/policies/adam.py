"""The learners that use Adam. Importing this loads JAX."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from bitjoule import neural
from bitjoule.core.parts import Objective
from bitjoule.core.seeds import generator
from bitjoule.fields import Array
from bitjoule.power.design import LinksDesign
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds import ANN, DirectANN, DirectQNN
from bitjoule.power.methods.policies.learner import Data
from bitjoule.power.methods.policies.policy import PUBLISHED_ACTIVATIONS
from bitjoule.power.model import Links
from bitjoule.precision import full_precision
from bitjoule.quantum import Network, layers

_STRETCH = 100  # steps in one call, so that Ctrl-C gets through


def _label_error(floor: float, parameters: Any, data: Data, order: Any) -> Any:
    """The published loss. Renumbering the users in each batch teaches that their order is free."""
    outputs = neural.forward(
        jnp, parameters, encoding.permuted(jnp, data.inputs, order), PUBLISHED_ACTIVATIONS
    )
    labels = jnp.log10(jnp.maximum(jnp.asarray(data.shares), 10**floor))[:, order]
    return ((outputs - labels) ** 2).mean()


def _lost_value(
    goal: Objective, shares_of: Callable[..., Any], parameters: Any, data: Data, order: Any
) -> Any:
    shares = shares_of(parameters, data.inputs, len(order))
    return -goal.value(LinksDesign(jnp, data.links, shares)).mean()


def _classical_shares(parameters: Any, inputs: Any, users: int) -> Any:
    return neural.sigmoid(jnp, neural.forward(jnp, parameters, inputs))


def _quantum_shares(parameters: Any, inputs: Any, users: int) -> Any:
    isometries = [_isometries(jnp, each) for each in parameters]
    return encoding.read_pairs(jnp, layers.probabilities(jnp, isometries, inputs), users)


def _isometries(xp: Any, parts: Any) -> Any:
    """W = Z·chol(Z†Z)^−†, an isometry for any Z, so that Adam needs no constraint."""
    solve = (
        np.linalg.solve
        if xp is np
        else functools.partial(jax.scipy.linalg.solve_triangular, lower=True)
    )
    # One at a time: on few cores, JAX's batched LAPACK calls can deadlock its thread pool.
    rows = [(real + 1j * imag).T for real, imag in zip(*parts, strict=True)]
    return xp.stack([solve(xp.linalg.cholesky(z @ z.conj().T), z).T for z in rows])


class AdamLearner:
    @full_precision()
    def __init__(
        self,
        kind: ANN | DirectANN | DirectQNN,
        widths: tuple[int, ...],
        data: Data,
        seed: int,
        goal: Objective,
        steps: int,
        encode: Callable[[Links], Array],
    ) -> None:
        self._rng = generator(seed, "layers")
        self._quantum = isinstance(kind, DirectQNN)
        self._users = data.links.own.shape[1]
        if self._quantum:
            start = [
                each * math.sqrt(each.shape[1]) for each in Network.random(widths, seed).isometries
            ]
            parameters: Any = [np.stack([each.real, each.imag]) for each in start]
        else:
            parameters = neural.initial_layers(
                widths, lambda shape: self._rng.uniform(-1, 1, shape)
            )
        if isinstance(kind, ANN):
            self.cost_name = "Mean squared error of log power"
            loss = functools.partial(_label_error, kind.floor)
        else:
            self.cost_name = "Loss: −value / selfish value"
            loss = functools.partial(
                _lost_value, goal, _quantum_shares if self._quantum else _classical_shares
            )
        self._goal = goal
        schedule = optax.warmup_cosine_decay_schedule(0, kind.rate, steps // 25 + 1, steps + 2)
        optimiser = optax.chain(
            optax.zero_nans(), optax.clip_by_global_norm(1), optax.adam(schedule)
        )
        self._parameters, self._data, self._encode = _single(parameters), data, encode
        self._jitter = 0.0 if isinstance(kind, ANN) else kind.jitter
        self._adam, self._loss = optimiser.init(self._parameters), jax.jit(loss)
        self._run = jax.jit(functools.partial(_run, loss, optimiser))

    def _scaled(self, data: Data) -> Data:
        """In single precision, with weights that make the selfish policy's mean value 1."""
        links, selfish = data.links, np.ones_like(data.links.own)
        value = self._goal.value(LinksDesign(np, links, selfish))
        weights = links.weights / (value.mean() + 1e-300)
        return _single(data._replace(links=links._replace(weights=weights, p_max=None)))

    def _shaken(self, gains: Array, spread: float) -> Array:
        return gains * np.exp(spread * self._rng.standard_normal(gains.shape, np.float32))

    def _varied(self, chosen: Array) -> Data:
        """These samples. Without labels to spoil, their gains are shaken: new channels for free."""
        data = jax.tree.map(lambda part: part[chosen], self._data)
        if not self._jitter:
            return data
        own = self._shaken(data.links.own, self._jitter / 4)
        cross = self._shaken(data.links.cross, self._jitter)
        links = data.links._replace(own=own, cross=cross)
        return Data(self._encode(links), links, None)

    @full_precision()
    def learn(self, batches: Array) -> Array:
        costs = []
        for first in range(0, len(batches), _STRETCH):
            part = batches[first : first + _STRETCH]
            orders = self._rng.permuted(np.tile(np.arange(self._users), (_STRETCH, 1)), axis=1)
            data = self._scaled(self._varied(np.resize(part, _STRETCH * part.shape[1])))
            self._parameters, self._adam, each = self._run(
                self._parameters, self._adam, data, orders, len(part)
            )
            costs.append(np.asarray(each, float)[: len(part)])
        return np.concatenate(costs)

    @full_precision()
    def cost(self, data: Data) -> float:
        return float(self._loss(self._parameters, self._scaled(data), np.arange(self._users)))

    def network(self) -> Any:
        parameters = jax.tree.map(lambda leaf: np.asarray(leaf, float), self._parameters)
        return (
            Network.from_isometries([_isometries(np, each) for each in parameters])
            if self._quantum
            else parameters
        )


def _single(tree: Any) -> Any:
    return jax.device_put(jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), tree))


def _run(
    loss: Callable[..., Any],
    optimiser: Any,
    parameters: Any,
    adam: Any,
    data: Data,
    orders: Any,
    count: Any,
) -> tuple[Any, Any, Any]:
    def step(i: Any, carried: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        parameters, adam, costs = carried
        cost, gradient = jax.value_and_grad(loss)(
            parameters,
            jax.tree.map(lambda part: part.reshape(_STRETCH, -1, *part.shape[1:])[i], data),
            orders[i],
        )
        updates, adam = optimiser.update(gradient, adam)
        return optax.apply_updates(parameters, updates), adam, costs.at[i].set(cost)

    return jax.lax.fori_loop(0, count, step, (parameters, adam, jnp.zeros(_STRETCH, jnp.float32)))
