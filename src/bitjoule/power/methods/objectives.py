"""The objectives that the tuned methods were derived for.

The list is the methods' own, not the model's: they refuse a new objective until it is added here.
"""

TUNED = ("wsee", "gee", "wmee", "sum-rate")
WIDER = ("max-min", "proportional-fair", "least-power")
SIDE_CONDITIONS = ("min_rate", "min_sinr", "p_total", "self_interference")
BUILT_IN = frozenset((*TUNED, *WIDER, *SIDE_CONDITIONS))
