"""Running the search from Python, in slices of work."""

import math
from dataclasses import dataclass

from bitjoule.compiled.control import Control
from bitjoule.power.kernels.network import Network, Samples
from bitjoule.power.kernels.sides import Sides
from bitjoule.power.methods.certified import budgets
from bitjoule.power.methods.certified.branching import Limits, certify
from bitjoule.power.methods.certified.pool import new_pool, with_space

NO_LIMIT = 2**62


@dataclass
class Search:
    """Of a chunk of samples, one after the other. `samples` always holds the answers so far."""

    net: Network
    control: Control
    samples: Samples
    sides: Sides | None
    objective: str
    tol: float
    max_boxes: int
    warm: bool  # whether `samples` holds powers to start from

    def __post_init__(self) -> None:
        self.pool = new_pool(self.net, self.sides, budgets.POOL_BYTES)
        self.pass_seconds = budgets.pass_seconds(
            self.net.size, self.objective, self.sides is not None
        )
        self.slice = math.ceil(budgets.SLICE_SECONDS / self.pass_seconds)

    @property
    def best(self) -> float:
        return float(self.pool.progress[0]["best"])

    @property
    def passes(self) -> int:
        return int(self.pool.progress[0]["passes"])

    @property
    def boxes(self) -> int:
        return int(self.pool.progress[0]["boxes"])

    @property
    def seconds(self) -> float:
        """Nominal ones, spent on the sample at hand."""
        return self.passes * self.pass_seconds

    def begin(self, first: int) -> int:
        """Give each sample from `first` on a slice. Returns the first that needs more."""
        return self._call(first, self.slice, resume=False)

    def go_on(self, sample: int) -> bool:
        """Give that sample another slice. Returns whether it needs yet more."""
        return self._call(sample, self.passes + self.slice, resume=True) == sample

    def _call(self, first: int, passes: int, resume: bool) -> int:
        self.pool = with_space(self.pool)
        limits = Limits(self.tol, min(self.tol, budgets.DEFAULT_TOL), self.max_boxes, passes)
        work = self.net, self.control, self.samples, self.sides, self.pool
        return int(certify(*work, limits, first, self.warm, resume))
