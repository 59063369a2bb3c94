"""One sample of the reduced problem, as the kernels of all its parts see it.

A point holds, in this order: the surface's free numbers; an amplitude u for each *slot*, which is
one stream of one user; any further numbers of the streams; any multipliers, which a climb leaves
alone; and τ. Slots with u = 0 are left out of the arithmetic.
"""

from types import ModuleType
from typing import Any, NamedTuple

from bitjoule.compiled.jit import inline, view
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import Paths


class Parts(NamedTuple):
    """The modules that a problem needs. The packages say what each must define."""

    elements: ModuleType
    streams: ModuleType
    decoder: ModuleType
    utility: ModuleType
    floors: ModuleType | None
    budgets: ModuleType | None  # beside a single total

    @property
    def has_multipliers(self) -> bool:
        return bool(self.floors or self.budgets or self.utility.HAS_MULTIPLIERS)


class Model(NamedTuple):
    """Each part gets a copy that holds its own state. The search's holds the parts, bound."""

    paths: Paths
    channel: Array  # the served users' rows
    by_channel: Array  # d merit = 2 Re Σ by_channel · d channel
    first_slot: int  # where u starts in a point
    users: Array  # (USER_NUMBERS, K): the rows below
    served: Array  # the slots that have power
    rows: Array  # the rows of the channel that they use
    counts: Array  # of those two
    numbers: Array  # the entries below
    needy: Array  # the slots that must be served
    random: Array  # the state of `uniform`
    has_multipliers: bool
    has_vectors: bool  # whether the streams have further numbers
    is_flat: bool  # the elements' IS_FLAT
    limits_surface: bool  # the budgets' LIMITS_SURFACE
    elements: Any = None
    streams: Any = None
    decoder: Any = None
    budgets: Any = None
    utility: Any = None
    floors: Any = None


# RATE is in nats. SLOPE is the merit's derivative by it, and BEND minus its second derivative.
# ANCHOR and CURVATURE are for `stages.estimate`, and WINS for `streams.seeding`.
WEIGHT, RATE, SLOPE, BEND, ANCHOR, CURVATURE, WINS = range(7)
USER_NUMBERS = 7
SERVED, ROWS = range(2)
# CAP is as in `level`. RATIO turns the streams' numbers into amplitudes, and POWER_STEP says how
# boldly they move. HELD leaves the channel as it is, and ALONE asks for the plain sum of the rates.
# SPLITS_HELD keeps each STAR element's amplitudes. DOUBT is how much of the last climb's merit its
# multipliers left unsettled.
CAP, RATIO, POWER_STEP, HELD, ALONE, SPLITS_HELD, DOUBT = range(7)
NUMBERS = 7


@inline
def nothing(model: Model, _: object) -> None:
    """For a part that has no work at some step."""


@inline
def settled(model: Model, rows: Array) -> float:
    """The `update` of a part that has no multipliers."""
    return 0.0


@view
def served_slots(model: Model) -> Array:
    return model.served[: model.counts[SERVED]]


@view
def served_rows(model: Model) -> Array:
    return model.rows[: model.counts[ROWS]]
