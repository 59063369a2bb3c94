"""What the classical kinds share. Their networks are lists of (weights, biases)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import option
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers
from bitjoule.power.methods.policies.kinds.descent import Descent
from bitjoule.power.methods.policies.learner import Lesson, Shape

_MOST_WEIGHTS = 10**8


@dataclass(frozen=True, kw_only=True)
class Classical(Descent):
    def parts(self, network: neural.Layers) -> list[Array]:
        return [part for layer in network for part in layer]

    def assemble(self, parts: list[Array]) -> neural.Layers:
        parts = [as_numbers("A layer", part, Field("", low=-1e30)) for part in parts]
        return list(zip(parts[::2], parts[1::2], strict=True))


@dataclass(frozen=True, kw_only=True)
class Dense(Classical):
    """Fully connected, with hidden layers of these `widths`."""

    format_version: ClassVar[int] = 1

    widths: tuple[int, ...] | None = option(None, 1, 10**5)

    def usual_widths(self, users: int) -> Shape:
        raise NotImplementedError

    def shape(self, features: int, users: int) -> Shape:
        widths = (features, *(self.widths or self.usual_widths(users)), users)
        if neural.parameter_count(widths) > _MOST_WEIGHTS:
            raise InputError(
                f"A network of widths {list(widths)} has over 100 million weights. "
                "Use narrower layers."
            )
        return widths

    def shape_of(self, network: neural.Layers) -> Shape:
        return (len(network[0][0]), *(len(biases) for _, biases in network))

    def step_seconds(self, shape: Shape, users: int) -> float:
        return 1e-4 + self.batch * (1e-10 * neural.parameter_count(shape) + 2e-8 * users**2)

    def initial(self, lesson: Lesson, rng: np.random.Generator) -> neural.Layers:
        return neural.initial_layers(lesson.shape, lambda shape: rng.uniform(-1, 1, shape))
