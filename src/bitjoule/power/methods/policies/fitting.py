"""Taking one network through its epochs."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bitjoule.core.seeds import generator, shuffled_batches
from bitjoule.core.solving import Progress, solve
from bitjoule.fields import Array
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds import Kind
from bitjoule.power.methods.policies.learner import Data, Learner, Lesson, Shape
from bitjoule.power.methods.policies.policy import Policy
from bitjoule.power.methods.policies.ranges import ranges_of
from bitjoule.power.methods.policies.report import HISTORIES
from bitjoule.power.methods.policies.samples import affordable, solver_for
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem

_STRETCH_SECONDS = 2  # between reports of progress, and chances for Ctrl-C
_LONGEST_STRETCH = 100


class Plan(NamedTuple):
    """How much work a network will be."""

    kind: Kind
    shape: Shape
    epochs: int
    steps: int
    step_seconds: float

    @classmethod
    def of(cls, kind: Kind, problem: Problem, samples: int) -> "Plan":
        features = encoding.feature_count(problem.users, encoding.is_uneven(problem))
        shape, epochs = kind.shape(features, problem.users), kind.epoch_count(samples)
        steps = epochs * math.ceil(samples / kind.batch)
        actual = kind.replace(batch=min(kind.batch, samples))
        return cls(kind, shape, epochs, steps, actual.step_seconds(shape, problem.users))


class Samples(NamedTuple):
    problem: Problem
    best: Array | None  # powers

    def seen_by(self, kind: Kind, encode: Callable[[Links], Array]) -> tuple[encoding.View, Data]:
        view = kind.view(self.problem)
        shares = None if self.best is None else view.shares(self.best)
        return view, Data(encode(view.links), view.links, shares)


class Course:
    """The samples to learn from, and some of them and of the held-out ones to measure on."""

    def __init__(
        self,
        kind: Kind,
        problem: Problem,
        split: tuple[Array, Array],
        labels: Array | None,
        progress: Progress | None,
    ) -> None:
        self.solver, self.labels_given = solver_for(problem), labels is not None
        if labels is None and kind.supervised:
            labels = solve(problem, self.solver, progress=progress).power

        def labelled(chosen: Array) -> Samples:
            best = solve(problem[chosen], self.solver).power if labels is None else labels[chosen]
            return Samples(problem[chosen], best)

        (seen, held), most = split, affordable(problem)
        self.training = labelled(seen) if kind.supervised else Samples(problem[seen], None)
        self.seen = labelled(seen[: most // 4])
        self.held = labelled(held[:most])
        links = kind.view(self.training.problem).links
        self.standard = kind.standard(links, encoding.is_uneven(problem))
        self.ranges = ranges_of(self.training.problem)
        assert self.held.best is not None
        self.labelled_value = self.held.problem.score(self.held.best)["value"]
        self.optimum = self.labelled_value
        if self.labels_given:  # they may fall short, so shares are never taken of them
            self.optimum = np.maximum(self.optimum, solve(self.held.problem, self.solver).value)


@dataclass(frozen=True)
class _Watched:
    """Labelled samples on which progress is measured."""

    samples: Samples
    view: encoding.View
    data: Data

    def measure(self, policy: Policy, learner: Learner) -> tuple[float, float, float]:
        """The cost, the MSE and the mean value."""
        problem, best = self.samples
        power = self.view.powers(policy.outputs(self.data.inputs))
        error = (power - best) / np.maximum(problem.p_max, 1e-300)
        value = problem.score(power)["value"]
        return learner.cost(self.data), float(np.mean(error**2)), float(value.mean())


class Fit:
    """A network in training. `best` is that of the best epoch so far on held-out channels."""

    def __init__(self, plan: Plan, course: Course, seed: int) -> None:
        self._plan, self._course, self._seed = plan, course, seed
        kind, problem = plan.kind, course.training.problem
        encode = functools.partial(kind.encode, standard=course.standard, shape=plan.shape)
        self._seen = _Watched(course.seen, *course.seen.seen_by(kind, encode))
        self._held = _Watched(course.held, *course.held.seen_by(kind, encode))
        data = course.training.seen_by(kind, encode)[1]
        stretch = int(np.clip(_STRETCH_SECONDS / plan.step_seconds, 1, _LONGEST_STRETCH))
        self.learner = kind.learner(
            Lesson(plan.shape, data, encode, problem.goal, plan.steps, stretch, seed)
        )
        self.untrained = self.best = Policy(
            kind=kind.name,
            users=problem.users,
            objective=problem.goal.name,
            network=self.learner.network(),
            standard=course.standard,
            ranges=course.ranges,
            training=kind.options() | {"seed": seed},
            sources=problem.inputs,
        )
        self._batch_costs: list[float] = []
        self._epoch_rows: list[tuple[float, ...]] = []
        self.checkpoint()

    def checkpoint(self) -> None:
        """Extend the histories, and keep the network if it is the best yet."""
        policy = self.untrained.replace(network=self.learner.network())
        seen = self._seen.measure(policy, self.learner)
        held = self._held.measure(policy, self.learner)
        row = seen[0], held[0], seen[1], held[1], held[2] / (self._course.optimum.mean() or 1)
        if np.isfinite(row).all():
            if row[-1] > max((each[-1] for each in self._epoch_rows), default=-1):
                self.best = policy
            self._epoch_rows.append(row)

    def run(self, stepped: Callable[[int], None]) -> None:
        """It tells `stepped` of each few steps, and ends early if the cost is no longer finite."""
        rng, stretch = generator(self._seed, "batches"), self.learner.stretch
        count = len(self._course.training.problem)
        for _ in range(self._plan.epochs):
            batches = shuffled_batches(rng, count, self._plan.kind.batch)
            for first in range(0, len(batches), stretch):
                costs = self.learner.learn(batches[first : first + stretch])
                if not np.isfinite(costs).all():
                    return
                self._batch_costs.extend(costs)
                stepped(len(costs))
            self.checkpoint()

    def history(self) -> dict[str, Array]:
        curves = [np.array(self._batch_costs), *np.array(self._epoch_rows).T]
        return dict(zip(HISTORIES, curves, strict=True))
