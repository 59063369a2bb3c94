"""Elements wired together in groups: each block of Φ is unitary, and symmetric if reciprocal."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Count, Keyword, Keywords, keyword
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, check_size
from bitjoule.general.algebra import orthonormal_rows
from bitjoule.ris.design import Design
from bitjoule.ris.surfaces.by_coefficients import TOLERANCE, ByCoefficients, coefficient_field
from bitjoule.ris.surfaces.surface import Reduction

_ONE: dict[str, Any] = {"whole": True, "per_sample": False}


class BeyondDiagonalKeywords(Keywords):
    group: Count = keyword(
        Field("", low=1, high=AXES["g"][1], help="Elements in a group; all by default.", **_ONE)
    )
    reciprocal: Keyword[bool, bool] = keyword(
        Field("", high=1, default=True, help="true or false: whether blocks are symmetric.", **_ONE)
    )


class BeyondDiagonal(ByCoefficients):
    """The free numbers are a complex matrix for each block. Its rows made orthonormal are U, and
    the block is U Uᵀ if reciprocal, else U."""

    name = kind = "beyond-diagonal"
    keywords = BeyondDiagonalKeywords
    variable: ClassVar[tuple[str, Field]] = coefficient_field("ogG")
    takes_cascade = False

    def complete(self, problem: Any) -> None:
        vars(problem).update(
            group=problem.group or problem.elements, reciprocal=bool(problem.reciprocal)
        )

    def check(self, problem: Any) -> None:
        if problem.elements % problem.group:
            raise InputError(
                f"group is {problem.group}, which does not divide the {problem.elements} elements. "
                "Give a divisor, or leave it out to connect them all."
            )
        check_size("One sample's coefficients", self._shape(problem))

    def _shape(self, problem: Any) -> tuple[int, int, int]:
        return problem.elements // problem.group, problem.group, problem.group

    def sizes(self, problem: Any) -> dict[str, int]:
        return {"groups": problem.elements // problem.group, "group": problem.group}

    def through(self, design: Design, reflected: Tensor) -> Tensor:
        groups, size, _ = self._shape(design.problem)
        by_group = reflected.reshape(len(reflected), -1, groups, size).swapaxes(1, 2)
        return (by_group @ design.coefficients).swapaxes(1, 2).reshape(-1, *reflected.shape[1:])

    def breaches(self, problem: Any, setting: Array) -> Iterator[tuple[str, Array]]:
        """On a few vectors, since whole products would cost more than solving."""
        probes = np.exp(2j * np.pi * np.random.default_rng(0).random((problem.group, 4)))
        forth, transposed = setting @ probes, setting.swapaxes(-1, -2)
        back = (transposed @ forth.conj()).conj()
        yield "a block is not unitary", (np.abs(back - probes) > TOLERANCE).any((1, 2, 3))
        if problem.reciprocal:
            off = np.abs(forth - transposed @ probes) > TOLERANCE
            yield "a block is not symmetric", off.any((1, 2, 3))

    def nearest(self, problem: Any, setting: Array) -> Array:
        return self.setting(np, problem, self.free(problem, setting))

    def allowed(self, problem: Any, setting: Array) -> Array:
        return setting

    def random(self, problem: Any, rng: np.random.Generator, count: int) -> Array:
        return rng.normal(size=(count, self.free_size(problem))) / np.sqrt(2 * problem.group)

    def free_size(self, problem: Any) -> int:
        return 2 * int(problem.elements * problem.group)

    def setting(self, xp: Any, problem: Any, free: Tensor) -> Tensor:
        parts = free.reshape(len(free), *self._shape(problem), 2)
        unitary = orthonormal_rows(xp, parts[..., 0] + 1j * parts[..., 1])
        return unitary @ unitary.swapaxes(-1, -2) if problem.reciprocal else unitary

    def free(self, problem: Any, setting: Array) -> Array:
        if problem.reciprocal:
            unitary = _takagi_vectors(setting + setting.swapaxes(-1, -2))
        else:
            left, _, right = np.linalg.svd(setting)
            unitary = left @ right
        return np.stack([unitary.real, unitary.imag], -1).reshape(len(setting), -1)

    def narrower(self, problem: Any) -> Any:
        return problem.replace(surface=None)

    def widened(self, problem: Any, setting: Array) -> Array:
        groups, size, _ = self._shape(problem)
        return np.exp(1j * setting).reshape(-1, groups, size, 1) * np.eye(size)

    def reduction(self, problem: Any) -> Reduction | None:
        """A block acts only on the span of its part of the channels, so solve within that."""
        shape, (groups, size, _) = problem.shape, self._shape(problem)
        small = shape.carriers * shape.antennas + shape.rows
        if small >= size or problem.has_own_parts():
            return None
        incident, reflected = (
            np.broadcast_to(part, (len(problem), *part.shape[1:]))
            for part in problem.link.paths(problem)
        )
        columns = incident.swapaxes(1, 2).reshape(len(problem), problem.elements, -1)
        both = np.concatenate([columns, reflected.swapaxes(1, 2)], -1, dtype=complex)
        span = _Span(both.reshape(len(problem), groups, size, small))
        within = span.within.reshape(len(problem), groups * small, small)
        arriving, leaving = np.split(within, [columns.shape[-1]], -1)
        arriving = arriving.reshape(len(problem), -1, shape.carriers, shape.antennas).swapaxes(1, 2)
        smaller = problem.with_elements(groups * small)
        links = {
            name: link.reshape(-1, *smaller.shape_of(problem.FIELDS[name]))
            for name, link in (("bs_ris", arriving), ("ris_user", leaving.swapaxes(1, 2)))
        }
        return Reduction(smaller._with(**links, group=small), span.lift, span.lower)


class _Span:
    """columns = Q · within, with Q orthonormal. Then Φ = conj(Q) · T · Qᴴ acts as T does within.

    Q lies in the span of a real basis P of twice its size, outside of which Φ is the identity.
    That keeps Φ symmetric, and makes it cheap to write down.
    """

    def __init__(self, columns: Array) -> None:
        self._real = np.linalg.qr(np.concatenate([columns.real, columns.imag], -1))[0]
        self._turn, upper = np.linalg.qr(self._real.swapaxes(-1, -2) @ columns, "complete")
        self.within = upper[..., : columns.shape[-1], :]

    def lift(self, small: Array) -> Array:
        size, identity = small.shape[-1], np.eye(self._turn.shape[-1])
        whole = np.broadcast_to(identity, self._turn.shape).astype(complex)
        whole[..., :size, :size] = small
        change = self._turn.conj() @ whole @ self._turn.conj().swapaxes(-1, -2) - identity
        blocks = (self._real @ change) @ self._real.swapaxes(-1, -2).astype(complex)
        np.einsum("...ii->...i", blocks)[:] += 1
        return blocks

    def lower(self, blocks: Array) -> Array:
        basis = self._real @ self._turn[..., : self.within.shape[-1]]
        return basis.swapaxes(-1, -2) @ blocks @ basis


def _takagi_vectors(symmetric: Array) -> Array:
    """U with symmetric = U Σ Uᵀ: the leading eigenvectors of the map u ↦ symmetric · conj(u)."""
    real, imag, size = symmetric.real, symmetric.imag, symmetric.shape[-1]
    vectors = np.linalg.eigh(np.block([[real, imag], [imag, -real]]))[1][..., size:]
    return vectors[..., :size, :] + 1j * vectors[..., size:, :]
