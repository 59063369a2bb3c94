"""Solving, scoring and comparing power problems."""

from typing import Any

from bitjoule.core.family import Family
from bitjoule.core.job import Job
from bitjoule.core.result import Evaluation
from bitjoule.power.loading import load
from bitjoule.power.methods.baselines import SCA, WMMSE, BestLink, FPLinQ, FullPower, OnOff, Selfish
from bitjoule.power.methods.certified import Global
from bitjoule.power.methods.general import General
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.policies.loading import load_policy
from bitjoule.power.problem import Problem
from bitjoule.power.result import Result
from bitjoule.power.scenarios import cell_free, d2d, multicell, rayleigh

_METHODS = (Global, General, Local, SCA, WMMSE, FPLinQ, OnOff, Selfish, BestLink, FullPower)
FAMILY = Family(
    name="power",
    problem=Problem,
    methods={method.name: method for method in _METHODS},
    solvers=("global", "general"),
    baselines=tuple(method.name for method in _METHODS[2:]),
    scenarios={each.__name__: each for each in (multicell, rayleigh, d2d, cell_free)},
    load=load,
    load_policy=load_policy,
)
_JOB: Job[Problem, Result] = Job(FAMILY, Result)
solve, compare, load_result = _JOB.solve, _JOB.compare, _JOB.load_result


def evaluate(problem: Problem, power: Any) -> Evaluation:
    """Score anyone's powers (S, L), and name any constraint that they break."""
    FAMILY.check(problem)
    return problem.evaluate((power,))
