"""Free numbers for a surface and a precoder.

At high SNR a plain precoder must follow every move of the phases to many digits, or its users
interfere, and a climb crawls. So its main part is the MMSE beams of the channel at hand:

    W ∝ unit columns of Cᴴ (I + diag(q) C Cᴴ)⁻¹ · diag(amplitudes) + free

That form holds the optimum of every objective that rises with the rates. `free` holds the rest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.fields import Array
from bitjoule.general.algebra import inverse
from bitjoule.general.coordinates import Blocks, Coordinates, backoff_for, share_of
from bitjoule.ris.design import Design
from bitjoule.ris.model import squared
from bitjoule.ris.problem import Problem

_NEARLY_ALL = 0.9  # at the budget itself the slope is 0, and the power could never back off


def _unit(xp: Any, array: Tensor, axis: int | tuple[int, ...]) -> Tensor:
    return array / xp.sqrt(squared(array).sum(axis, keepdims=True) + 1e-200)


def mmse_beams(xp: Any, channel: Tensor, uplink: Tensor) -> Tensor:
    """(…, M, K), for channels scaled to unit noise and uplink powers (…, K)."""
    users, antennas = channel.shape[-2:]
    matched, loaded = channel.conj().swapaxes(-1, -2), uplink[..., None] * channel
    if users <= antennas:
        return _unit(xp, matched @ inverse(xp, np.eye(users) + loaded @ matched), -2)
    return _unit(xp, inverse(xp, np.eye(antennas) + matched @ loaded) @ matched, -2)


@dataclass(frozen=True)
class Beams(Coordinates):
    """`held` marks the elements that stay as they are; `tilt` sets q apart from amplitudes²."""

    def sizes(self, problem: Problem) -> dict[str, int]:
        return {
            "phases": problem.elements,
            "held": problem.elements,
            "amplitudes": problem.users,
            "tilt": problem.users,
            "free": 2 * problem.antennas * problem.users,
            "backoff": 1,
        }

    def design(self, xp: Any, problem: Problem, point: Blocks) -> Design:
        surface = problem.relaxed_design(xp, None, point["phases"])
        amplitudes = _unit(xp, point["amplitudes"], -1)
        power = problem.power * share_of(xp, point["backoff"])
        channel = surface.channel * xp.sqrt(power / problem.noise)[..., None]
        uplink = _unit(xp, amplitudes * xp.exp(point["tilt"]), -1) ** 2
        free = point["free"].reshape(-1, 2, problem.antennas, problem.users)
        beams = mmse_beams(xp, channel, uplink) * amplitudes[:, None] + free[:, 0] + 1j * free[:, 1]
        precoder = _unit(xp, beams, (1, 2)) * xp.sqrt(power)[..., None]
        design = Design(problem, xp, precoder, point["phases"])
        design.coefficients, design.channel = surface.coefficients, surface.channel
        return design

    def _snr(self, problem: Problem, phases: Array) -> Array:
        """(starts, K): each user's, if it had the whole budget."""
        channel = problem.relaxed_design(np, None, phases).channel
        return squared(channel).sum(-1) * problem.power / problem.noise

    def strides(self, problem: Problem, point: Blocks) -> Blocks:
        snr = self._snr(problem, point["phases"]) * share_of(np, point["backoff"])
        return {
            "phases": 2.0 * problem.elements * (1 - point["held"]),
            "held": np.zeros(1),
            "amplitudes": np.ones(1),
            "tilt": np.full(1, 4.0),
            "free": 1 / (1 + snr.max(1, keepdims=True)),
            "backoff": np.full(1, 0.0 if problem.spends_all() else 10.0),
        }

    def _point(
        self, problem: Problem, rng: np.random.Generator, phases: Array, served: Array
    ) -> Blocks:
        count, backoff = len(phases), np.zeros((len(phases), 1))
        if not problem.spends_all():
            backoff += backoff_for(_NEARLY_ALL * 1e-3 ** (rng.random((count, 1)) ** 3))
        size = 0.01 / np.sqrt(1 + self._snr(problem, phases).max(1, keepdims=True))
        return {
            "phases": phases,
            "held": np.zeros(1),
            "amplitudes": _unit(np, served * 1.0, 1),
            "tilt": np.zeros(1),
            "free": size * rng.normal(size=(count, self.sizes(problem)["free"])),
            "backoff": backoff,
        }

    def _favour(self, problem: Problem, phases: Array, users: Array) -> Array:
        """Phases that nearly maximise one user's gain in each start."""
        incident, reflected = (part[0] for part in problem.link.paths(problem))
        for row, user in zip(phases, users, strict=True):
            paths = reflected[user, :, None] * incident[..., user % incident.shape[-1]]
            for _ in range(3):
                row[:] = -np.angle(paths @ (problem.direct[user] + np.exp(1j * row) @ paths).conj())
        return phases

    def draw(self, problem: Problem, rng: np.random.Generator, numbers: range) -> Blocks:
        """Optima differ in which users are served, and in whom the surface favours."""
        count, users, number = len(numbers), problem.users, np.array(numbers)
        streams = min(users, problem.antennas)
        phases = rng.uniform(0, 2 * np.pi, (count, problem.elements))
        usual = np.array([streams, users, (streams + 1) // 2, 1, streams, (3 * streams + 3) // 4])
        size = np.where(number < 6, usual[number % 6], rng.integers(1, 2 * streams + 1, count))
        size = np.where((number >= 6) & (size > streams), streams, size)
        promise = problem.weights * np.log1p(self._snr(problem, phases).mean(0) / streams)
        chance = np.minimum(0.1 * number, 1)[:, None] * rng.gumbel(size=(count, users))
        order = np.argsort(-np.log(promise + 1e-200) - chance, 1)
        served = np.argsort(order, 1) < size[:, None]
        favoured = self._favour(problem, phases.copy(), order[:, 0]) + (phases - np.pi) / 3
        return self._point(problem, rng, np.where(number[:, None] % 2, phases, favoured), served)

    def vary(self, problem: Problem, rng: np.random.Generator, point: Blocks) -> Blocks:
        """Add, drop or swap a user, or keep the users and turn the surface anew."""
        sent = squared(self.design(np, problem, point).precoder).sum(1)
        served, phases = sent > 0.02 * sent.max(1, keepdims=True), point["phases"].copy()
        for row, angles in zip(served, phases, strict=True):
            move, on, off = rng.random(), np.flatnonzero(row), np.flatnonzero(~row)
            if move < 0.35 or not len(on):
                angles[:] = rng.uniform(0, 2 * np.pi, len(angles))
                if len(on):
                    self._favour(problem, angles[None], rng.choice(on, 1))
            elif len(off) and move < 0.85:
                row[rng.choice(off)] = True
                row[rng.choice(on)] = move < 0.55 and len(on) < problem.antennas
            else:
                row[rng.choice(on)] = len(on) == 1
        phases += rng.uniform(-1, 1, phases.shape)
        return self._point(problem, rng, phases, served | ~served.any(1, keepdims=True))

    def locate(self, problem: Problem, *variables: Array) -> Blocks:
        precoder, phases = variables
        share = squared(precoder).sum((1, 2))[:, None] / max(float(problem.power), 1e-300)
        unit = _unit(np, precoder, (1, 2))
        point = {
            "phases": phases,
            "held": np.zeros_like(phases),
            "amplitudes": np.linalg.norm(unit, axis=1),
            "tilt": np.zeros((1, problem.users)),
            "free": np.zeros((1, self.sizes(problem)["free"])),
            "backoff": backoff_for(np.ones((1, 1)) if problem.spends_all() else share),
        }
        main = _unit(np, self.design(np, problem, point).precoder, (1, 2))
        # A stream's common phase is free, so take the one that leaves least to `free`.
        rest = unit * np.exp(1j * np.angle((unit.conj() * main).sum(1)))[:, None] - main
        return point | {"free": np.stack([rest.real, rest.imag], 1).reshape(1, -1)}

    def settle(self, problem: Problem, point: Blocks) -> Blocks | None:
        """Hold the third of the free elements that lie nearest to a level, at that level."""
        held = point["held"] > 0
        if problem.levels() is None or held.all():
            return None
        nearest = problem.snap(point["phases"])
        distance = np.where(
            held, np.inf, np.abs(np.exp(1j * nearest) - np.exp(1j * point["phases"]))
        )
        count = max((~held[0]).sum() // 3, -(-problem.elements // 32))
        held |= np.argsort(np.argsort(distance, 1), 1) < count
        return point | {"phases": np.where(held, nearest, point["phases"]), "held": held * 1.0}


@dataclass(frozen=True)
class HeldSurface(Beams):
    """The precoder alone, for the phases in the problem's extras."""

    EXTRA = "bitjoule_phases"

    def _point(
        self, problem: Problem, rng: np.random.Generator, phases: Array, served: Array
    ) -> Blocks:
        held = np.broadcast_to(problem.extras[self.EXTRA], phases.shape)
        return super()._point(problem, rng, held, served) | {"held": np.ones(1)}
