"""Counting a sample's work under side conditions, where a step's cost depends on the floors.

Work is in nominal seconds. They are worked out from sizes, so every machine counts alike.
"""

import math

from bitjoule.compiled.jit import inline
from bitjoule.power.kernels.network import Network
from bitjoule.power.kernels.rows import WORK

SPENT, LIMIT = range(2)  # the entries of the row WORK
_PER_LINK = 2e-8  # for a logarithm and some divisions
_PER_PAIR = 1.5e-10  # for a multiplication and an addition with a matrix's entry


@inline
def begin_work(net: Network) -> None:
    net.state[WORK, SPENT] = 0.0
    net.state[WORK, LIMIT] = math.inf


@inline
def spent(net: Network) -> float:
    return net.state[WORK, SPENT]


@inline
def allow(net: Network, seconds: float) -> None:
    """From now on."""
    net.state[WORK, LIMIT] = net.state[WORK, SPENT] + seconds


@inline
def is_spent(net: Network) -> bool:
    return net.state[WORK, SPENT] >= net.state[WORK, LIMIT]


@inline
def count_products(net: Network, products: int) -> None:
    """Products of the gains with a vector, each with some work on every link."""
    net.state[WORK, SPENT] += products * net.size * (_PER_LINK + _PER_PAIR * net.size)


@inline
def count_elimination(net: Network, unknowns: int) -> None:
    net.state[WORK, SPENT] += _PER_PAIR * unknowns**3 / 3


@inline
def afford_system(net: Network, rules: int) -> bool:
    """Count a Newton system over so many rules, if it fits. Else the work is used up."""
    seconds = _PER_PAIR * rules**2 * (net.size / 2 + rules / 3)
    if net.state[WORK, SPENT] + seconds > net.state[WORK, LIMIT]:
        allow(net, 0.0)
        return False
    net.state[WORK, SPENT] += seconds
    return True
