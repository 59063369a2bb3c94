"""What the tuned methods were derived for.

The lists are the methods' own, not the model's: they refuse a new part until it is added here.
"""

from bitjoule.power.problem import Problem

TUNED = ("wsee", "gee", "wmee", "sum-rate")  # the objectives that need no `Sides` in a kernel
WIDER = ("max-min", "proportional-fair", "least-power")
SIDE_CONDITIONS = ("min_rate", "min_sinr", "p_total", "self_interference")
BUILT_IN = frozenset((*TUNED, *WIDER, *SIDE_CONDITIONS))


def is_plain(problem: Problem) -> bool:
    return problem.demands() <= set(TUNED)
