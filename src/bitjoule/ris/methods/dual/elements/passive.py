"""Passive elements, ideal or lossy."""

from typing import Any, NamedTuple

from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.kernels.phases import IDEAL, AmplitudeLaw, pull_back, set_phases
from bitjoule.ris.methods.dual.elements import diagonal
from bitjoule.ris.methods.dual.model import Model, nothing, served_rows
from bitjoule.ris.problem import Problem

IS_FLAT = False
places, laid_out = diagonal.places, diagonal.laid_out
load = begin = nothing


class Passive(NamedTuple):
    size: int
    law: AmplitudeLaw


def new(problem: Problem, dtype: Any) -> Passive:
    if problem.min_amplitude is None:
        return Passive(problem.elements, IDEAL)
    law = problem.min_amplitude, problem.steepness, problem.phase_offset
    return Passive(problem.elements, AmplitudeLaw(*map(float, law)))


@inline
def forward(model: Model, rows: Array) -> None:
    set_phases(model.paths, model.elements.law, rows)


@inline
def backward(model: Model, rows: Array) -> None:
    pull_back(model.paths, served_rows(model), model.by_channel, rows)


@inline
def shake(model: Model, rows: Array, reach: float) -> None:
    diagonal.shake_section(rows, 0, model.elements.size, model.random, reach)
