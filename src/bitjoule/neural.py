"""Fully connected networks. The forward pass serves JAX in training and NumPy in inference."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

Layers = list[tuple[Any, Any]]  # weights (inputs, outputs) and biases


def initial_layers(widths: Sequence[int], uniform: Callable[[tuple[int, ...]], Any]) -> Layers:
    """Entries uniform in ±1/√inputs. `uniform(shape)` draws from [−1, 1]."""
    return [
        (
            uniform((inputs, outputs)) / math.sqrt(max(inputs, 1)),
            uniform((outputs,)) / math.sqrt(max(inputs, 1)),
        )
        for inputs, outputs in itertools.pairwise(widths)
    ]


def relu(xp: Any, x: Any) -> Any:
    return xp.where(x > 0, x, 0)


def elu(xp: Any, x: Any) -> Any:
    return xp.where(x > 0, x, xp.exp(xp.minimum(x, 0)) - 1)


def sigmoid(xp: Any, x: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(0.5 * x)


def forward(
    xp: Any, layers: Layers, x: Any, activations: Sequence[Callable[[Any, Any], Any]] = (relu,)
) -> Any:
    """The activations take turns. The last layer is linear."""
    for (weights, biases), activation in zip(
        layers[:-1], itertools.cycle(activations), strict=False
    ):
        x = activation(xp, x @ weights + biases)
    return x @ layers[-1][0] + layers[-1][1]


def parameter_count(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(widths))
