"""Turns between the exact precoder and the relaxed phases, for one sample."""

from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris import model
from bitjoule.ris.methods.sdr.precoding import Request, Targets, best_precoder
from bitjoule.ris.methods.sdr.relaxation import margins, randomise, relax
from bitjoule.ris.problem import Problem

_FINALISTS = 8  # the best draws, which each get their own precoder


class Point(NamedTuple):
    phases: Array
    precoder: Array  # in units of the problem's `unit_power`
    targets: Targets

    def rank(self) -> tuple[bool, float]:
        return self.targets.met, self.targets.merit


class Sample:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.incident, self.reflected, self.direct, weights = (each[0] for each in problem.links())
        floors = np.expm1(np.minimum(least_rates(np, problem)[0] * np.log(2), 300))
        self.is_max_min = not problem.goal.less_is_better
        self.request = Request(floors, weights if self.is_max_min else None, problem.headroom())

    def point(self, phases: Array) -> Point:
        channel = model.channel(self.incident, self.reflected * np.exp(1j * phases), self.direct)
        return Point(phases, *best_precoder(channel, self.request))

    def _paths(self, precoder: Array, served: Array) -> Array:
        """(users, streams, N + 1) among those served: through each element, then past them."""
        through = (self.incident @ precoder[:, served]).swapaxes(1, 2) * self.reflected[:, None]
        past = self.direct @ precoder[:, served]
        return np.concatenate([through, past[..., None]], -1)[served]

    def relaxed(self, point: Point, rng: np.random.Generator, draws: int) -> tuple[Point, bool]:
        """The best of `point` and the draws from its relaxation, and whether that was solved."""
        served = np.flatnonzero(point.targets.sinr > 0)
        paths, sinr = self._paths(point.precoder, served), point.targets.sinr[served]
        evenly = self.is_max_min or not point.targets.met
        matrix, solved = relax(paths, sinr, _extended(point.phases), evenly)
        drawn, levels = randomise(matrix, rng, draws), self.problem.levels()
        if levels is not None:  # or the draws from a V of rank 1 would all round alike
            drawn[1:] += rng.uniform(-np.pi, np.pi, (draws, 1)) / len(levels)
        candidates = np.unique(self.problem.snap(drawn), axis=0)
        order = np.argsort(-margins(paths, sinr, _extended(candidates)))
        finalists = map(self.point, candidates[order[:_FINALISTS]])
        return max([point, *finalists], key=Point.rank), solved

    def extrapolated(self, behind: Point, point: Point) -> Point:
        """Go on along the move from `behind`, in strides that double for as long as they gain."""
        move = np.angle(np.exp(1j * (point.phases - behind.phases)))
        while (ahead := self.point(self.problem.snap(point.phases + move))).rank() > point.rank():
            point, move = ahead, 2 * move
        return point


def _extended(phases: Array) -> Array:
    """v = (φ, 1)."""
    return np.exp(1j * np.insert(phases, phases.shape[-1], 0, axis=-1))
