"""Priced budgets, wᴴ Λ w, kept as a diagonal plus a few rows: M × M would not fit for large M."""

from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array


class QuadraticForm(NamedTuple):
    """Λ = diag(diagonal) + rowsᴴ · rows, on each carrier."""

    diagonal: Array | float = 0.0  # (S, M)
    rows: tuple[Array, ...] = ()  # each (S, F, any, M)

    def plus(self, other: "QuadraticForm") -> "QuadraticForm":
        return QuadraticForm(self.diagonal + other.diagonal, self.rows + other.rows)


class Whitening:
    """T with T Tᴴ = Λ⁻¹. An antenna whose diagonal entry is infinite gets nothing.

    With rows · diagonal^−½ = U·diag(s)·Vᴴ, it is diagonal^−½ · (I − V·diag(1 − (1 + s²)^−½)·Vᴴ).
    """

    def __init__(self, form: QuadraticForm) -> None:
        self._scale = np.asarray(form.diagonal)[:, None, None] ** -0.5
        self._modes = None
        if form.rows:
            scaled = np.concatenate(form.rows, 2) * self._scale
            _, strengths, self._modes = np.linalg.svd(scaled, full_matrices=False)
            self._removed = 1 - (1 + strengths[:, :, None] ** 2) ** -0.5

    def _damped(self, rows: Array) -> Array:
        if self._modes is None:
            return rows
        return rows - (rows @ self._modes.conj().mT * self._removed) @ self._modes

    def of_rows(self, rows: Array) -> Array:
        """rows · T, for rows (S, F, any, M)."""
        return self._damped(rows * self._scale)

    def of_beams(self, beams: Array) -> Array:
        """T · beams, for beams (S, F, M, any)."""
        return (self._damped(beams.conj().mT) * self._scale).conj().mT
