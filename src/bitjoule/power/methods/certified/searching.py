"""Running the search from Python, in slices of work."""

import math
from dataclasses import dataclass

from bitjoule.compiled.control import Control
from bitjoule.power.kernels.network import Network, Samples
from bitjoule.power.kernels.rows import WORK
from bitjoule.power.kernels.sides import Sides
from bitjoule.power.kernels.work import SPENT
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
    def _counted_work(self) -> float:
        return float(self.net.state[WORK, SPENT])

    @property
    def seconds(self) -> float:
        """Nominal ones, spent on the sample at hand."""
        return self.passes * self.pass_seconds + self._counted_work

    def begin(self, first: int) -> int:
        """Give each sample from `first` on a slice. Returns the first that needs more."""
        return self._call(first, 0, 0.0, resume=False)

    def go_on(self, sample: int) -> bool:
        """Give that sample another slice. Returns whether it needs yet more."""
        return self._call(sample, self.passes, self._counted_work, resume=True) == sample

    def _call(self, first: int, passes: int, work: float, resume: bool) -> int:
        """For one slice more than these `passes` and this `work`."""
        self.pool = with_space(self.pool)
        limits = Limits(
            tol=self.tol,
            drop_tol=min(self.tol, budgets.DEFAULT_TOL),
            boxes=self.max_boxes,
            passes=passes + self.slice,
            work=work + budgets.SLICE_SECONDS,
        )
        arrays = self.net, self.control, self.samples, self.sides, self.pool
        return int(certify(*arrays, limits, first, self.warm, resume))
