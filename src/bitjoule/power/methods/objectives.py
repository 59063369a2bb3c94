"""The objectives that the tuned methods were derived for.

The list is the methods' own, not the model's: they refuse a new objective until it is added here.
"""

TUNED = ("wsee", "gee", "wmee", "sum-rate")
