"""One layer of quantum perceptrons, trained on the objective."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import option
from bitjoule.core.parts import Objective
from bitjoule.fields import Array
from bitjoule.power.methods.policies.kinds.descent import Direct
from bitjoule.power.methods.policies.kinds.quantum import Dissipative
from bitjoule.power.methods.policies.learner import Data, Lesson
from bitjoule.quantum import Network, layers

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy


@dataclass(frozen=True, kw_only=True)
class DirectQNN(Dissipative, Direct):
    name: ClassVar[str] = "qnn-direct"
    steps: ClassVar[int] = 3600
    outcomes_per_link: ClassVar[int] = 2

    rate: float = option(0.05, 1e-12, 10)

    def initial(self, lesson: Lesson, rng: np.random.Generator) -> list[Array]:
        isometries = Network.random(lesson.shape, lesson.seed).isometries
        return [np.stack([each.real, each.imag]) * math.sqrt(each.shape[1]) for each in isometries]

    def shares(self, xp: Any, goal: Objective, parameters: Any, data: Data) -> Any:
        from jax.scipy.linalg import solve_triangular

        solve = functools.partial(solve_triangular, lower=True)
        isometries = [_isometries(xp, solve, each) for each in parameters]
        chances = layers.probabilities(xp, isometries, data.inputs)
        return _read_pairs(xp, chances, data.links.own.shape[1])

    def network(self, parameters: Any) -> Network:
        return Network.from_isometries(
            [_isometries(np, np.linalg.solve, each) for each in parameters]
        )

    def decode(self, policy: "Policy", chances: Array) -> Array:
        return _read_pairs(np, chances, policy.users)


def _isometries(xp: Any, solve: Callable[[Any, Any], Any], parts: Any) -> Any:
    """W = Z·chol(Z†Z)^−†, an isometry for any Z, so that Adam needs no constraint."""
    # One at a time: on few cores, JAX's batched LAPACK calls can deadlock its thread pool.
    rows = [(real + 1j * imag).T for real, imag in zip(*parts, strict=True)]
    return xp.stack([solve(xp.linalg.cholesky(z @ z.conj().T), z).T for z in rows])


def _read_pairs(xp: Any, chances: Any, users: int) -> Any:
    """Outcome i votes for link i, and its twin in the second half against."""
    on, off = chances[:, :users], chances[:, chances.shape[1] // 2 :][:, :users]
    return neural.sigmoid(xp, 15 * (on - off) / (on + off + 1e-20))
