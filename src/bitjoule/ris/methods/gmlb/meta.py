"""Gradient-based meta learning for one sample. `epoch` is the paper's Algorithm 1."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from bitjoule import neural
from bitjoule.ris.methods.gmlb.forms import Whole, channel
from bitjoule.ris.model import Links


class Recipe(NamedTuple):
    """The settings that shape the compiled program."""

    form: Whole
    hidden: int
    inner_steps: int
    bf_rate: float
    theta_rate: float
    theta_every: int
    amplification: float
    regulated: bool
    revert: bool
    start: str


class State(NamedTuple):
    networks: Any  # the BF-Net and the Theta-Net
    adam: Any
    origin: tuple[Any, Any]  # W₀ and Θ₀, which every epoch steps from
    gradient: Any  # of the rate there, by W
    kept: tuple[Any, Any]
    best: Any
    scale: Any  # of the loss, so that Adam's ε does not swamp a tiny rate
    idle: Any  # epochs since the last real gain
    diverged: Any


def _optimisers(recipe: Recipe) -> tuple[Any, Any]:
    return optax.adam(recipe.bf_rate), optax.adam(recipe.theta_rate)


def _rate(recipe: Recipe, links: Links, x: Any, phases: Any) -> Any:
    return recipe.form.rate(channel(links, phases), links.weights, x)


def begin(recipe: Recipe, links: Links, key: Any, phases: Any) -> State:
    keys = iter(jax.random.split(key, 5))
    x, phases = recipe.form.start(links, phases)
    if recipe.start == "random":
        x = recipe.form.regulate(jax.random.normal(next(keys), x.shape, jnp.float32))

    def network(width: int) -> neural.Layers:
        """Small weights and no biases: the first steps are short, and driven by the gradient."""
        shapes = (width, recipe.hidden), (recipe.hidden, width)
        return [
            (
                jax.random.normal(next(keys), (a, b), jnp.float32) * math.sqrt(0.1 / max(a, 1)),
                jnp.zeros(b, jnp.float32),
            )
            for a, b in shapes
        ]

    networks = network(x.shape[-1]), network(len(phases))
    adam = tuple(each.init(net) for each, net in zip(_optimisers(recipe), networks, strict=True))
    rate, gradient = jax.value_and_grad(functools.partial(_rate, recipe, links))(x, phases)
    rate, point = jnp.nan_to_num(rate), (x, phases)
    return State(
        networks,
        adam,
        point,
        gradient,
        point,
        rate,
        1 / jnp.clip(rate, 1e-20, 1),
        jnp.int32(0),
        jnp.bool_(False),
    )


def _inner_loop(
    recipe: Recipe,
    rate: Callable[[Any], Any],
    step: Callable[[Any, Any], Any],
    point: Any,
    gradient: Any,
) -> Any:
    """N_r steps that feed a network the gradient. A later one that loses is reverted."""
    point = step(point, gradient)
    for _ in range(recipe.inner_steps - 1):
        before, gradient = jax.value_and_grad(rate)(jax.lax.stop_gradient(point))
        trial = step(point, jax.lax.stop_gradient(gradient))
        point = jnp.where(rate(trial) < before, point, trial) if recipe.revert else trial
    return point


def epoch(recipe: Recipe, links: Links, patience: Any, number: Any, state: State) -> State:
    form, (x0, theta0), rate = recipe.form, state.origin, functools.partial(_rate, recipe, links)

    def loss(networks: Any) -> tuple[Any, Any]:
        def bf_step(x: Any, gradient: Any) -> Any:
            return form.regulate(x + neural.forward(jnp, networks[0], gradient))

        def theta_step(theta: Any, gradient: Any) -> Any:
            change = neural.forward(jnp, networks[1], gradient)
            return theta + (
                recipe.amplification * (neural.sigmoid(jnp, change) - 0.5)
                if recipe.regulated
                else change
            )

        x = _inner_loop(recipe, functools.partial(rate, phases=theta0), bf_step, x0, state.gradient)
        at_x = functools.partial(rate, jax.lax.stop_gradient(x))
        theta = _inner_loop(recipe, at_x, theta_step, theta0, jax.grad(at_x)(theta0))
        reached = rate(x, theta)
        return -state.scale * reached, (reached, (x, theta))

    gradients, (reached, point) = jax.grad(loss, has_aux=True)(state.networks)

    def learn(i: int) -> tuple[Any, Any]:
        updates, adam = _optimisers(recipe)[i].update(gradients[i], state.adam[i])
        return optax.apply_updates(state.networks[i], updates), adam

    theta_net = (
        learn(1)
        if recipe.theta_every == 1
        else jax.lax.cond(
            number % recipe.theta_every == 0,
            lambda: learn(1),
            lambda: (state.networks[1], state.adam[1]),
        )
    )
    networks, adam = zip(learn(0), theta_net, strict=True)
    running = (state.idle < patience) & ~state.diverged
    keep = running & jnp.isfinite(reached) & ((reached > state.best) | (not recipe.revert))
    return state._replace(
        networks=networks,
        adam=adam,
        kept=jax.tree.map(functools.partial(jnp.where, keep), point, state.kept),
        best=jnp.where(keep, reached, state.best),
        idle=jnp.where(running & (reached > state.best * (1 + 1e-4)), 0, state.idle + 1),
        diverged=state.diverged | (running & ~jnp.isfinite(reached)),
    )
