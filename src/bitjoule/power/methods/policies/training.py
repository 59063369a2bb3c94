"""Training a policy: splitting, labelling, the epochs, and the report."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.method import Method
from bitjoule.core.parts import Objective
from bitjoule.core.seeds import generator, shuffled_batches
from bitjoule.core.solving import Progress, solve
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array
from bitjoule.power.labels import REMEDY, read_labels
from bitjoule.power.loading import load, load_labels
from bitjoule.power.methods.baselines import BestLink, FullPower, OnOff, Selfish
from bitjoule.power.methods.certified import MOST_CERTIFIED, Global
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds import KINDS, QNN, Kind
from bitjoule.power.methods.policies.learner import Data, FidelityLearner, Learner
from bitjoule.power.methods.policies.policy import Policy
from bitjoule.power.methods.policies.report import HISTORIES, Report
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem
from bitjoule.power.result import Result

_FEWEST_CHANNELS = 20
_PROGRESS_BATCHES = 100
_LEAST_LABEL_SHARE = 0.9  # of the optimum, for powers that come without a result to vouch for them


def split_by_channel(problem: Problem, share: float, seed: int) -> tuple[Array, Array]:
    """Shuffled sample numbers for training and for validation. Equal gains stay on one side."""
    gains = np.broadcast_to(problem.gains, (len(problem), problem.users, problem.users))
    rows = np.ascontiguousarray(gains).reshape(len(problem), -1)
    distinct, channel = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)
    if len(distinct) < _FEWEST_CHANNELS:
        raise InputError(
            f"Too few samples: there are {len(distinct)} different channels. Training needs at "
            f"least {_FEWEST_CHANNELS}, and does well from a few thousand."
        )
    rng = generator(seed, "split")
    held = (rng.permutation(len(distinct)) < max(1, round(share * len(distinct))))[channel]
    return rng.permutation(np.flatnonzero(~held)), rng.permutation(np.flatnonzero(held))


def _solver(problem: Problem) -> Method:
    return Global() if problem.users <= MOST_CERTIFIED else Local()


def _affordable(problem: Problem) -> int:
    """How many samples the solver labels in about a second."""
    return int(np.clip(1 / _solver(problem).seconds(problem), 32, 10_200))


def _check_near_optimal(problem: Problem, labels: Array) -> None:
    count = min(len(problem), _affordable(problem), 1000)
    probe = generator(0, "probe").choice(len(problem), count, replace=False)
    reached = problem[probe].score(labels[probe])["value"].mean()
    optimum = solve(problem[probe], _solver(problem)).value.mean()
    if reached < _LEAST_LABEL_SHARE * optimum:
        raise InputError(
            f"The labels reach only {reached / optimum:.0%} of the optimum, so they seem to solve "
            f"another problem. {REMEDY}"
        )


@dataclass(frozen=True)
class _Watched:
    """Labelled samples on which progress is measured."""

    problem: Problem
    best: Array
    view: encoding.View
    data: Data

    def measure(self, policy: Policy, learner: Learner) -> tuple[float, float, float]:
        """The cost, the MSE and the mean value."""
        power = self.view.powers(policy.outputs(self.data.inputs))
        error = (power - self.best) / np.maximum(self.problem.p_max, 1e-300)
        return (
            learner.cost(self.data),
            float(np.mean(error**2)),
            float(self.problem.score(power)["value"].mean()),
        )


class _Training:
    def __init__(
        self,
        kind: Kind,
        problem: Problem,
        labels: Array | None,
        seed: int,
        progress: Progress | None,
    ) -> None:
        self.kind, self.seed, self.progress = kind, seed, progress
        self.started = time.perf_counter()
        uneven, published = encoding.is_uneven(problem), kind.name == "ann"
        widths = kind.shape(encoding.feature_count(problem.users, uneven), problem.users)
        seen, held = split_by_channel(problem, kind.validation, seed)
        if not problem[seen].caps().any():
            raise InputError(
                "No link in the training samples can send. Check gains, p_max and weights."
            )
        solver, self.labels_given = _solver(problem), labels is not None
        if labels is None and kind.supervised:
            labels = solve(problem, solver, progress=progress).power

        def view(chosen: Array, best: Array | None) -> tuple[encoding.View, Data]:
            seen_as = encoding.view(problem[chosen], published)
            inputs = encoding.features(seen_as.links, published, uneven)
            return seen_as, Data(
                inputs, seen_as.links, None if best is None else seen_as.shares(best)
            )

        data = view(seen, labels[seen] if labels is not None and kind.supervised else None)[1]
        standard = _standard(data.inputs, problem.users, published)

        def encode(links: Links) -> Array:
            return encoding.inputs(
                links, published, standard, widths[0] if "qnn" in kind.name else None
            )

        def prepared(raw: Data) -> Data:
            return raw._replace(inputs=encode(raw.links))

        def watched(chosen: Array) -> _Watched:
            best = solve(problem[chosen], solver).power if labels is None else labels[chosen]
            seen_as, raw = view(chosen, best)
            return _Watched(problem[chosen], best, seen_as, prepared(raw))

        most, self.count = _affordable(problem), len(seen)
        self.seen = watched(seen[: most // 4])
        self.held = watched(held[:most])
        self.epochs = kind.epoch_count(self.count)
        self.steps = self.epochs * math.ceil(self.count / kind.batch)
        self.learner = self._learner(widths, prepared(data), problem.goal, encode)
        self.untrained = self.best = Policy(
            kind=kind.name,
            users=problem.users,
            objective=problem.goal.name,
            network=self.learner.network(),
            standard=standard,
            ranges=encoding.trait_ranges(problem[seen]),
            training=kind.options() | {"seed": seed},
            source=problem.source,
        )
        self.labelled = self.held.problem.score(self.held.best)["value"]
        self.optimum = self.labelled
        if self.labels_given:  # they may fall short, so shares are never taken of them
            self.optimum = np.maximum(self.labelled, solve(self.held.problem, solver).value)
        self.batch_costs: list[float] = []
        self.epoch_rows: list[tuple[float, ...]] = []

    def _learner(
        self, widths: tuple[int, ...], data: Data, goal: Objective, encode: Callable[[Links], Array]
    ) -> Learner:
        if isinstance(self.kind, QNN):
            return FidelityLearner(self.kind, widths, data, self.seed)
        from bitjoule.power.methods.policies.adam import AdamLearner

        kind: Any = self.kind
        return AdamLearner(kind, widths, data, self.seed, goal, self.steps, encode)

    def checkpoint(self) -> None:
        """Extend the histories, and keep the network if it is the best yet on held-out channels."""
        policy = self.untrained.replace(network=self.learner.network())
        seen = self.seen.measure(policy, self.learner)
        held = self.held.measure(policy, self.learner)
        row = seen[0], held[0], seen[1], held[1], held[2] / (self.optimum.mean() or 1)
        if np.isfinite(row).all():
            if row[-1] > max((each[-1] for each in self.epoch_rows), default=-1):
                self.best = policy
            self.epoch_rows.append(row)

    def run(self) -> None:
        rng = generator(self.seed, "batches")
        for _ in range(self.epochs):
            batches = shuffled_batches(rng, self.count, self.kind.batch)
            for first in range(0, len(batches), _PROGRESS_BATCHES):
                costs = self.learner.learn(batches[first : first + _PROGRESS_BATCHES])
                if not np.isfinite(costs).all():
                    return
                self.batch_costs.extend(costs)
                if self.progress:
                    self.progress(len(self.batch_costs), self.steps)
            self.checkpoint()

    def report(self, interrupted: bool) -> Report:
        rivals = {self.kind.name: self.best, "untrained": self.untrained}
        simple = [] if interrupted else [OnOff()]  # it may have to compile
        contenders = rivals | {
            each.name: each for each in (*simple, Selfish(), BestLink(), FullPower())
        }
        values = {"labels": self.labelled} if self.labels_given else {}
        values |= {name: solve(self.held.problem, each).value for name, each in contenders.items()}
        reference = "optimum" if self.held.problem.users <= MOST_CERTIFIED else "local optimum"
        values = {reference: np.max([self.optimum, *values.values()], axis=0)} | values
        history = dict(
            zip(HISTORIES, [np.array(self.batch_costs), *np.array(self.epoch_rows).T], strict=True)
        )
        return Report(
            history,
            {name: float(each.mean()) for name, each in values.items()},
            self.learner.cost_name,
            self.held.problem.unit,
            self.count,
            len(self.held.problem),
            int(history["validation_share"].argmax()),
            time.perf_counter() - self.started,
            interrupted,
        )


def _standard(inputs: Array, users: int, any_order: bool) -> Array:
    """Each feature's mean and spread; shared among features that a renumbering would swap."""
    mean, square = inputs.mean(0), (inputs**2).mean(0)
    if any_order:
        places = np.arange(inputs.shape[1])
        group = np.where(
            places < users**2, places % (users + 1) == 0, 3 + (places - users**2 - 1) // users
        )
        mean, square = (
            (np.bincount(group, each) / np.maximum(np.bincount(group), 1))[group]
            for each in (mean, square)
        )
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return np.array([mean, np.where(spread > 1e-3, spread, 1)])


