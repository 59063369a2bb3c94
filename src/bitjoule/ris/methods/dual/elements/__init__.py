"""The surface's kernels. Each module mirrors a `Surface`, on the same free numbers.

Beside the kernels below, it has `new(problem, dtype)`: its state. `places(problem)`: where the free
numbers lie in a point, and the room that they take. `laid_out(problem, links)`: the links as it
wants them packed. `IS_FLAT`: whether steps gain little long before the top, so that the last climb
must go on further.
"""

from bitjoule.compiled.interfaces import Interface
from bitjoule.fields import Array

INTERFACE = Interface()


@INTERFACE.declare
def load(part: Array, s: int) -> None:
    """Set up sample s."""


@INTERFACE.declare
def begin(part: Array, rows: Array) -> None:
    """Tidy the point before a climb."""


@INTERFACE.declare
def forward(part: Array, rows: Array) -> None:
    """Set the coefficients."""


@INTERFACE.declare
def backward(part: Array, rows: Array) -> None:
    """Set the gradient and the scale, given `by_channel`."""


@INTERFACE.declare
def shake(part: Array, rows: Array, reach: float) -> None:
    """Move at random, by angles up to `reach`."""
