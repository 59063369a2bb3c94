"""Gradient-based meta learning for one sample. `epoch` is the paper's Algorithm 1."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from bitjoule import neural
from bitjoule.ris.methods.gmlb.forms import Throttled, Whole
from bitjoule.ris.methods.gmlb.judging import Judge, Verdict
from bitjoule.ris.problem import Problem


class Settings(NamedTuple):
    """The settings that shape the compiled program."""

    form: Whole | Throttled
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
    gradient: Any  # of the score there, by W
    judge: Judge
    kept: tuple[Any, Any]
    best: Verdict
    idle: Any  # epochs since the last real gain
    diverged: Any


def _optimisers(settings: Settings) -> tuple[Any, Any]:
    return optax.adam(settings.bf_rate), optax.adam(settings.theta_rate)


def _score(settings: Settings, problem: Problem, judge: Judge, x: Any, phases: Any) -> Any:
    return judge.score(settings.form.design(problem, x, phases)[0])


def begin(settings: Settings, problem: Problem, key: Any, phases: Any) -> State:
    keys = iter(jax.random.split(key, 5))
    x, phases = settings.form.start(problem, phases)
    if settings.start == "random":
        x = settings.form.regulate(jax.random.normal(next(keys), x.shape, jnp.float32))

    def network(width: int) -> neural.Layers:
        """Small weights and no biases: the first steps are short, and driven by the gradient."""
        shapes = (width, settings.hidden), (settings.hidden, width)
        return [
            (
                jax.random.normal(next(keys), (a, b), jnp.float32) * math.sqrt(0.1 / max(a, 1)),
                jnp.zeros(b, jnp.float32),
            )
            for a, b in shapes
        ]

    networks = network(x.shape[-1]), network(len(phases))
    adam = tuple(each.init(net) for each, net in zip(_optimisers(settings), networks, strict=True))
    design = settings.form.design(problem, x, phases)[0]
    judge = Judge.at(design)
    return State(
        networks=networks,
        adam=adam,
        origin=(x, phases),
        gradient=jax.grad(functools.partial(_score, settings, problem, judge))(x, phases),
        judge=judge,
        kept=(x, phases),
        best=jax.tree.map(jnp.nan_to_num, judge.verdict(design)),
        idle=jnp.int32(0),
        diverged=jnp.bool_(False),
    )


def _inner_loop(
    settings: Settings,
    score: Callable[[Any], Any],
    step: Callable[[Any, Any], Any],
    point: Any,
    gradient: Any,
) -> Any:
    """N_r steps that feed a network the gradient. A later one that loses is reverted."""
    point = step(point, gradient)
    for _ in range(settings.inner_steps - 1):
        before, gradient = jax.value_and_grad(score)(jax.lax.stop_gradient(point))
        trial = step(point, jax.lax.stop_gradient(gradient))
        point = jnp.where(score(trial) < before, point, trial) if settings.revert else trial
    return point


def epoch(settings: Settings, problem: Problem, patience: Any, number: Any, state: State) -> State:
    form, judge, (x0, theta0) = settings.form, state.judge, state.origin
    score = functools.partial(_score, settings, problem, judge)

    def loss(networks: Any) -> tuple[Any, Any]:
        def bf_step(x: Any, gradient: Any) -> Any:
            return form.regulate(x + neural.forward(jnp, networks[0], gradient))

        def theta_step(theta: Any, gradient: Any) -> Any:
            change = neural.forward(jnp, networks[1], gradient)
            return theta + (
                settings.amplification * (neural.sigmoid(jnp, change) - 0.5)
                if settings.regulated
                else change
            )

        x = _inner_loop(
            settings, functools.partial(score, phases=theta0), bf_step, x0, state.gradient
        )
        at_x = functools.partial(score, jax.lax.stop_gradient(x))
        theta = _inner_loop(settings, at_x, theta_step, theta0, jax.grad(at_x)(theta0))
        design = form.design(problem, x, theta)[0]
        scaled = judge.score(design) / jnp.minimum(judge.size, 1)  # or Adam's ε swamps it
        return -scaled, (judge.verdict(design), judge.updated(design), (x, theta))

    gradients, (reached, next_judge, point) = jax.grad(loss, has_aux=True)(state.networks)

    def learn(i: int) -> tuple[Any, Any]:
        updates, adam = _optimisers(settings)[i].update(gradients[i], state.adam[i])
        return optax.apply_updates(state.networks[i], updates), adam

    theta_net = (
        learn(1)
        if settings.theta_every == 1
        else jax.lax.cond(
            number % settings.theta_every == 0,
            lambda: learn(1),
            lambda: (state.networks[1], state.adam[1]),
        )
    )
    networks, adam = zip(learn(0), theta_net, strict=True)
    running = (state.idle < patience) & ~state.diverged
    sound = jnp.isfinite(reached.value + reached.shortfall)
    keep = running & sound & (judge.prefers(reached, state.best) | (not settings.revert))
    kept, best = jax.tree.map(
        functools.partial(jnp.where, keep), (point, reached), (state.kept, state.best)
    )
    return state._replace(
        networks=networks,
        adam=adam,
        judge=next_judge,
        kept=kept,
        best=best,
        idle=jnp.where(running & judge.prefers(reached, state.best, by=1e-4), 0, state.idle + 1),
        diverged=state.diverged | (running & ~sound),
    )
