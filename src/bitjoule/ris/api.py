"""Solving, scoring and comparing RIS problems."""

from typing import Any

import numpy as np

from bitjoule.core.family import Family
from bitjoule.core.job import Job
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
_JOB: Job[Problem, Result] = Job(FAMILY, Result)
solve, compare, load_result = _JOB.solve, _JOB.compare, _JOB.load_result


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
