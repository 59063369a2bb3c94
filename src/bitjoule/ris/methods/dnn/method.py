"""The GMLB paper's deep-learning baseline."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import Answer, Method, Run, Status, option
from bitjoule.core.seeds import generator
from bitjoule.core.threads import aside
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.precision import full_precision
from bitjoule.ris.methods.learning import in_watts
from bitjoule.ris.problem import Problem

_TRAINING_ENTRIES = 2**24  # it trains on as many of the first samples as fit in this
_CHECKPOINTS = 20


@dataclass(frozen=True, kw_only=True)
class DNN(Method):
    """One network from channels to precoder and phases, trained on the sum rate without labels.

    It trains on the channels that it is asked to solve, which favours it, and that counts in its
    cost. So a sample's answer depends on the others. Its history has a point for each twentieth
    of the training.
    """

    name: ClassVar[str] = "dnn"
    pooled: ClassVar[bool] = True

    hidden: tuple[int, ...] = option((256, 256), 1, 10**5)
    steps: int = option(5000, 1, 10**7)
    batch: int = option(64, 1, 10**5)
    rate: float | None = option(None, 1e-12, 1e6)

    def _widths(self, problem: Problem) -> list[int]:
        n, m, k = problem.elements, problem.antennas, problem.users
        paths = 1 if problem.cascade is None else k
        return [2 * (n * m * paths + k * n + k * m) + k, *self.hidden, 2 * k * m + n]

    def accept(self, problem: Problem) -> Problem:
        if neural.parameter_count(self._widths(problem)) > 2 * 10**8:
            raise InputError(
                "The network of 'dnn' would have over 200 million weights. "
                "Lower hidden, or use the default method."
            )
        return super().accept(problem)

    def uses_jax(self, problem: Problem) -> bool:
        return True

    def compile(self, problem: Problem) -> None:
        run = Run(0, np.ones(1, np.int64))
        self.train(problem, run)(problem[:1], run)

    def train(self, problem: Problem, run: Run) -> Method:
        try:
            return aside(self._train, problem, run)
        except KeyboardInterrupt:
            run.stop[0] = 1
            raise

    @full_precision()
    def _train(self, problem: Problem, run: Run) -> Method:
        import jax

        from bitjoule.ris.methods.dnn import network

        count = min(len(problem), max(1, _TRAINING_ENTRIES // problem.entries))
        widths = self._widths(problem)
        links, rng = network.inputs(problem[:count], count), generator(run.seed, "dnn")
        layers = neural.initial_layers(
            widths, lambda shape: rng.uniform(-1, 1, shape).astype(np.float32)
        )
        rate = self.rate or min(1e-3, 0.6 / widths[0])  # wide inputs need shorter steps
        scales, links = network.input_scales(links), jax.device_put(links)
        adam = network.optimiser(rate, self.steps).init(layers)
        checkpoints = [layers]
        status = Status.BUDGET
        stretch = int(
            np.clip(min(self.steps / _CHECKPOINTS, 2e7 / neural.parameter_count(widths)), 1, 100)
        )
        for first in range(0, self.steps, stretch):
            batches = np.array(
                [rng.choice(count, min(self.batch, count), replace=False) for _ in range(stretch)]
            )
            steps = 0 if run.stop[0] else min(stretch, self.steps - first)
            trained, adam = network.train(
                rate, self.steps, layers, adam, scales, links, batches, steps
            )
            jax.block_until_ready(trained)
            if run.stop[0]:
                break
            if not np.isfinite(
                network.rates(trained, scales, jax.tree.map(lambda part: part[:1], links))
            ).all():
                status = Status.DIVERGED
                break
            layers = trained
            if run.history and first >= len(checkpoints) * self.steps / _CHECKPOINTS:
                checkpoints.append(layers)
        return _Trained([*checkpoints, layers], scales, status, max(1, min(64, count)))


@dataclass(frozen=True, eq=False)
class _Trained(Method):
    name: ClassVar[str] = "dnn"

    checkpoints: list[Any]
    scales: Array
    status: Status
    size: int

    def chunk(self, problem: Problem) -> int:
        return self.size

    @full_precision()
    def __call__(self, problem: Problem, run: Run) -> Answer:
        from bitjoule.ris.methods.dnn import network

        links, count = network.inputs(problem, self.size), len(problem)
        precoder, phases = (
            np.asarray(each)[:count]
            for each in network.design(self.checkpoints[-1], self.scales, links)
        )
        history = [
            np.asarray(network.rates(each, self.scales, links), float)[:count]
            for each in self.checkpoints
            if run.history
        ]
        phases = problem.snap(np.nan_to_num(phases, posinf=0, neginf=0).astype(float))
        variables = in_watts(problem, precoder, phases)
        return Answer(variables, self.status, history=np.nan_to_num(history).T if history else None)
