"""What the learning methods share. Their networks work in single precision."""

from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.fields import Array
from bitjoule.ris.model import squared, transmit_power
from bitjoule.ris.problem import Problem


def single_precision(problem: Problem) -> Problem:
    """The same rates from a budget and noise of 1, since physical magnitudes would vanish."""
    incident, reflected, direct, _ = problem.links()
    if problem.cascade is not None:
        channels = {"cascade": incident * reflected.swapaxes(1, 2)[:, :, None]}
    elif problem.elements:
        scale = np.sqrt(squared(incident).mean((1, 2))[..., None]) + 1e-150
        channels = {"bs_ris": incident[..., 0] / scale, "ris_user": reflected * scale}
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


def in_watts(problem: Problem, precoder: Array) -> Array:
    """A single-precision precoder for a budget of 1, scaled to keep the true one exactly."""
    precoder = np.nan_to_num(precoder, posinf=0, neginf=0).astype(complex)
    share = np.maximum(transmit_power(np, precoder), 1e-200)
    excess = share if problem.spends_all() else np.maximum(share, 1)
    return precoder * np.sqrt(problem.stacked("power") / excess)[:, None, None]
