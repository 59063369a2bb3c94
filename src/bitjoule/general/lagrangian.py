"""One round of the augmented Lagrangian: a climb at fixed multipliers, then their update.

A floor c ≥ 0 costs (max(0, λ − ρc)² − λ²) / 2ρ. The least of several terms t is smoothed to
−ln Σ w·exp(−ρ ln t) / ρ, whose weights w are multipliers too, so that ρ can stay moderate.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.parts import SLACK
from bitjoule.general.coordinates import Coordinates
from bitjoule.general.floors import slack_scales, slacks
from bitjoule.general.lbfgs import ascend
from bitjoule.general.tracing import Data, Skeleton

_MARGIN = SLACK  # floors are aimed this far past, so that they end up met
_MOST_PENALTY = 1e8


class Starts(NamedTuple):
    """Every array has a row for each start."""

    point: Tensor
    multipliers: Tensor  # λ, in the merit's units for each unit of slack
    weights: Tensor  # w
    penalty: Tensor  # ρ, relative to the scales
    error: Tensor  # how far the multipliers were from settled, relatively


class Outcome(NamedTuple):
    starts: Starts
    merit: Tensor
    merit_scale: Tensor
    promise: Tensor  # the merit once the floors are met, to first order
    shortfall: Tensor  # of the worst floor, relatively
    value: Tensor
    converged: Tensor
    variables: tuple[Tensor, ...]


def _log_terms(design: BaseDesign) -> Tensor:
    terms = design.problem.goal.terms(design)
    return jnp.zeros((len(design), 0)) if terms is None else jnp.log(terms + 1e-200)


def count_multipliers(skeleton: Skeleton, coordinates: Coordinates, data: Data) -> tuple[int, int]:
    """How many λ and w a start has."""

    def both(data: Data, point: Tensor) -> tuple[Tensor, Tensor]:
        problem = skeleton.fill(data)
        design = coordinates.design(jnp, problem, coordinates.split(problem, point))
        return slacks(design, problem.penalised()), _log_terms(design)

    size = sum(coordinates.sizes(skeleton.hollow).values())
    floors, terms = jax.eval_shape(both, data, jax.ShapeDtypeStruct((1, size), float))
    return floors.shape[1], terms.shape[1]


def one_round(
    skeleton: Skeleton,
    coordinates: Coordinates,
    data: Data,
    starts: Starts,
    strides: Tensor,
    steps: Tensor,
    tol: Tensor,
) -> Outcome:
    problem: Any = skeleton.fill(data)
    goal, floors, penalty = problem.goal, problem.penalised(), starts.penalty[:, None]

    def design_at(point: Tensor) -> BaseDesign:
        return coordinates.design(jnp, problem, coordinates.split(problem, point))

    before = design_at(starts.point)
    merit_scale = jnp.nan_to_num(goal.merit_scale(before)).max() + 1e-100
    scales = slack_scales(before, floors)
    multipliers = starts.multipliers * scales / merit_scale

    def prices(design: BaseDesign) -> Tensor:
        slack = slacks(design, floors) / scales - _MARGIN
        return jnp.maximum(multipliers - penalty * slack, 0)

    def exponents(design: BaseDesign) -> Tensor:
        return jnp.log(starts.weights) - penalty * _log_terms(design)

    def lagrangian(point: Tensor) -> Tensor:
        design = design_at(point)
        if starts.weights.shape[1]:
            merit = -jax.nn.logsumexp(exponents(design), 1) / starts.penalty
        else:
            merit = goal.merit(design) / merit_scale
        return merit - (prices(design) ** 2 - multipliers**2).sum(1) / (2 * starts.penalty)

    point, reached, converged = ascend(lagrangian, starts.point, strides, steps, tol)
    design = design_at(point)
    price, weights, terms = prices(design), jax.nn.softmax(exponents(design)), _log_terms(design)
    spread = (weights * (terms - terms.min(1, keepdims=True, initial=jnp.inf))).sum(1)
    error = jnp.maximum(jnp.abs(price - multipliers).max(1, initial=0) / starts.penalty, spread)
    slow = (error > 0.3 * starts.error) & (error > 0.1 * SLACK)
    updated = Starts(
        point,
        price * merit_scale / scales,
        jnp.maximum(weights, 1e-9),
        jnp.minimum(starts.penalty * jnp.where(slow, 4, 1), _MOST_PENALTY),
        error,
    )
    return Outcome(
        updated,
        merit=jnp.where(reached > -jnp.inf, goal.merit(design), -jnp.inf),
        merit_scale=jnp.full(len(point), merit_scale),
        promise=reached * merit_scale,
        shortfall=(-slacks(design, floors) / scales).max(1, initial=0),
        value=goal.value(design),
        converged=converged,
        variables=design.variables,
    )
