"""Solving, scoring and comparing power problems."""

import os
from typing import Any

from bitjoule.core import comparison, solving
from bitjoule.core.energy import Meter
from bitjoule.core.family import Family, MethodLike
from bitjoule.core.result import Evaluation
from bitjoule.power.loading import load
from bitjoule.power.methods.baselines import SCA, WMMSE, BestLink, FullPower, OnOff, Selfish
from bitjoule.power.methods.certified import Global
from bitjoule.power.methods.general import General
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.policies.policy import load_policy
from bitjoule.power.problem import Problem
from bitjoule.power.result import Result
from bitjoule.power.scenarios import multicell

_METHODS = (Global, General, Local, SCA, WMMSE, OnOff, Selfish, BestLink, FullPower)
FAMILY = Family(
    name="power",
    problem=Problem,
    methods={method.name: method for method in _METHODS},
    solvers=("global", "general"),
    baselines=tuple(method.name for method in _METHODS[2:]),
    scenarios={"multicell": multicell},
    load=load,
    load_policy=load_policy,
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
    """Find the powers for every sample.

    `method` is a name, an object that carries options, a policy, or your own function from one
    sample's `Problem` to its powers. By default it is `global`, or `general` for what that
    refuses. `start` gives `local` and `general` their first powers. The other arguments
    are those of `bitjoule.ris.solve`.
    """
    FAMILY.check(problem)
    return solving.solve(
        problem,
        FAMILY.default(problem) if method is None else FAMILY.method(method),
        seed=seed,
        start=start,
        history=history,
        threads=threads,
        meter=meter,
        progress=progress,
    )


def evaluate(problem: Problem, power: Any) -> Evaluation:
    """Score anyone's powers (S, L), and name any constraint that they break."""
    FAMILY.check(problem)
    return problem.evaluate((power,))


def compare(
    problem: Problem, methods: comparison.Methods = None, **options: Any
) -> comparison.Comparison:
    """Run several methods on the same gains. The options are those of `bitjoule.ris.compare`."""
    return comparison.compare(FAMILY, problem, methods, **options)


def load_result(path: str | os.PathLike[str]) -> Result:
    """Open a result that `Result.save` wrote."""
    return Result.load(path)
