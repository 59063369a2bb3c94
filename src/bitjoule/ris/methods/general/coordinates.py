"""Free numbers for a surface and a precoder, and where to start them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.fields import Array
from bitjoule.general.coordinates import Blocks, Coordinates
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.design import Design
from bitjoule.ris.methods.general import beams
from bitjoule.ris.model import serve_alone, squared
from bitjoule.ris.problem import Problem
from bitjoule.shares import backoff_for

_NEARLY_ALL = 0.9  # at the budget itself the slope is 0, and the power could never back off


def _surface(xp: Any, problem: Problem, free: Tensor) -> Design:
    """A design that still lacks its precoder."""
    return problem.relaxed_design(xp, None, problem.hardware.setting(xp, problem, free))


def _modes(problem: Problem, free: Array) -> tuple[Array, Array]:
    """Each stream's SNR for a watt (starts, F, K, D), and its combiner, on its user's own modes."""
    rows = beams.white_rows(_surface(np, problem, free))
    if problem.shape.user_antennas == 1:
        return squared(rows).sum(-1), np.zeros((len(free), 0))
    left, strengths, _ = np.linalg.svd(rows, full_matrices=False)
    streams = problem.shape.streams
    return strengths[..., :streams] ** 2, left[..., :streams].conj().swapaxes(-1, -2)


def _needy(problem: Problem) -> Array:
    """(K·D,): the streams that every start must serve."""
    users = (least_rates(np, problem)[0] > 0) | (problem.goal.serves_all & (problem.weights > 0))
    return (users[:, None] & (np.arange(problem.shape.streams) == 0)).ravel()


def _favour(problem: Problem, free: Array, streams: Array) -> Array:
    """On a passive surface, phases that nearly maximise the gain of one stream's user."""
    if "phases" not in problem.VARIABLES:
        return free
    incident, reflected = (part[0] for part in problem.link.paths(problem))
    direct, shape, phases = problem.direct.reshape(-1, problem.antennas), problem.shape, free.copy()
    for angles, stream in zip(phases, streams, strict=True):
        row = (shape.carriers // 2 * shape.users + stream // shape.streams) * shape.user_antennas
        paths = reflected[row, :, None] * incident[row * len(incident) // shape.rows]
        angles[:] = serve_alone(np, paths, direct[row], angles)[0]
    return phases


@dataclass(frozen=True)
class Beams(Coordinates):
    """`held` marks the surface's numbers that stay as they are."""

    def sizes(self, problem: Problem) -> dict[str, int]:
        size = problem.hardware.free_size(problem)
        return {"surface": size, "held": size if self._holds(problem) else 0} | beams.block_sizes(
            problem
        )

    def _holds(self, problem: Problem) -> bool:
        return problem.hardware.is_discrete

    def design(self, xp: Any, problem: Problem, point: Blocks) -> Design:
        surface = _surface(xp, problem, point["surface"])
        return surface.with_precoder(beams.precoder(surface, point))

    def strides(self, problem: Problem, point: Blocks) -> Blocks:
        gains = _modes(problem, point["surface"])[0].max((2, 3)).mean(1, keepdims=True)
        snr = gains * beams.transmit_power(np, problem, point["backoff"]) / problem.shape.carriers
        loose = 1 - point["held"] if self._holds(problem) else 1
        return {
            "surface": loose * 2.0 * problem.elements / (problem.group or 1),
            "held": 0,
            "amplitudes": 1,
            "tilt": 4 * problem.shape.carriers,
            "combiners": 4 * problem.shape.carriers,
            "prices": 10,
            "free": 1 / (1 + snr),
            "backoff": 0 if problem.spends_all() else 10,
        }

    def _point(
        self, problem: Problem, rng: np.random.Generator, free: Array, served: Array
    ) -> Blocks:
        count, backoff = len(free), np.zeros((len(free), 1))
        if not problem.spends_all():
            share = _NEARLY_ALL * (
                1 if problem.goal.spends_all else 1e-3 ** (rng.random((count, 1)) ** 3)
            )
            backoff += backoff_for(share / problem.headroom())
        gains, combiners = _modes(problem, free)
        snr = gains.max((1, 2, 3))[:, None] * beams.transmit_power(np, problem, backoff)
        amplitudes = np.tile(served | _needy(problem), problem.shape.carriers) * 1.0
        return {
            "surface": free,
            "held": 0,
            "amplitudes": beams.unit(np, amplitudes, 1),
            "tilt": 0,
            "combiners": beams.as_block(combiners),
            "prices": 0,
            "free": rng.normal(size=(count, self.sizes(problem)["free"])) * 0.01 / np.sqrt(1 + snr),
            "backoff": backoff,
        }

    def _random(self, problem: Problem, rng: np.random.Generator, count: int) -> Array:
        relaxed = problem.hardware.continuous(problem).hardware
        return relaxed.completed(problem, relaxed.random(problem, rng, count))

    def draw(self, problem: Problem, rng: np.random.Generator, numbers: range) -> Blocks:
        """Optima differ in which streams are served, and in whom the surface favours."""
        count = len(numbers)
        number = np.array(numbers)
        free = self._random(problem, rng, len(numbers))
        slots = problem.users * problem.shape.streams
        most = min(slots, problem.antennas)
        usual = np.array([most, slots, (most + 1) // 2, 1, most, (3 * most + 3) // 4])
        size = np.where(
            number < 6, usual[number % 6], rng.integers(1, 2 * most + 1, count).clip(1, most)
        )
        snr = _modes(problem, free)[0].mean((0, 1)) * problem.unit_power() / most
        promise = (problem.weights[:, None] * np.log1p(snr / problem.shape.carriers)).ravel()
        chance = np.minimum(0.1 * number, 1)[:, None] * rng.gumbel(size=(count, slots))
        order = np.argsort(-np.log(promise + 1e-200) - chance, 1)
        favoured = _favour(problem, free, order[:, 0])
        free = np.where(number[:, None] % 2, free, self._shaken(problem, rng, favoured))
        return self._point(problem, rng, free, np.argsort(order, 1) < size[:, None])

    def _shaken(self, problem: Problem, rng: np.random.Generator, free: Array) -> Array:
        reach = 1.0 if "phases" in problem.VARIABLES else 0.5 / np.sqrt(problem.group or 1)
        return free + reach * rng.uniform(-1, 1, free.shape)

    def vary(self, problem: Problem, rng: np.random.Generator, point: Blocks) -> Blocks:
        """Add, drop or swap a stream, or keep the streams and turn the surface anew."""
        sent = squared(self.design(np, problem, point).beams).sum((1, 2))
        served, free = sent > 0.02 * sent.max(1, keepdims=True), point["surface"].copy()
        for row, numbers, fresh in zip(
            served, free, self._random(problem, rng, len(free)), strict=True
        ):
            move, on, off = rng.random(), np.flatnonzero(row), np.flatnonzero(~row)
            spare = np.flatnonzero(row & ~_needy(problem))
            if move < 0.35 or not len(spare) + len(off):
                numbers[:] = _favour(problem, fresh[None], rng.choice(on if len(on) else off, 1))[0]
            elif len(off) and (move < 0.85 or not len(spare)):
                row[rng.choice(off)] = True
                if len(spare):
                    row[rng.choice(spare)] = move < 0.55 and len(on) < problem.antennas
            else:
                row[rng.choice(spare)] = len(on) == 1
        served |= ~served.any(1, keepdims=True)
        return self._point(problem, rng, self._shaken(problem, rng, free), served)

    def locate(self, problem: Problem, *variables: Array) -> Blocks:
        design = problem.relaxed_design(np, *variables)
        free = problem.hardware.free(problem, design.setting)
        unit = beams.unit(np, design.beams, (1, 2, 3))
        share = design.sent[:, None] / (problem.unit_power() * problem.headroom() + 1e-300)
        point = {name: np.zeros((1, size)) for name, size in self.sizes(problem).items()} | {
            "surface": free,
            "amplitudes": np.linalg.norm(unit, axis=2).reshape(1, -1),
            "combiners": beams.as_block(_modes(problem, free)[1]),
            "backoff": backoff_for(
                np.ones((1, 1)) if problem.spends_all() else np.minimum(share, 0.999)
            ),
        }
        main = beams.unit(np, self.design(np, problem, point).beams, (1, 2, 3))
        # A stream's common phase is free, so take the one that leaves least to `free`.
        turns = np.exp(1j * np.angle((unit.conj() * main).sum(2, keepdims=True)))
        return point | {"free": beams.as_block(unit * turns - main)}

    def settle(self, problem: Problem, point: Blocks) -> Blocks | None:
        """Hold the third of the loose numbers that lie nearest to an allowed value, there."""
        if not problem.hardware.is_discrete:
            return None
        rounded = problem.hardware.rounded(problem, point["surface"])
        loose = (point["held"] == 0) & ~np.isnan(rounded)
        if not loose.any():
            return None
        distance = np.where(loose, np.abs(rounded - point["surface"]), np.inf)
        count = max(loose[0].sum() // 3, -(-problem.elements // 32))
        chosen = loose & (np.argsort(np.argsort(distance, 1), 1) < count)
        surface = np.where(chosen, rounded, point["surface"])
        return point | {"surface": surface, "held": point["held"] + chosen}


@dataclass(frozen=True)
class HeldSurface(Beams):
    """The precoder alone, for the surface whose free numbers are in the problem's extras."""

    EXTRA = "bitjoule_surface"

    def _holds(self, problem: Problem) -> bool:
        return True

    def _point(
        self, problem: Problem, rng: np.random.Generator, free: Array, served: Array
    ) -> Blocks:
        held = np.broadcast_to(problem.extras[self.EXTRA], free.shape)
        return super()._point(problem, rng, held, served) | {"held": 1}
