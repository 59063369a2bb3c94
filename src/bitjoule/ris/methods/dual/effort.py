"""How far the search may go by default, and how long that takes."""

import functools
import math
from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.model import Shape
from bitjoule.ris.problem import Problem

_FEWEST, _MOST = 5, 600  # starts
_AFFORDABLE = 0.02  # seconds for one step of every start together
_CHEAP = frozenset({"min_amplitude", "energy-efficiency", "carriers", "user_antennas"})
_FOR_CARRIERS = 3  # times the starts, where users take turns on them
_RUGGED_RACES = 4
_FEW_CARRIERS = 16  # with more, a wrong turn costs little
AMPLE_ROOM = np.full(1, 2**31, np.int64)


class Effort(NamedTuple):
    starts: int  # at most
    thoroughness: float  # a factor on the starts that a sample seems to need; inf for all
    steps: int
    tol: float


class Usual(NamedTuple):
    starts: int
    thoroughness: float
    seconds: float  # roughly, for one sample


def usual_effort(problem: Problem) -> Usual:
    demands, shape = problem.demands(), problem.shape
    coarse = problem.hardware.is_discrete and problem.elements <= 16
    thoroughness = 3.0 if coarse or "energy-efficiency" in demands else 1.0
    group = min(problem.group or 0, shape.rows + shape.antennas * shape.carriers)
    typical, step = _typical(shape, problem.elements, group)
    most: float = _MOST
    if demands - _CHEAP or shape.rows > shape.users:  # each start costs several times as much
        most = max(8, typical * thoroughness * _share_of_starts(problem))
        thoroughness *= 2  # and there is more than the users to choose
    if shares_out_carriers(problem):
        most, thoroughness = _FOR_CARRIERS * typical, _FOR_CARRIERS * thoroughness
    starts = max(_FEWEST, int(min(most, _AFFORDABLE / step)))
    seconds = min(starts, typical) * step * (100 if demands else 12)
    return Usual(starts, thoroughness, seconds)


def shares_out_carriers(problem: Problem) -> bool:
    """Whether users who must be served may take turns on the carriers."""
    return problem.shape.carriers > 1 and problem.users > 1 and not problem.picks_users()


def races(problem: Problem) -> int:
    """Searches that know nothing of each other. Among many turns, one alone can get stuck."""
    is_rugged = shares_out_carriers(problem) and problem.users > problem.antennas
    return _RUGGED_RACES if is_rugged and problem.shape.carriers <= _FEW_CARRIERS else 1


def room_for_streams(problem: Problem) -> Array:
    """(1 or S,): the strong streams that the floors leave room for; 0 if they cannot hold."""
    if problem.shape.rows > problem.users:
        return AMPLE_ROOM
    # A user takes up SINR / (1 + SINR) of an antenna, whatever the power.
    taken = -np.expm1(-least_rates(np, problem) * math.log(2))
    spare = problem.antennas - taken.sum(1)
    room = np.maximum(spare / (1 - taken.mean(1) + 1e-9), 1)
    return np.where(spare > 0, room, 0).astype(np.int64)


def _share_of_starts(problem: Problem) -> float:
    """Fewer suffice where there is no set of users to choose, or where optima lie close."""
    shape = problem.shape
    all_served = problem.goal.serves_all and shape.users > shape.antennas
    if not (problem.hardware.is_linear or problem.picks_users()) and shape.users > shape.antennas:
        return 2.0  # the amplifiers can favour any few of the users
    if all_served or not problem.hardware.is_linear:
        return 0.5
    return 1.0 if shape.rows == shape.users and problem.has_one_budget() else 0.75


@functools.cache
def _typical(shape: Shape, elements: int, group: int) -> tuple[int, float]:
    """The starts that suit most samples of these sizes, and roughly the seconds for one step."""
    slots, antennas = shape.users * shape.streams, shape.antennas
    served = min(slots, antennas)
    rows = shape.carriers * min(shape.users, antennas) * shape.user_antennas
    step = 4e-7 + (rows * (antennas + 4) + 24 + 4 * group * group) * elements * 2.5e-10
    step += shape.carriers * served**2 * (antennas + served) * 1.5e-9
    step += (shape.carriers - 1) * 1.5e-6
    starts = min(max((9 if slots > antennas else 6) * slots, 8), 72)
    return starts * (2 if elements <= 8 else 1), step  # optima lie far apart on a small surface
