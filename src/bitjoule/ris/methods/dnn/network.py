"""The network of the `dnn` baseline: channels in, precoder and phases out."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from bitjoule import neural
from bitjoule.fields import Array
from bitjoule.general.batching import filled_up
from bitjoule.ris import model
from bitjoule.ris.methods.learning import as_complex, single_precision, unit
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem
from bitjoule.shapes import off_diagonal


def inputs(problem: Problem, count: int) -> Links:
    """The links of `count` samples in single precision."""
    kinds = np.complex64, np.complex64, np.complex64, np.float32
    parts = zip(single_precision(problem).links(), kinds, strict=True)
    return Links(*(filled_up(part, count).astype(kind) for part, kind in parts))


def input_scales(links: Links) -> Array:
    """The root mean square of each part over the training samples."""
    return np.array(
        [
            np.sqrt(np.sum(np.abs(part) ** 2, dtype=float) / max(part.size, 1)) + 1e-30
            for part in links
        ],
        np.float32,
    )


def _design(layers: neural.Layers, scales: Any, links: Links) -> tuple[Any, Any]:
    flat = [part.ravel() / scale for part, scale in zip(links, scales, strict=True)]
    output = neural.forward(
        jnp,
        layers,
        jnp.concatenate([*(part.real for part in flat), *(part.imag for part in flat[:3])]),
    )
    users, antennas = links.direct.shape
    precoder, phases = jnp.split(output, [2 * users * antennas])
    return unit(as_complex(precoder.reshape(antennas, 2 * users))), jnp.pi * phases


def _rate(layers: neural.Layers, scales: Any, links: Links) -> Any:
    precoder, phases = _design(layers, scales, links)
    channel = model.channel(links.incident, links.reflected * jnp.exp(1j * phases), links.direct)
    others = off_diagonal(len(links.weights)).astype(np.float32)
    return links.weights @ jnp.log1p(model.sinr(model.squared(channel @ precoder), 1.0, others))


design = jax.jit(jax.vmap(_design, (None, None, 0)))
rates = jax.jit(jax.vmap(_rate, (None, None, 0)))


def optimiser(rate: float, steps: int) -> Any:
    """Gradients are scaled to length 1, so that Adam works alike at any SNR."""
    return optax.chain(
        optax.zero_nans(),
        optax.stateless(lambda g, _: optax.tree.scale(1 / (optax.tree.norm(g) + 1e-30), g)),
        optax.adam(optax.cosine_decay_schedule(rate, steps)),
    )


@functools.partial(jax.jit, static_argnums=(0, 1))
def train(
    rate: float,
    steps: int,
    layers: neural.Layers,
    adam: Any,
    scales: Any,
    links: Links,
    batches: Any,
    count: Any,
) -> tuple[neural.Layers, Any]:
    """A step on each of the first `count` rows of sample numbers."""

    def step(i: Any, carried: tuple[neural.Layers, Any]) -> tuple[neural.Layers, Any]:
        batch = jax.tree.map(lambda part: part[batches[i]], links)
        gradient = jax.grad(lambda layers: -rates(layers, scales, batch).mean())(carried[0])
        updates, adam = optimiser(rate, steps).update(gradient, carried[1])
        return optax.apply_updates(carried[0], updates), adam

    return jax.lax.fori_loop(0, count, step, (layers, adam))
