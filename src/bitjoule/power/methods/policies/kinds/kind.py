"""What a kind of policy knows: how it sees a problem, how it learns, and how it answers."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from bitjoule.core.method import Options, option
from bitjoule.fields import Array
from bitjoule.power.methods.objectives import TUNED
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.learner import Learner, Lesson, Shape
from bitjoule.power.model import Links
from bitjoule.power.problem import Problem

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Kind(Options):
    """The fields are options of training. Inference never reads them.

    Args:
        epochs: By default, what makes the kind's usual number of steps, up to 500 epochs.
        batch: Samples in a step.
        validation: The share of the channels that is held out.
    """

    name: ClassVar[str]
    steps: ClassVar[int]
    honours: ClassVar[frozenset[str]] = frozenset(TUNED)
    supervised: ClassVar[bool] = False
    any_size: ClassVar[bool] = False  # whether it serves other numbers of links than it trained on
    format_version: ClassVar[int] = 2  # the first whose readers know this kind

    epochs: int | None = option(None, 1, 10**6)
    batch: int = option(256, 1, 10**6)
    validation: float = option(0.1, 0.001, 0.9)

    def epoch_count(self, samples: int) -> int:
        return self.epochs or min(500, max(1, round(self.steps / math.ceil(samples / self.batch))))

    def shape(self, features: int, users: int) -> Shape:
        """The sizes of a new network. Refuses one that cannot work."""
        raise NotImplementedError

    def step_seconds(self, shape: Shape, users: int) -> float:
        """A rough guess of the time for one step, from its arithmetic."""
        raise NotImplementedError

    def learner(self, lesson: Lesson) -> Learner:
        raise NotImplementedError

    def controls(self) -> dict[str, "Kind"]:
        """Lesser versions that are trained alike and reported beside it, by their titles."""
        return {}

    def view(self, problem: Problem) -> encoding.View:
        return encoding.view(problem, problem.caps()).by_falling_gain()

    def features(self, links: Links, uneven: bool) -> Array:
        return encoding.features(links, uneven)

    def standard(self, links: Links, uneven: bool) -> Array:
        """(2, features): their mean and spread in these training samples."""
        return encoding.standard(self.features(links, uneven))

    def inputs(self, links: Links, standard: Array) -> Array:
        """The standardised features."""
        uneven = standard.shape[1] > encoding.feature_count(links.own.shape[1], False)
        return (self.features(links, uneven) - standard[0]) / standard[1]

    def encode(self, links: Links, standard: Array, shape: Shape) -> Array:
        """What a network of this shape takes."""
        return self.inputs(links, standard)

    def outputs(self, policy: "Policy", inputs: Array, seed: int, first: int) -> Array:
        """(S, L): shares of the view's scale, in its order."""
        raise NotImplementedError

    def chunk(self, problem: Problem) -> int:
        return max(1, 2**15 // problem.entries)

    def shape_of(self, network: Any) -> Shape:
        raise NotImplementedError

    def format_of(self, network: Any) -> int:
        """The first format whose readers can run this network."""
        return self.format_version

    def trusted_sizes(self, policy: "Policy") -> tuple[float, float]:
        """The fewest and the most links that may send, for which its training vouches."""
        return 0, policy.users

    def parts(self, network: Any) -> list[Array]:
        """The network as plain arrays."""
        raise NotImplementedError

    def assemble(self, parts: list[Array]) -> Any:
        """The network of `parts`, which came from a file."""
        raise NotImplementedError
