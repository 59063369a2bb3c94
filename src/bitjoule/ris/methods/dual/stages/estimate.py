"""The merit that another setting of the surface would have, once the powers were fitted to it.

Fitting them for every trial would cost too much. So the powers stay, and a change Δ of a user's
rate r counts as SLOPE · Δ / (1 + κΔ / 2), with the curvature κ = BEND / SLOPE. A floor or a minimum
bends sharply, but the powers smooth that: they give the user its SINR back, at a cost that goes as
1 / SINR. So κ is at most that cost's, coth(r / 2).
"""

import math

from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.ris.methods.dual import streams
from bitjoule.ris.methods.dual.model import ANCHOR, BEND, CURVATURE, RATE, SLOPE, Model

_LEAST_DIVISOR = 0.02  # keeps the loss of a user who gets nothing finite


@inline
def anchor(model: Model) -> None:
    """Measure changes from the point whose merit was worked out last."""
    users = model.users
    each = len(model.served) // users.shape[1]  # streams, which share a user's rate
    for k in range(users.shape[1]):
        users[ANCHOR, k], users[CURVATURE, k] = users[RATE, k], 0.0
        if users[BEND, k] > 0:
            smoothed = 1 / (each * math.tanh(0.5 * users[RATE, k] / each))
            users[CURVATURE, k] = min(users[BEND, k] / users[SLOPE, k], smoothed)


@inline
def estimated_merit(model: Model, rows: Array) -> float:
    """Of the channel as it stands, less the merit at the anchor."""
    streams.forward(model.streams, rows)
    users, value = model.users, 0.0
    for k in range(users.shape[1]):
        change = users[RATE, k] - users[ANCHOR, k]
        divisor = max(1 + 0.5 * users[CURVATURE, k] * change, _LEAST_DIVISOR)
        value += users[SLOPE, k] * change / divisor
    return value
