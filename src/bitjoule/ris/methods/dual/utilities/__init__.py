"""The objectives' kernels, and the floors'. Each module mirrors an `Objective`, and adds a term.

Beside the kernels below, it has `new(problem, at)`: its state. `size(problem)`: its multipliers in
a point, which start at `at`. An objective's also has `HAS_MULTIPLIERS`. `charges(problem)`: for
each sample, whether spending costs it anything. `rising(problem, rates)`: which rates take up the
power that the floors leave over, in proportion.
"""

from bitjoule.compiled.interfaces import Interface
from bitjoule.fields import Array

INTERFACE = Interface()


@INTERFACE.declare
def load(part: Array, s: int, peak: float) -> float:
    """Set up sample s, whose best SNR is `peak`. Returns a first power to spend."""


@INTERFACE.declare
def merit(part: Array, rows: Array, spent: float) -> tuple[float, float]:
    """The term, and what it loses by ln spent. It sets SLOPE and BEND; the floors add to those."""


@INTERFACE.declare
def reset(part: Array, rows: Array) -> None:
    """Set the multipliers for a new start."""


@INTERFACE.declare
def update(part: Array, rows: Array) -> float:
    """Move the multipliers. Returns roughly how much of the merit is still in doubt."""
