"""The training loop of a quantum network, which the `qnn` policy shares."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bitjoule.core.seeds import generator
from bitjoule.fields import Array, number, whole_number
from bitjoule.quantum import update

if TYPE_CHECKING:
    from bitjoule.quantum.network import Network

ROUND_BATCHES = 100
_JUDGED_BATCHES = 20  # the last of a round, on which it is judged


class Trainer:
    """Steps `network` through batches of fixed states, as `States.vectors`, and targets."""

    def __init__(
        self,
        network: "Network",
        states: Array,
        targets: Array,
        eta: float,
        epsilon: float,
        rounds: int = 1,
        seed: int = 0,
    ) -> None:
        self.network = network
        self._states, self._targets = states, targets
        self._rate = number("eta", eta, 1e-12, 1e3) * number("epsilon", epsilon, 1e-12, 1e3)
        rivals = whole_number("rounds", rounds, 1, 10_000) - 1
        self._rival_seeds = list(generator(seed, "rounds").integers(2**62, size=rivals))

    def learn(self, batches: Array) -> Array:
        """Step on each row of sample numbers. Returns the fidelity before each step."""
        if self._rival_seeds:
            self.network = self._best_start(batches[:ROUND_BATCHES])
            self._rival_seeds = []
        fidelities = []
        for network, fidelity in self._steps(self.network, batches):
            self.network = network
            fidelities.append(fidelity)
        return np.array(fidelities)

    def _best_start(self, batches: Array) -> "Network":
        """Of the network and a fresh one for each further round, which ends these batches best."""

        def final_fidelity(start: "Network") -> float:
            fidelities = [fidelity for _, fidelity in self._steps(start, batches)]
            return sum(fidelities[-_JUDGED_BATCHES:])

        fresh = [self.network.random(self.network.widths, seed) for seed in self._rival_seeds]
        return max([self.network, *fresh], key=final_fidelity)

    def _steps(self, network: "Network", batches: Array) -> Iterator[tuple["Network", float]]:
        _, rank, size = self._states.shape
        for batch in batches:
            # Fidelity is linear in ρ, so each vector of a mixed state counts as a sample.
            vectors = self._states[batch].reshape(-1, size)
            targets = np.repeat(self._targets[batch], rank, 0)
            gradients, fidelity = update.gradients(network.isometries, vectors, targets)
            network = network.rotated(gradients, self._rate / len(batch))
            yield network, rank * fidelity
