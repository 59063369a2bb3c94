"""What training achieved, beside what takes no training."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any, Self

from bitjoule.core.tables import format_table
from bitjoule.fields import Array
from bitjoule.quantum.devices import Resources

HISTORIES = (
    "batch_cost",
    "training_cost",
    "validation_cost",
    "training_mse",
    "validation_mse",
    "validation_share",
)


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Print it for a table.

    `history` has `batch_cost` for each step, and the other `HISTORIES` before training and after
    each epoch. MSE compares powers with the optimum's, as shares of p_max. `means` holds each
    contender's mean value on held-out channels, the reference first. A quantum policy's report also
    has the size of its circuit, in one- and two-qubit gates.
    """

    history: dict[str, Array]
    means: dict[str, float]
    cost_name: str
    unit: str
    training_samples: int
    validation_samples: int
    best_epoch: int
    seconds: float
    interrupted: bool
    qubits: int | None = None
    two_qubit_gates: int | None = None
    depth: int | None = None
    upper_bounds: bool = False  # whether those two are

    def with_resources(self, resources: Resources | None) -> Self:
        return self if resources is None else dataclasses.replace(self, **resources._asdict())

    def settings(self) -> dict[str, Any]:
        """What a file holds as text. The circuit's size follows from the network."""
        apart = ("history", *Resources._fields)
        return {name: each for name, each in vars(self).items() if name not in apart}

    @property
    def shares(self) -> dict[str, float]:
        best = next(iter(self.means.values()))
        return {name: mean / best if best else 1.0 for name, mean in self.means.items()}

    def __repr__(self) -> str:
        rows = [
            [name, f"{mean:.6g}", f"{self.shares[name]:.2%}"] for name, mean in self.means.items()
        ]
        epochs = len(self.history["validation_cost"]) - 1
        lines = [
            f"{'Interrupted' if self.interrupted else 'Trained'} after {self.seconds:.1f} s on "
            f"{self.training_samples:,} samples; kept epoch {self.best_epoch} of {epochs}."
        ]
        if self.qubits:
            most = "at most " if self.upper_bounds else ""
            lines.append(
                f"Its circuit has {self.qubits} qubits, {most}{self.two_qubit_gates:,} two-qubit "
                f"gates and a depth of {most}{self.depth:,}."
            )
        lines.append(f"On {self.validation_samples:,} samples of other channels:")
        return "\n".join([*lines, format_table(["", f"mean ({self.unit})", "share"], rows)])

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Draw cost and MSE against the epoch. Returns the figure, and saves it if given a path."""
        from bitjoule.plots import training

        return training(self, path)
