"""Solving, scoring and comparing RIS problems."""

import os
from typing import Any

import numpy as np

from bitjoule.core import comparison, solving
from bitjoule.core.energy import Meter
from bitjoule.core.family import Family, MethodLike
from bitjoule.core.method import Method
from bitjoule.core.result import Evaluation
from bitjoule.fields import Array, whole_number
from bitjoule.ris.design import DRAWS, Design
from bitjoule.ris.loading import load
from bitjoule.ris.methods.ablations import NoRIS, RandomPhases, Rounded, Trusting
from bitjoule.ris.methods.alternating.method import AO, WMMSE
from bitjoule.ris.methods.dnn.method import DNN
from bitjoule.ris.methods.dual.method import Dual
from bitjoule.ris.methods.general.method import General
from bitjoule.ris.methods.gmlb.method import GMLB, GMML, DualGMLB, UnregulatedGMLB
from bitjoule.ris.methods.random import Random
from bitjoule.ris.problem import Problem
from bitjoule.ris.result import Result
from bitjoule.ris.scenarios import geometric, moving, rician

_METHODS: tuple[type[Method], ...] = (
    Dual,
    General,
    WMMSE,
    AO,
    Random,
    RandomPhases,
    NoRIS,
    Rounded,
    Trusting,
)
_METHODS += (GMLB, UnregulatedGMLB, GMML, DualGMLB, DNN)
FAMILY = Family(
    name="ris",
    problem=Problem,
    methods={method.name: method for method in _METHODS},
    solvers=("dual", "general"),
    baselines=("ao", "wmmse", "random-phases", "no-ris", "random"),
    scenarios={"rician": rician, "geometric": geometric, "moving": moving},
    load=load,
)


def solve(
    problem: Problem,
    method: MethodLike | None = None,
    *,
    seed: int = 0,
    start: Any = None,
    history: bool = False,
    threads: int | None = None,
    meter: Meter | None = None,
    progress: solving.Progress | None = None,
) -> Result:
    """Find a precoder and phases for every sample.

    Args:
        method: A name, an object that carries options, or your own function from one sample's
            `Problem` to `(precoder, phases)`. By default `dual`, or `general` for what that refuses.
        seed: The same seed gives the same answer, whatever the number of threads.
        start: An earlier `Result`, or `(precoder, phases)`, to track from.
        history: Also return the best value after each step.
        threads: Every core by default.
        meter: Meter energy, and keep compilation, training and solving apart in `costs`.
        progress: Called with the samples done and their total.
    """
    FAMILY.check(problem)
    result: Result = solving.solve(
        problem,
        FAMILY.default(problem) if method is None else FAMILY.method(method),
        seed=seed,
        start=start,
        history=history,
        threads=threads,
        meter=meter,
        progress=progress,
    )
    return result


def evaluate(
    problem: Problem, precoder: Any, phases: Any = None, *, draws: int = DRAWS, seed: int = 0
) -> Evaluation:
    """Score anyone's precoder (S, M, K) and phases (S, N), and name any constraint that they break.

    With `csi_error`, rates are means over `draws` samples of the true channels.
    """
    FAMILY.check(problem)
    draws, seed = whole_number("draws", draws, 1, 10**8), whole_number("seed", seed, 0)

    def design(chunk: Problem, *variables: Array) -> Design:
        return Design(chunk, np, *variables, draws=draws, seed=seed)

    return problem.evaluate((precoder, phases), design)


def compare(
    problem: Problem, methods: comparison.Methods = None, **options: Any
) -> comparison.Comparison:
    """Run methods, given as a list or as a dict by label, on the same channels.

    Options are `seed`, `history`, `threads` and `progress` as for `solve`, and `watts` per busy
    core, to estimate energy where it cannot be measured.
    """
    return comparison.compare(FAMILY, problem, methods, **options)


def load_result(path: str | os.PathLike[str]) -> Result:
    """Open a result that `Result.save` wrote."""
    return Result.load(path)
