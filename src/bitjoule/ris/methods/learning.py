"""What the learning methods share. Their networks work in single precision."""

from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.fields import Array
from bitjoule.ris.fitting import at_the_budgets, within_budgets
from bitjoule.ris.model import squared
from bitjoule.ris.problem import Problem


def single_precision(problem: Problem) -> Problem:
    """The same rates from a budget and noise of 1, since physical magnitudes would vanish."""
    incident, reflected, direct, _ = problem.links()
    if problem.cascade is not None:
        channels = {"cascade": (incident * reflected[..., None]).transpose(0, 2, 3, 1)}
    elif problem.elements:
        scale = np.sqrt(squared(incident).mean((2, 3))[..., None]) + 1e-150
        channels = {"bs_ris": incident[:, 0] / scale, "ris_user": reflected * scale}
    else:
        channels = {}
    arrays: dict[str, Any] = {
        name: array.astype(np.complex64) for name, array in (channels | {"direct": direct}).items()
    }
    ones = np.ones(problem.users, np.float32)
    return problem[:]._with(**arrays, power=ones[0, ...], noise=ones)


def as_complex(rows: Tensor) -> Tensor:
    """Rows of 2K reals as rows of K complex numbers."""
    half = rows.shape[-1] // 2
    return rows[..., :half] + 1j * rows[..., half:]


def unit(x: Tensor) -> Tensor:
    return x / (squared(x).sum() + 1e-30) ** 0.5


def in_watts(problem: Problem, precoder: Array, setting: Array) -> tuple[Array, ...]:
    """The variables, from a single-precision precoder in shares of the most that can be sent."""
    precoder = np.nan_to_num(precoder, posinf=0, neginf=0).astype(complex)
    precoder = (precoder.T * np.sqrt(problem.unit_power() * problem.headroom())).T
    fit = at_the_budgets if problem.spends_all() else within_budgets
    return fit(problem.design(precoder, setting)).variables
