"""FPLinQ (Shen and Yu 2017): fractional programming on relaxed schedules, then rounding."""

import numpy as np

from bitjoule.fields import Array
from bitjoule.power.model import Links


def schedule(links: Links, limits: Array, iterations: int, stop: Array) -> Array:
    """(S, L): which links send at their `limits`, for the weighted sum rate.

    Each round sets the SINRs z, then y_i = √(w_i (1 + z_i) S_i x_i) / (all that receiver i hears),
    then √x_i = min(1, y_i √(w_i (1 + z_i) S_i) / Σ_j y_j² S_ji), where S holds the received powers.
    A link is on if x = 1 gives that quadratic more than x = 0, which is when √x exceeds ½.
    """
    own, cross = links.own * limits, links.cross * limits[:, None, :]
    shares = (limits > 0).astype(float)
    for _ in range(iterations):
        if stop[0]:
            break
        unwanted = 1 + (cross * shares[:, None, :]).sum(-1)
        heard = unwanted + own * shares
        worth = links.weights * own * (heard / unwanted)
        squared_y = worth * shares / heard**2
        cost = squared_y * own + (squared_y[:, :, None] * cross).sum(1)
        root = np.sqrt(squared_y) * np.sqrt(worth) / np.maximum(cost, 1e-300)
        shares = np.minimum(root, 1) ** 2
    return shares > 0.25
