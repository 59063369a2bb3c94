"""The samples of a training: their split, their labels, and the solver that judges them."""

import numpy as np

from bitjoule.core.method import Method
from bitjoule.core.seeds import generator
from bitjoule.core.solving import solve
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.power.labels import REMEDY, read_labels
from bitjoule.power.methods.certified import MOST_CERTIFIED, Global
from bitjoule.power.methods.general import General
from bitjoule.power.methods.local import Local
from bitjoule.power.problem import Problem
from bitjoule.power.result import Result

_FEWEST_CHANNELS = 20
_LEAST_LABEL_SHARE = 0.9  # of the optimum, for powers that come without a result to vouch for them


def split_by_channel(problem: Problem, share: float, seed: int) -> tuple[Array, Array]:
    """Shuffled sample numbers for training and for validation. Equal gains stay on one side."""
    gains = np.broadcast_to(problem.gains, (len(problem), problem.users, problem.users))
    rows = np.ascontiguousarray(gains).reshape(len(problem), -1)
    distinct, channel = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)
    if len(distinct) < _FEWEST_CHANNELS:
        raise InputError(
            f"Too few samples: there are {len(distinct)} different channels. Training needs at "
            f"least {_FEWEST_CHANNELS}, and does well from a few thousand."
        )
    rng = generator(seed, "split")
    held = (rng.permutation(len(distinct)) < max(1, round(share * len(distinct))))[channel]
    return rng.permutation(np.flatnonzero(~held)), rng.permutation(np.flatnonzero(held))


def solver_for(problem: Problem) -> Method:
    """The best that handles the problem at its size."""
    tuned = [Global(), Local()] if problem.users <= MOST_CERTIFIED else [Local()]
    return next((each for each in tuned if not each.ignores(problem)), General())


def affordable(problem: Problem) -> int:
    """How many samples the solver labels in about a second."""
    return int(np.clip(1 / solver_for(problem).seconds(problem), 32, 10_200))


def checked_labels(problem: Problem, labels: object) -> Array:
    power = read_labels(problem, labels)
    if isinstance(labels, Result):
        return power
    count = min(len(problem), affordable(problem), 1000)
    probe = generator(0, "probe").choice(len(problem), count, replace=False)
    reached = problem[probe].score(power[probe])["value"].mean()
    optimum = solve(problem[probe], solver_for(problem)).value.mean()
    if reached < _LEAST_LABEL_SHARE * optimum:
        raise InputError(
            f"The labels reach only {reached / optimum:.0%} of the optimum, so they seem to solve "
            f"another problem. {REMEDY}"
        )
    return power
