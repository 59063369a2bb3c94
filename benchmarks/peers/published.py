"""The branch and bound of Matthiesen et al. (2020) for `wsee`, compiled with Numba.

It searches best first. A box's bound freezes interference at its low corner, which is also its
candidate, and it is cut halfway to the bound's maximiser along their largest gap.
"""

import heapq
import math

import numpy as np
from numba import njit


@njit(error_model="numpy", inline="always")
def _efficient_snr(ratio):
    """The x at which ln(1 + x) / (x + ratio) peaks; a Lambert W, here by Newton's method."""
    x = math.sqrt(2 * ratio) + ratio / (3 + 0.8 * math.log(1 + ratio))
    while ratio > 1e-6:
        x, before = (ratio + x) / math.log(1 + x) - 1, x
        if abs(x - before) < 1e-2 * x:
            break
    return x


@njit(error_model="numpy", inline="always")
def _bound(gains, mu, circuit, boxes, box, snr):
    size, upper = len(mu), 0.0
    for i in range(size):
        heard = 1.0
        for j in range(size):
            heard += gains[i, j] * boxes[box, 0, j] if j != i else 0.0
        snr[i] = gains[i, i] / heard
        peak = _efficient_snr(snr[i] * circuit[i] / mu[i]) / snr[i]
        p = boxes[box, 2, i] = min(max(peak, boxes[box, 0, i]), boxes[box, 1, i])
        upper += math.log(1 + snr[i] * p) / (mu[i] * p + circuit[i])
    return upper


@njit(error_model="numpy")
def search(gains, p_max, mu, circuit, tol, most):
    """The value in bit/J/Hz with equal weights, and whether it ended within `most` boxes."""
    size, best = len(p_max), 0.0
    boxes, snr = np.zeros((1024, 3, size)), np.empty(size)  # low corner, high corner, maximiser
    boxes[0, 1] = p_max
    waiting, spare, used = [(-_bound(gains, mu, circuit, boxes, 0, snr), 0)], [1], 2
    for _ in range(most):
        upper, parent = heapq.heappop(waiting) if waiting else (0.0, 0)
        if -upper <= (1 + tol) * best:
            return best / math.log(2), True
        if not spare:
            if used == len(boxes):
                boxes = np.concatenate((boxes, np.empty_like(boxes)))
            spare.append(used)
            used += 1
        twin, widest, gap = spare.pop(), 0, -1.0
        for i in range(size):
            boxes[twin, 0, i], boxes[twin, 1, i] = boxes[parent, 0, i], boxes[parent, 1, i]
            if boxes[parent, 2, i] - boxes[parent, 0, i] > gap:
                widest, gap = i, boxes[parent, 2, i] - boxes[parent, 0, i]
        boxes[parent, 1, widest] = boxes[twin, 0, widest] = boxes[parent, 0, widest] + gap / 2
        for box in (parent, twin):
            upper = _bound(gains, mu, circuit, boxes, box, snr)
            if upper <= (1 + tol) * best:
                spare.append(box)
                continue
            corner = 0.0
            for i in range(size):
                corner += math.log(1 + snr[i] * boxes[box, 0, i]) / (
                    mu[i] * boxes[box, 0, i] + circuit[i]
                )
            best = max(best, corner)
            heapq.heappush(waiting, (-upper, box))
    return best / math.log(2), False
