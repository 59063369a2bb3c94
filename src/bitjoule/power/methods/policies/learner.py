"""What the training loop gives a kind of policy, and what it needs back."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from bitjoule.core.parts import Objective
from bitjoule.fields import Array
from bitjoule.power.model import Links

Shape = tuple[int, ...]  # a network's sizes, in its kind's own terms


class Data(NamedTuple):
    """Samples as a network sees them."""

    inputs: Array
    links: Links
    shares: Array | None  # the labels
    selfish_value: Any = None  # their mean with every link at its cap, in a loss


class Lesson(NamedTuple):
    shape: Shape
    data: Data
    encode: Callable[[Links], Array]
    goal: Objective
    steps: int
    stretch: int  # the steps that fit between two reports of progress
    seed: int


class Learner(Protocol):
    cost_name: str
    stretch: int

    def learn(self, batches: Array) -> Array:
        """Step on each of up to `stretch` rows of samples' numbers. Returns each one's cost."""

    def cost(self, data: Data) -> float: ...

    def network(self) -> Any: ...
