"""How many starts a sample needs, judged by what they have found so far.

There are more optima to tell apart the more users are served, the more others could take their
place, and the smaller the surface. Starts that come back to the best point unaided argue for fewer.
"""

import math

from bitjoule.compiled.jit import inner
from bitjoule.fields import Array
from bitjoule.ris.methods.dual.starts import Plan, Search, fair_share

_FEWEST_STARTS = 5
SAME = 7e-4  # log values this close belong to one optimum


@inner
def starts_due(search: Search, plan: Plan, best: Array, agreeing: int) -> float:
    """`best` holds the amplitudes of the best point."""
    least, served, weakest = fair_share(search, best), 0, math.inf
    for k in range(len(search.promise)):
        if abs(best[k]) > least:
            served, weakest = served + 1, min(weakest, search.promise[k])
    rivals = 0.0
    for k in range(len(search.promise)):
        if not abs(best[k]) > least:
            rivals += min(search.promise[k] / weakest, 1.0)
    crowded, smallness = len(search.promise) > plan.streams, 1 / max(plan.elements, 2)
    for_each_rival = 2.2 + (served - 1) * (15.0 if crowded else 2.5)
    due = (3.0 * served + for_each_rival * rivals) * (1 + 10 * smallness)
    weight = 0.31  # of an agreeing start. Among many sets, the same few tend to come up
    if crowded:
        weight = 0.04 if served > 1 else 0.12
    evidence = agreeing * weight / (1 + 4 * smallness)
    return plan.thoroughness * max(due * math.exp(-evidence), _FEWEST_STARTS)
