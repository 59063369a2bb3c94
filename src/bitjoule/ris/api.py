"""Solving, scoring and comparing RIS problems."""

import numpy as np
from numpy.typing import ArrayLike

from bitjoule.core.family import Family
from bitjoule.core.job import Job
from bitjoule.core.method import Method
from bitjoule.core.result import Evaluation
from bitjoule.errors import InputError
from bitjoule.fields import Array, whole_number
from bitjoule.ris import axes
from bitjoule.ris.design import DRAWS, Design
from bitjoule.ris.loading import load, read_tables
from bitjoule.ris.methods.ablations import NoRIS, RandomPhases, Rounded, Trusting
from bitjoule.ris.methods.alternating.method import AO, WMMSE
from bitjoule.ris.methods.dnn.method import DNN
from bitjoule.ris.methods.dual.method import Dual
from bitjoule.ris.methods.general.method import General
from bitjoule.ris.methods.gmlb.method import GMLB, GMML, DualGMLB, UnregulatedGMLB
from bitjoule.ris.methods.random import Random
from bitjoule.ris.methods.sdr.method import SDR
from bitjoule.ris.methods.zf.method import ZF
from bitjoule.ris.problem import Problem
from bitjoule.ris.result import Result
from bitjoule.ris.scenarios.geometric import geometric
from bitjoule.ris.scenarios.moving import moving
from bitjoule.ris.scenarios.rician import rician
from bitjoule.ris.surfaces.by_coefficients import PassiveByCoefficients

_METHODS: tuple[type[Method], ...] = (
    Dual,
    General,
    WMMSE,
    AO,
    ZF,
    SDR,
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
    read_tables=read_tables,
)
_JOB: Job[Problem, Result] = Job(FAMILY, Result)
solve, compare, load_result = _JOB.solve, _JOB.compare, _JOB.load_result


def evaluate(
    problem: Problem,
    precoder: ArrayLike,
    phases: ArrayLike | None = None,
    *,
    coefficients: ArrayLike | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Evaluation:
    """Score anyone's precoder and surface, and name any constraint that they break.

    Give the surface as `coefficients`, or a passive one as `phases`. With `csi_error`, rates are
    means over `draws` samples of the true channels.
    """
    FAMILY.check(problem)
    draws, seed = whole_number("draws", draws, 1, 10**8), whole_number("seed", seed, 0)

    def design(chunk: Problem, *variables: Array) -> Design:
        return Design(chunk, np, *variables, draws=draws, seed=seed)

    passive = "phases" in problem.VARIABLES
    if phases is not None and (coefficients is not None or not passive):
        remedy = "Give either, not both." if passive else "Give coefficients=… alone."
        raise InputError(f"Phases stand for the coefficients of a passive surface. {remedy}")
    if passive and coefficients is not None:
        hardware = PassiveByCoefficients(problem.hardware)
        variables = axes.variables(axes.declared(vars(problem)), hardware.variable)
        problem = problem._with(hardware=hardware, VARIABLES=variables)
    return problem.evaluate((precoder, coefficients if phases is None else phases), design)