def train(
    kind: str,
    problem: Problem | str | os.PathLike[str],
    *,
    labels: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Policy:
    """Train a policy: "qnn", "ann", "qnn-direct" or "ann-direct". See its `report` for how it did.

    Returns the network of the epoch that did best on held-out channels. So does Ctrl-C.

    Args:
        problem: Samples to learn from, or the path of a file. A data set's labels are used.
        labels: A `Result` of this very problem, by any method, or powers (S, L) that reach 90% of
            its optimum. Without any, the certified solver labels the samples.
        options: `epochs`, `batch`, `validation` and `widths`; `eta`, `epsilon` and `rounds` for
            "qnn" and Adam's `rate` for the others; `floor` for "ann" and `jitter` for the direct
            kinds.
    """
    from threadpoolctl import threadpool_limits

    if kind not in KINDS:
        raise unknown("kind of policy", kind, KINDS)
    configured = KINDS[kind](**options)
    if isinstance(problem, str | os.PathLike):
        path, problem = problem, load(problem)
        labels = load_labels(path, problem) if labels is None else labels
    if not isinstance(problem, Problem):
        raise InputError(
            f"Cannot train on a {type(problem).__name__}. "
            "Give a power.Problem or the path of a file."
        )
    if labels is not None:
        vouched_for = isinstance(labels, Result)
        labels = read_labels(problem, labels)
        if not vouched_for:
            _check_near_optimal(problem, labels)
    with threadpool_limits(1, "blas"):  # these products are too small to share out
        training, interrupted = _Training(configured, problem, labels, seed, progress), False
        training.checkpoint()
        try:
            training.run()
        except KeyboardInterrupt:
            interrupted = True
            training.checkpoint()
        return training.best.replace(report=training.report(interrupted))
