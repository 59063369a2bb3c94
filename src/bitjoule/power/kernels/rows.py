"""The rows of a network's two tables, each with an entry for every link.

Every row has a number of its own, so no kernel can overwrite another's by accident.
"""

import itertools

# Network.parameters: all that tells one link from another, beside the cross gains.
_parameter = itertools.count()
GAIN = next(_parameter)  # a: its own gain over the noise and the SNR gap
WEIGHT = next(_parameter)  # w, with the rates' scale and 1 / ln 2
P_MIN = next(_parameter)  # 0, or P_MAX for a link that is pinned there
P_MAX = next(_parameter)  # 0 for a link that cannot earn and has no floor
MU = next(_parameter)  # MU · p + P_CIRCUIT is the D in φ: 1 unless the objective divides by it
P_CIRCUIT = next(_parameter)
TRUE_MU = next(_parameter)  # the consumption, whatever the objective
TRUE_P_CIRCUIT = next(_parameter)
LEAK = next(_parameter)  # s: its self-interference over the noise
FLOOR_RATE = next(_parameter)  # its least rate, in nats per hertz
FLOOR = next(_parameter)  # t: the same floor, as p ≥ t · I, and lowered by FLOOR_ROUNDING
FLOOR_ROUNDING = next(_parameter)  # relative
P_TOTAL = next(_parameter)  # the same for every link, like the next row
RATE_SCALE = next(_parameter)
PARAMETER_ROWS = next(_parameter)

# Network.state: what kernels work on.
_state = itertools.count()
POWER = next(_state)  # the point at hand
BEST = next(_state)  # the incumbent, and in the end the answer
SAVED = next(_state)  # an earlier point, to come back to
SELFISH = next(_state)  # the best power without interference
STEP = next(_state)  # a change of the powers
INTERFERENCE = next(_state)  # I, with the noise but without self-interference
INTERFERENCE_PRICE = next(_state)  # c = −∂φ/∂I
CONSUMPTION_PRICE = next(_state)  # t · mu in Dinkelbach's method for `gee`, and else 0
POWER_PRICE = next(_state)  # π: the consumption price, plus Σ b c over the links disturbed

# Under side conditions.
LEAST = next(_state)  # the least powers that meet the floors
DRIFT = next(_state)  # in its first entry: how far FLOOR_ROUNDING moves those, relatively
CENTRE = next(_state)  # a point with room to spare under every floor and limit
EARLIER = next(_state)  # where an ascent was a few steps ago
TRIAL = next(_state)
SHARE = next(_state)  # what a nat of a link's rate is worth in the surrogate
TARGET = next(_state)  # the surrogate's maximiser
NET_PRICE = next(_state)  # π, with what the floors and the budget add
NET_PRICE_STEP = next(_state)
COMPLIANCE = next(_state)  # −d TARGET / d NET_PRICE
LIMIT_PRICE = next(_state)  # what a floor that asks more than the limit adds to its multiplier
WORK = next(_state)  # see work.py

# A box of powers, and the ranges over it.
POWER_MIN = next(_state)
POWER_MAX = next(_state)
ANCHOR = next(_state)  # z: the point at which the bound is tight
INTERFERENCE_MIN = next(_state)
INTERFERENCE_MAX = next(_state)
INTERFERENCE_PRICE_MIN = next(_state)
INTERFERENCE_PRICE_MAX = next(_state)
POWER_PRICE_MIN = next(_state)
POWER_PRICE_MAX = next(_state)
MULTIPLIER = next(_state)  # λ
BOUND_PRICE = next(_state)  # π, as the bound has it
WIDTH = next(_state)  # before a contraction
STATE_ROWS = next(_state)
