"""How much work `global` spends on a sample, and the cost model behind that.

Work is counted: the rivals that give the incumbent, the passes of contraction and bound, and under
side conditions the ascents and Newton steps. So the default budget gives the same answer on every
machine. The seconds here are nominal: they only turn into counts.
"""

DEFAULT_TOL = 1e-6
MOST_CERTIFIED = 20  # links. Up to here a search that is nearly done gets more than the usual.
USUAL_SECONDS = 1.5  # for the search
ALL_SECONDS = 2.0  # with the rivals
LEAST_SECONDS = 0.5  # that the search gets, however long they take
MOST_RIVALLED = 200  # links with floors. Past this `sca` and `wmmse` would take the whole budget.
PASS_ALLOWANCE = 0.1  # for the Newton steps and the ascent of one pass
NEARLY_DONE = 0.1  # the gap under which it does
EXTENSION = 6.0  # times the usual budget
SLICE_SECONDS = 0.005  # between looks at the clock and at the clusters
CALL_SECONDS = 3e-4  # to set up a cluster and call a kernel
POOL_BYTES = 2**26  # of waiting boxes, for each thread

_PER_PASS = 1.5e-7
_PER_LINK = 4.5e-8
_PER_PAIR = 5e-10
_DIVIDED = 1.3  # times as much for `wsee`, whose responses have no closed form
_CONSTRAINED = 10.0


def pass_seconds(links: int, objective: str, constrained: bool) -> float:
    seconds = _PER_PASS + _PER_LINK * links + _PER_PAIR * links**2
    if objective == "wsee":
        seconds *= _DIVIDED
    return _CONSTRAINED * seconds if constrained else seconds


def search_seconds(rivals_seconds: float) -> float:
    return min(max(ALL_SECONDS - rivals_seconds, LEAST_SECONDS), USUAL_SECONDS)
