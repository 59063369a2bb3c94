"""Which kernels a problem needs, and where their numbers lie in a point."""

import functools
import importlib
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.interfaces import ABSENT
from bitjoule.compiled.simd import padded
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import Paths
from bitjoule.ris.methods.dual import elements, streams, utilities
from bitjoule.ris.methods.dual.model import NUMBERS, USER_NUMBERS, Model, Parts
from bitjoule.ris.problem import Problem

# Modules are named here and imported on use, so that a plain problem loads only its own.
_ELEMENTS = {"passive": "passive", "active": "active", "star": "star", "beyond-diagonal": "blocks"}
_UTILITIES = {
    "sum-rate": "ratio",
    "energy-efficiency": "ratio",
    "max-min": "max_min",
    "proportional-fair": "proportional_fair",
    "least-power": "least_power",
}
_STAGES = {"passive": "discrete", "star": "switched"}  # for a discrete surface of each kind
_CROWD, _FEW_USERS = 2, 16  # from this many users for each antenna and beside, M × M is quicker


@functools.cache
def _module(*names: str) -> ModuleType:
    return importlib.import_module(".".join([__package__ or "", *names]))


def _decoder(problem: Problem) -> str:
    if problem.users > _CROWD * problem.antennas + _FEW_USERS and not problem.picks_users():
        return "crowded"
    return "joint" if problem.shape.streams > 1 else "linear"


def parts_of(problem: Problem) -> Parts:
    budgets = None
    if not problem.has_one_budget():
        budgets = _module("budgets", "antennas" if problem.hardware.is_linear else "amplifiers")
    single = budgets is None and problem.shape.rows == problem.users
    return Parts(
        elements=_module("elements", _ELEMENTS[problem.hardware.kind]),
        streams=_module("streams", "single" if single else "rows"),
        decoder=_module("decoders", _decoder(problem)),
        utility=_module("utilities", _UTILITIES[problem.goal.name]),
        floors=_module("floors") if problem.floors else None,
        budgets=budgets,
    )


def stages_of(problem: Problem, resumed: bool) -> list[ModuleType]:
    """The races to run in turn. Discrete phases go on from the continuous optimum."""
    continuous = _module("stages", "continuous")
    if not (problem.hardware.is_discrete and problem.elements):
        return [continuous]
    discrete = _module("stages", _STAGES[problem.hardware.kind])
    return [discrete] if resumed or problem.levels() is None else [continuous, discrete]


class Layout(NamedTuple):
    surface: Array | slice  # the places of its free numbers
    slots: slice
    vectors: slice
    utility: int
    floors: int
    prices: slice
    size: int

    @classmethod
    def of(cls, problem: Problem, parts: Parts) -> "Layout":
        surface, first_slot = parts.elements.places(problem)
        vectors = first_slot + problem.users * problem.shape.streams
        utility = vectors + parts.streams.size(problem.shape)
        floors = utility + parts.utility.size(problem)
        prices = floors + (parts.floors.size(problem) if parts.floors else 0)
        end = prices + (problem.limits().shape[1] + 1 if parts.budgets else 0)
        spans = slice(first_slot, vectors), slice(vectors, utility)
        return cls(surface, *spans, utility, floors, slice(prices, end), padded(end + 1))


def new_model(
    problem: Problem, parts: Parts, layout: Layout, paths: Paths, uplinks: Any, rows: Array
) -> Model:
    """With its parts bound. `uplinks` is the state of the streams, and `rows` that of L-BFGS."""
    slots = problem.users * problem.shape.streams
    common = Model(
        paths,
        uplinks.channel,
        uplinks.by_channel,
        first_slot=layout.slots.start,
        users=np.zeros((USER_NUMBERS, problem.users)),
        served=np.zeros(slots, np.int64),
        rows=np.zeros(problem.shape.rows, np.int64),
        counts=np.zeros(2, np.int64),
        numbers=np.zeros(NUMBERS),
        needy=np.zeros(slots, bool),
        random=np.zeros(1, np.uint64),
        has_multipliers=parts.has_multipliers,
        has_vectors=layout.vectors.stop > layout.vectors.start,
        is_flat=parts.elements.IS_FLAT,
        limits_surface=bool(parts.budgets and parts.budgets.LIMITS_SURFACE),
    )
    surface = common._replace(elements=parts.elements.new(problem, rows.dtype))
    sender = (surface if common.limits_surface else common)._replace(
        streams=uplinks,
        decoder=parts.decoder.new(problem.shape),
        budgets=parts.budgets and parts.budgets.new(problem, layout.prices.start, rows.dtype),
    )
    objective = common._replace(utility=parts.utility.new(problem, layout.utility))
    floors = ABSENT
    if parts.floors:
        floored = common._replace(floors=parts.floors.new(problem, layout.floors))
        floors = utilities.INTERFACE.bind(parts.floors, floored, rows)
    return common._replace(
        elements=elements.INTERFACE.bind(parts.elements, surface, rows),
        streams=streams.INTERFACE.bind(
            parts.streams.kernels(parts.budgets, parts.decoder), sender, rows
        ),
        utility=utilities.INTERFACE.bind(parts.utility, objective, rows),
        floors=floors,
    )
