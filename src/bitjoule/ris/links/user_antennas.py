"""Users with several antennas, who each decode their own streams jointly.

rate_k = log2 det(I + (noise_k·I + Σ_{i≠k} C_k W_i W_iᴴ C_kᴴ)⁻¹ C_k W_k W_kᴴ C_kᴴ)
"""

import math
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Count, Keywords, count_keyword
from bitjoule.errors import InputError
from bitjoule.fields import AXES
from bitjoule.ris.design import Design
from bitjoule.ris.links.link import Layer
from bitjoule.ris.model import squared
from bitjoule.shapes import off_diagonal


class UserAntennaKeywords(Keywords):
    user_antennas: Count = count_keyword(AXES["R"][1], help="R: each user's antennas.")
    streams: Count = count_keyword(
        AXES["R"][1], needs="user_antennas", help="D for each user; min(R, M) by default."
    )


class UserAntennas(Layer):
    name = "user_antennas"
    keywords = UserAntennaKeywords
    format_version = 2

    def complete(self, problem: Any) -> None:
        vars(problem)["streams"] = problem.shape.streams

    def check(self, problem: Any) -> None:
        most = min(problem.user_antennas, problem.antennas)
        if problem.streams > most:
            raise InputError(
                f"streams is {problem.streams}, but {problem.user_antennas} user antennas and "
                f"{problem.antennas} antennas carry at most {most}. Give fewer."
            )

    def rates(self, design: Design) -> Tensor:
        """By orthogonalising rows, since a covariance would lose the noise at high SNR."""
        xp, (carriers, users, user_antennas, streams, _) = design.xp, design.shape
        heard = design.heard.reshape(-1, carriers, users, user_antennas, users, streams)
        wanted = xp.einsum("sfkrkd->sfkrd", heard)
        others = (heard * off_diagonal(users)[:, None, :, None]).reshape(*wanted.shape[:-1], -1)
        unwanted = design.problem.hardware.unwanted(design, others)
        root = xp.sqrt(design.problem.stacked("noise"))[:, None, :, None, None]
        wanted, unwanted = wanted / root, unwanted / root
        if user_antennas > unwanted.shape[-1] + streams:  # the sources are fewer to go through
            columns = xp.concatenate([unwanted, wanted], -1)
        else:
            columns = _whitened(xp, wanted, unwanted)
        excess = [excess for _, excess in _orthogonal(xp, columns.swapaxes(-1, -2), 0)]
        return xp.log1p(xp.stack(excess[-streams:], -1)).sum((1, 3)) / (math.log(2) * carriers)


def _orthogonal(xp: Any, rows: Tensor, carried: int) -> list[tuple[Tensor, Tensor]]:
    """Gram–Schmidt on the rows of [rows | I], whose first `carried` columns only ride along.

    Gives each row's carried part, and its squared length less 1.
    """
    count, found = rows.shape[-2], []
    rows = xp.concatenate([rows, xp.zeros((*rows.shape[:-1], count))], -1)
    for i in range(count):
        row, rest = rows[..., 0, :], rows[..., 1:, :]
        excess = squared(row[..., carried:]).sum(-1)
        overlap = (rest[..., carried:] * row[..., None, carried:].conj()).sum(-1)
        whole = row + (np.arange(row.shape[-1]) == row.shape[-1] - count + i)
        rows = rest - (overlap / (1 + excess[..., None]))[..., None] * whole[..., None, :]
        found.append((row[..., :carried].copy(), excess))  # a view would keep all the rows
    return found


def _whitened(xp: Any, wanted: Tensor, unwanted: Tensor) -> Tensor:
    """L⁻¹ · wanted, where L Lᴴ = I + unwanted · unwantedᴴ."""
    rows = _orthogonal(xp, xp.concatenate([wanted, unwanted], -1), wanted.shape[-1])
    return xp.stack([row / xp.sqrt(1 + excess[..., None]) for row, excess in rows], -2)
