"""The four kinds of policy, with their training options."""

import math
from dataclasses import dataclass
from typing import ClassVar

from bitjoule.core.method import Options, option
from bitjoule.errors import InputError
from bitjoule.neural import parameter_count
from bitjoule.quantum.network import check_widths


@dataclass(frozen=True, kw_only=True)
class Kind(Options):
    """A kind of policy. These training options belong to every kind.

    Args:
        epochs: By default, what makes the kind's usual number of steps, up to 500 epochs.
        batch: Samples in a step.
        validation: The share of the channels that is held out.
        widths: A classical network's hidden layers, or the qubits in each layer of a quantum one.
    """

    name: ClassVar[str]
    supervised: ClassVar[bool] = False
    steps: ClassVar[int]

    epochs: int | None = option(None, 1, 10**6)
    batch: int = option(256, 1, 10**6)
    validation: float = option(0.1, 0.001, 0.9)
    widths: tuple[int, ...] | None = option(None, 1, 10**5)

    def epoch_count(self, samples: int) -> int:
        return self.epochs or min(500, max(1, round(self.steps / math.ceil(samples / self.batch))))

    def shape(self, features: int, users: int) -> tuple[int, ...]:
        """Every layer's width. Refuses one that cannot work."""
        widths = (features, *(self.widths or self._usual(features, users)), users)
        if parameter_count(widths) > 10**8:
            raise InputError(
                f"A network of widths {list(widths)} has over 100 million weights. "
                "Use narrower layers."
            )
        return widths

    def _usual(self, features: int, users: int) -> tuple[int, ...]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ANN(Kind):
    """The published network, on log powers; `floor` is the label of a link that is off."""

    name: ClassVar[str] = "ann"
    supervised: ClassVar[bool] = True
    steps: ClassVar[int] = 150_000

    batch: int = option(128, 1, 10**6)
    rate: float = option(2e-3, 1e-12, 10)
    floor: float = option(-5.0, -30, -0.1)

    def _usual(self, features: int, users: int) -> tuple[int, ...]:
        return tuple(width * math.ceil(users / 4) for width in (128, 64, 32, 16, 8))


@dataclass(frozen=True, kw_only=True)
class DirectANN(Kind):
    """A ReLU network, trained on the objective, with noise of spread `jitter` on ln(gains)."""

    name: ClassVar[str] = "ann-direct"
    steps: ClassVar[int] = 10_000

    rate: float = option(3e-3, 1e-12, 10)
    jitter: float = option(0.8, 0, 10)

    def _usual(self, features: int, users: int) -> tuple[int, ...]:
        return (128, 64) if users <= 4 else (256, 128, 64)


@dataclass(frozen=True, kw_only=True)
class _Quantum(Kind):
    outcomes_per_link: ClassVar[int]

    def shape(self, features: int, users: int) -> tuple[int, ...]:
        inputs = features.bit_length()
        outputs = max(1, (self.outcomes_per_link * users - 1).bit_length())
        widths = self.widths or (inputs, *self._usual(inputs, outputs), outputs)
        if widths[0] < inputs or widths[-1] < outputs:
            raise InputError(
                f"{users} links need at least {inputs} input qubits and {outputs} output qubits. "
                f"Widen {list(widths)}."
            )
        return check_widths(widths, self.batch)


@dataclass(frozen=True, kw_only=True)
class QNN(_Quantum):
    """The paper's network and update. `rounds` is as for `quantum.Network.train`."""

    name: ClassVar[str] = "qnn"
    supervised: ClassVar[bool] = True
    steps: ClassVar[int] = 2900
    outcomes_per_link: ClassVar[int] = 1

    batch: int = option(128, 1, 10**6)
    eta: float = option(1 / 3, 1e-12, 1e3)
    epsilon: float = option(0.1, 1e-12, 1e3)
    rounds: int = option(1, 1, 10_000)

    def _usual(self, inputs: int, outputs: int) -> tuple[int, ...]:
        return tuple(range(inputs - 1, outputs, -1))


@dataclass(frozen=True, kw_only=True)
class DirectQNN(_Quantum):
    """One layer of perceptrons, trained on the objective with Adam."""

    name: ClassVar[str] = "qnn-direct"
    steps: ClassVar[int] = 3600
    outcomes_per_link: ClassVar[int] = 2

    rate: float = option(0.05, 1e-12, 10)
    jitter: float = option(0.3, 0, 10)

    def _usual(self, inputs: int, outputs: int) -> tuple[int, ...]:
        return ()


KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in (QNN, ANN, DirectQNN, DirectANN)}
