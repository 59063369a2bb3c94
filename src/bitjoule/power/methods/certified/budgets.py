"""How much work `global` spends on a sample, and the cost model behind that.

Work is counted in passes of contraction and bound, so that the default budget gives the same
answer on every machine. The seconds here are nominal: they only turn into counts.
"""

DEFAULT_TOL = 1e-6
MOST_CERTIFIED = 20  # links. Up to here a search that is nearly done gets more than the usual.
USUAL_SECONDS = 1.5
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
    if constrained:  # the last term is for Newton's method on the floors' multipliers
        seconds = _CONSTRAINED * seconds + 1e-10 * links**3
    return seconds
