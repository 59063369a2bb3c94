"""One sample's floors in decimal arithmetic of many digits, for where doubles cannot tell.

Where the exact floors need infinite power, the rounding that is left gives powers far past any
limit that a problem can have. So the answers are those of exact arithmetic.
"""

from decimal import Decimal, localcontext

import numpy as np

from bitjoule.fields import Array
from bitjoule.power.problem import Problem
from bitjoule.shapes import off_diagonal

_DIGITS = 150


def _decimals(array: Array) -> Array:
    return np.asarray(np.frompyfunc(Decimal, 1, 1)(array))


def _least_sinr(one: Problem, link: int) -> Decimal:
    if one.min_sinr is not None:
        return Decimal(one.min_sinr[link])
    bits = Decimal(one.min_rate[link])
    if one.min_rate_unit == "bit/s":
        bits /= Decimal(float(one.bandwidth))
    if one.pre_log is not None:
        bits /= Decimal(float(one.pre_log))
    return (2**bits - 1) * Decimal(1 if one.snr_gap is None else one.snr_gap[link])


def floor_ratio(one: Problem, link: int) -> Decimal:
    """The t in the link's rule p ≥ t · I."""
    with localcontext(prec=_DIGITS):
        sinr, room = _least_sinr(one, link), Decimal(one.gains[link, link])
        if one.self_interference is not None:
            room -= sinr * Decimal(one.self_interference[link])
        return sinr * Decimal(one.noise[link]) / room if room > 0 else Decimal("inf")


def _solved(matrix: Array, sides: Array) -> Array | None:
    """By Gauss–Jordan elimination. None if a pivot is not positive."""
    rows, size = np.concatenate([matrix, sides], 1), len(matrix)
    for i in range(size):
        if not rows[i, i] > 0:
            return None
        pivot_row = rows[i, i:] / rows[i, i]
        rows[:, i:] -= np.outer(rows[:, i], pivot_row)
        rows[i, i:] = pivot_row
    return rows[:, size:]


def raised_to_floors(one: Problem, floored: Array, powers: Array) -> Array | None:
    """Each row of `powers`, raised so that it meets the floors, whatever the limits are.

    A row of zeros becomes the least powers. None if no powers meet the floors. `floored` lists the
    links that have one, each with a finite t.
    """
    with localcontext(prec=_DIGITS):
        ratios = np.array([floor_ratio(one, link) for link in floored])[:, None]
        cross = _decimals((one.gains * off_diagonal(one.users))[floored])
        coupling = ratios / _decimals(one.noise[floored, None]) * cross
        columns = _decimals(powers.T)
        missing = np.maximum(ratios + coupling @ columns - columns[floored], 0)
        rise = _solved(np.eye(len(floored), dtype=object) - coupling[:, floored], missing)
        if rise is None:
            return None
        columns[floored] += rise
    return np.asarray(columns.T, float)
