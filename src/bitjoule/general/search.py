"""The search for one sample: generations of rough climbs, then the best ones to the end.

It is a generator that yields each round that it wants run. So a GPU can run the rounds of many
samples at once, while each sample's search goes its own way.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np

from bitjoule.core.method import Status
from bitjoule.core.parts import SLACK
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.general.coordinates import Blocks, Coordinates
from bitjoule.general.lagrangian import Outcome, Starts

WIDTH = 8  # starts side by side
_FIRST_PENALTY = 3.0
_ROUGH_STEPS, _ROUGH_TOL, _ROUGH_ROUNDS = 50, 1e-4, 3
_AGREEMENT = 2e-3
_MOST_ROUNDS = 30
_MET = 0.3 * SLACK


class Request(NamedTuple):
    starts: Starts
    strides: Array
    steps: Array
    tol: Array


class Found(NamedTuple):
    variables: tuple[Array, ...]
    status: Status
    history: list[float]


Rounds = Generator[Request, Outcome, Outcome]


def _rows(outcome: Outcome, index: Any) -> Outcome:
    return jax.tree.map(lambda array: array[index], outcome)


def _most_promising(*outcomes: Outcome) -> Outcome:
    everyone: Outcome = jax.tree.map(lambda *arrays: np.concatenate(arrays), *outcomes)
    return _rows(everyone, np.argsort(-everyone.promise, kind="stable")[:WIDTH])


def _rank(outcome: Outcome) -> list[tuple[float, float]]:
    """A feasible start beats any other, and among the others the nearest to feasible wins."""
    sound = np.isfinite(outcome.merit + outcome.shortfall)
    shortfall = np.where(sound, outcome.shortfall, np.inf)
    merit = np.where(sound, outcome.merit, -np.inf)
    return list(zip(-np.maximum(shortfall, _MET), merit, strict=True))


@dataclass
class Search:
    problem: Any
    coordinates: Coordinates
    rng: np.random.Generator
    multipliers: tuple[int, int]
    history: list[float] = field(default_factory=list)

    def fresh(self, point: Blocks) -> Starts:
        floors, terms = self.multipliers
        return Starts(
            self.coordinates.join(self.problem, point, WIDTH),
            np.zeros((WIDTH, floors)),
            np.ones((WIDTH, terms)) / max(terms, 1),
            np.full(WIDTH, _FIRST_PENALTY),
            np.full(WIDTH, 0.1),
        )

    def _blocks(self, starts: Starts) -> Blocks:
        return self.coordinates.split(self.problem, starts.point)

    def request(self, starts: Starts, steps: int, tol: float) -> Request:
        strides = self.coordinates.strides(self.problem, self._blocks(starts))
        flat = self.coordinates.join(self.problem, strides, WIDTH)
        return Request(starts, flat, np.array(steps, np.int64), np.array(tol, float))

    def _round(self, starts: Starts, steps: int, tol: float) -> Rounds:
        outcome = yield self.request(starts, steps, tol)
        ranks = _rank(outcome)
        leader = ranks.index(max(ranks))
        self.history.append(outcome.value[leader] if outcome.shortfall[leader] <= _MET else 0.0)
        return outcome

    def _rough(self, starts: Starts) -> Rounds:
        for _ in range(_ROUGH_ROUNDS):
            outcome = yield from self._round(starts, _ROUGH_STEPS, _ROUGH_TOL)
            starts = outcome.starts
            if not (starts.error > 1e-2).any():
                break
        return outcome

    def _explore(self, generations: int, given: Blocks | None) -> Rounds:
        """Fresh starts take turns with variations of the best points so far."""
        point = self.coordinates.draw(self.problem, self.rng, range(WIDTH))
        starts = self.fresh(point)
        if given is not None:
            starts.point[0] = self.coordinates.join(self.problem, given, 1)[0]
        pool = _most_promising((yield from self._rough(starts)))
        for generation in range(1, generations):
            near = pool.promise > pool.promise[0] - _AGREEMENT * pool.merit_scale[0]
            if near.all() and (generation == 1 or 2 * generation >= generations):
                break
            if generation % 3 == 1:
                numbers = range(generation * WIDTH, (generation + 1) * WIDTH)
                point = self.coordinates.draw(self.problem, self.rng, numbers)
            else:
                parents = _rows(pool, np.arange(WIDTH) // 6).starts
                point = self.coordinates.vary(self.problem, self.rng, self._blocks(parents))
            pool = _most_promising(pool, (yield from self._rough(self.fresh(point))))
        return pool

    def _finish(self, starts: Starts, steps: int, tol: float) -> Rounds:
        """Rounds until the leader's multipliers have settled. Returns the best point of each."""
        kept = None
        for _ in range(_MOST_ROUNDS):
            error = float(starts.error.min()) if sum(self.multipliers) else 0.0
            accuracy = tol if error == 0 else np.clip(error**2, 1e-3 * tol, 10 * tol)
            outcome = yield from self._round(starts, steps, accuracy)
            starts = outcome.starts
            still = starts.error <= max(100 * tol, 2 * SLACK)
            settled = outcome.converged & (outcome.shortfall <= _MET) & still
            outcome = outcome._replace(converged=settled)
            kept = outcome if kept is None else _better(kept, outcome, 30 * tol)
            leader = outcome.promise.argmax()
            if settled[leader] or not sum(self.multipliers):
                break
            if outcome.shortfall[leader] < 1e-2:  # so that no round waits for an also-ran
                starts = _rows(outcome, np.full(WIDTH, leader)).starts
        assert kept is not None
        return kept

    def run(
        self, starts: int, steps: int, tol: float, given: Blocks | None
    ) -> Generator[Request, Outcome, Found]:
        pool = yield from self._explore(-(-starts // WIDTH), given)
        leaders = pool.starts
        while (point := self.coordinates.settle(self.problem, self._blocks(leaders))) is not None:
            self.history.clear()  # a relaxed point's value is none that could be had
            moved = leaders._replace(point=self.coordinates.join(self.problem, point, WIDTH))
            leaders = (yield from self._rough(moved)).starts
        outcome = yield from self._finish(leaders, steps, tol)
        ranks = _rank(outcome)
        best = _rows(outcome, ranks.index(max(ranks)))
        status = Status.CONVERGED if best.converged else Status.BUDGET
        if not best.merit > -np.inf and self.problem.has_own_parts():
            self.problem.evaluate(best.variables)  # names a function whose value is at fault
            raise InputError(
                "Your objective or a constraint has no finite slope at any start. Roots, lengths "
                "and angles have none at 0, even inside jnp.where: write jnp.sqrt(x + 1e-30)."
            )
        return Found(best.variables, status, self.history)


def _better(old: Outcome, new: Outcome, tol: float) -> Outcome:
    """Each start's new point, unless its old one was feasible and clearly better."""
    ahead = (new.shortfall > _MET) | (old.merit > new.merit + tol * new.merit_scale)
    stays = (old.shortfall <= _MET) & ahead
    return jax.tree.map(lambda a, b: np.where(stays, a.T, b.T).T, old, new)
