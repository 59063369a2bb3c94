"""Further tries for the samples whose floors the search has missed.

A search that ends just short of its floors runs again, and aims a little past them. If that fails,
the max-min problem with the weights 1 / floor asks only whether they can be met. Where they can,
the search goes on from that design, and falls back on it if it loses them again.
"""

from collections.abc import Callable

import numpy as np

from bitjoule.core.method import Answer, Run, Status
from bitjoule.fields import Array
from bitjoule.parts.rate_floor import least_rates
from bitjoule.ris.methods.dual.effort import Effort, room_for_streams, usual_effort
from bitjoule.ris.methods.dual.subsets import merged, some
from bitjoule.ris.objectives.energy_efficiency import ConsumptionKeywords
from bitjoule.ris.problem import Problem

Search = Callable[[Problem, Run, Effort], Answer]

_MARGINS = 1e-4, 1e-3, 1e-2  # of the floors
_JUST_SHORT = 0.98  # of the floors
_WORTH_MORE_STARTS, _MORE_STARTS = 0.9, 4  # the share of the floors, and the factor on the starts
_AMPLE = 1e6  # times `unit_power`, in place of no budget


def meet_floors(
    search: Search, problem: Problem, run: Run, effort: Effort, answer: Answer
) -> Answer:
    if run.stop[0] or not _missed(problem, answer).any():
        return answer
    run = run._replace(history=False, start=None)
    answer = _past_the_floors(search, problem, run, effort, answer)
    missed = _missed(problem, answer) & (room_for_streams(problem) > 0)
    if run.stop[0] or not missed.any():
        return answer
    fairest = _fairest(search, problem[missed], run, effort)
    met = ~_missed(problem[missed], fairest)
    if run.stop[0] or not met.any():
        return answer
    chosen = np.flatnonzero(missed)[met]
    rest, start = problem[chosen], some(fairest, met)
    found = search(rest, run._replace(start=start.variables), effort)
    found = _past_the_floors(search, rest, run, effort, found)
    lost = _missed(rest, found)
    found = merged(rest, found, lost, some(start, lost)._replace(status=Status.BUDGET))
    return merged(problem, answer, chosen, found)


def _missed(problem: Problem, answer: Answer) -> Array:
    (floor,) = problem.floors
    return floor.broken(answer.design_for(problem))


def _share_of_floors(problem: Problem, answer: Answer) -> Array:
    """The least rate over its floor."""
    (floor,) = problem.floors
    return np.exp(floor.slack(answer.design_for(problem)).min(1))


def _past_the_floors(
    search: Search, problem: Problem, run: Run, effort: Effort, answer: Answer
) -> Answer:
    (floor,) = problem.floors
    for margin in _MARGINS:
        near = _missed(problem, answer) & (_share_of_floors(problem, answer) > _JUST_SHORT)
        if run.stop[0] or not near.any():
            break
        rest, start = problem[near], some(answer, near).variables
        higher = rest._with(**{floor.name: getattr(rest, floor.name) * (1 + margin)})
        found = search(higher, run._replace(start=start), effort._replace(starts=1))
        met = ~_missed(rest, found)
        answer = merged(problem, answer, np.flatnonzero(near)[met], some(found, met))
    return answer


def _fairest(search: Search, problem: Problem, run: Run, effort: Effort) -> Answer:
    """The design that gives every user the largest share of its floor."""
    floors = least_rates(np, problem)
    lowest = np.where(floors > 0, floors, np.inf).min(1, keepdims=True)
    weights = np.divide(lowest, floors, np.zeros_like(floors), where=floors > 0)
    weights = weights.astype(np.float32)  # floors that differ by rounding give the plain max-min
    changes = dict.fromkeys([*ConsumptionKeywords.FIELDS, "min_rate", "min_sinr"])
    if not problem.antenna_budgets():
        changes["power"] = _AMPLE * np.broadcast_to(problem.unit_power(), len(problem))
    weights = np.broadcast_to(weights, (len(problem), problem.users))
    fair = problem.replace(objective="max-min", weights=weights, **changes)
    usual = usual_effort(fair)
    effort = effort._replace(starts=usual.starts, thoroughness=usual.thoroughness)
    answer = search(fair, run, effort)
    near = _missed(problem, answer) & (_share_of_floors(problem, answer) > _WORTH_MORE_STARTS)
    if run.stop[0] or not near.any():
        return answer
    again = run._replace(seed=run.seed + 1)
    found = search(fair[near], again, Effort(_MORE_STARTS * usual.starts, np.inf, *effort[2:]))
    return merged(fair, answer, near, found)
