"""Contracting a box under side conditions. docs/certificate.md derives each cut."""

import math

from bitjoule.compiled.jit import inline, inner
from bitjoule.fields import Array
from bitjoule.power.kernels.network import SUM_RATE, Network
from bitjoule.power.kernels.rows import (
    FLOOR,
    GAIN,
    INTERFERENCE_MAX,
    INTERFERENCE_MIN,
    INTERFERENCE_PRICE_MAX,
    INTERFERENCE_PRICE_MIN,
    LEAK,
    MU,
    P_CIRCUIT,
    P_MAX,
    P_TOTAL,
    POWER_MAX,
    POWER_MIN,
    POWER_PRICE_MAX,
    POWER_PRICE_MIN,
    WEIGHT,
    WIDTH,
)
from bitjoule.power.kernels.sides import consumed, earns, rate_loss, row_sum
from bitjoule.power.methods.certified.boxes import (
    NO_LINK,
    PAD,
    Contraction,
    bound_interference,
    has_halved,
    order_twins,
    reach_a_limit,
    sum_price_ranges,
)
from bitjoule.power.methods.certified.peaks import bracket_peak, slope_terms, steepest_interference

_PEEK = 1e-9  # how far past its interval a response is sought, to see that it lies outside


@inline
def _is_empty(net: Network) -> bool:
    empty = False
    for k in range(net.size):
        empty |= net.state[POWER_MIN, k] > net.state[POWER_MAX, k]
    return empty


@inline
def _cut_to_rules(net: Network) -> None:
    """A floor raises its own link and caps those that disturb it. The budget caps them all."""
    link, state = net.parameters, net.state
    spare = link[P_TOTAL, 0] * (1 + PAD) - row_sum(net, POWER_MIN)
    for k in range(net.size):
        state[POWER_MAX, k] = min(state[POWER_MAX, k], state[POWER_MIN, k] + spare)
    for i in range(net.size):
        if link[FLOOR, i] > 0:
            bearable = state[POWER_MAX, i] / link[FLOOR, i] * (1 + PAD)
            if bearable < state[INTERFERENCE_MAX, i]:
                spare = bearable - state[INTERFERENCE_MIN, i]
                for j in range(net.size):
                    if net.into[i, j] > 0:
                        most = state[POWER_MIN, j] + spare / net.into[i, j]
                        state[POWER_MAX, j] = min(state[POWER_MAX, j], most)
    for i in range(net.size):  # last, since the caps count from the corner that gave I⁻
        needed = link[FLOOR, i] * state[INTERFERENCE_MIN, i] * (1 - PAD)
        state[POWER_MIN, i] = max(state[POWER_MIN, i], needed)


@inline
def _largest_price(net: Network, i: int, low: float, high: float, interference: float) -> float:
    """At least the largest c = w a p / ((I + s p)(I + (a + s) p) D) on [low, high].

    Hold either D or I + s p at its least, and what is left peaks where its two factors balance.
    """
    link = net.parameters
    leak, heard = link[LEAK, i], link[GAIN, i] + link[LEAK, i]
    p = min(max(interference / math.sqrt(leak * heard), low), high)
    largest = rate_loss(net, i, p, interference) / consumed(net, i, low)
    if link[MU, i] > 0:
        p = math.sqrt(link[P_CIRCUIT, i] * interference / (link[MU, i] * heard))
        p = min(max(p, low), high)
        held = (interference + leak * p) / (interference + leak * low)
        largest = min(largest, held * rate_loss(net, i, p, interference) / consumed(net, i, p))
    return link[WEIGHT, i] * largest


@inline
def _bound_prices(net: Network, surcharge: float) -> None:
    """The ranges of c, and of π before floors and budget add to it."""
    state = net.state
    for i in range(net.size):
        low, high = state[POWER_MIN, i], state[POWER_MAX, i]
        i_min, i_max = state[INTERFERENCE_MIN, i], state[INTERFERENCE_MAX, i]
        at_low = rate_loss(net, i, low, i_max) / consumed(net, i, low)
        at_high = rate_loss(net, i, high, i_max) / consumed(net, i, high)
        state[INTERFERENCE_PRICE_MIN, i] = net.parameters[WEIGHT, i] * min(at_low, at_high)
        state[INTERFERENCE_PRICE_MAX, i] = _largest_price(net, i, low, high, i_min)
    sum_price_ranges(net, surcharge)


@inline
def _floor_ceiling(net: Network, i: int) -> float:
    """The most that link i's floor can ask of it in the box."""
    return net.parameters[FLOOR, i] * net.state[INTERFERENCE_MAX, i] * (1 + PAD)


@inline
def _may_sit_on_floor(net: Network, i: int) -> bool:
    return net.parameters[FLOOR, i] > 0 and net.state[POWER_MIN, i] <= _floor_ceiling(net, i)


@inline
def _highest_price(net: Network, k: int) -> float:
    """π⁺ without the budget's part. A floor that link k disturbs may add any amount."""
    for i in range(net.size):
        if net.out_of[k, i] > 0 and _may_sit_on_floor(net, i):
            return math.inf
    return net.state[POWER_PRICE_MAX, k]


@inline
def _least_slope(net: Network, k: int) -> float:
    """A bound from below on ∂φ/∂p over the box, if that is positive."""
    state, least = net.state, math.inf
    for row in (INTERFERENCE_MIN, INTERFERENCE_MAX):
        gained, taken = slope_terms(net, k, state[POWER_MAX, k], state[row, k])
        least = min(least, gained * (1 - PAD) - taken)
    return least


@inline
def _largest_slope(net: Network, k: int) -> float:
    """A bound from above on ∂φ/∂p over the box, if that is positive."""
    state = net.state
    i_min, i_max = state[INTERFERENCE_MIN, k], state[INTERFERENCE_MAX, k]
    low = state[POWER_MIN, k]
    gained, taken = slope_terms(net, k, low, steepest_interference(net, k, low, i_min, i_max))
    return gained * (1 + PAD) - taken


@inline
def _may_spend_all(net: Network) -> bool:
    return row_sum(net, POWER_MAX) >= net.parameters[P_TOTAL, 0] * (1 - PAD)


@inline
def _budget_price_range(net: Network) -> tuple[float, float]:
    """η is at least what a link below its limit would gain from a watt.

    It is at most what a link that sends, and not for its floor's sake, gains from its last one.
    """
    if not _may_spend_all(net):
        return 0.0, 0.0
    state, least, most = net.state, 0.0, math.inf
    for k in range(net.size):
        if earns(net, k) and state[POWER_MAX, k] < net.parameters[P_MAX, k]:
            least = max(least, _least_slope(net, k) - _highest_price(net, k) * (1 + PAD))
        if earns(net, k) and state[POWER_MIN, k] > 0 and not _may_sit_on_floor(net, k):
            most = min(most, _largest_slope(net, k) - state[POWER_PRICE_MIN, k] * (1 - PAD))
    return least, max(most, 0.0)


@inline
def _cut_to_responses(net: Network, k: int, price_min: float, price_max: float) -> None:
    """A maximiser's p_k is the larger of its response and its floor."""
    link, state = net.parameters, net.state
    i_min, i_max = state[INTERFERENCE_MIN, k], state[INTERFERENCE_MAX, k]
    low = state[POWER_MIN, k] * (1 - _PEEK)
    high = min(state[POWER_MAX, k] * (1 + _PEEK) + 1e-100, link[P_MAX, k])
    most = bracket_peak(net, k, i_min, i_max, price_min, low, high, high, 1 - PAD)[1]
    state[POWER_MAX, k] = min(state[POWER_MAX, k], max(most, _floor_ceiling(net, k)))
    if price_max < math.inf:
        least = bracket_peak(net, k, i_max, i_max, price_max, low, high, low, 1 + PAD)[0]
        least = bracket_peak(net, k, i_min, i_min, price_max, low, least, least, 1 + PAD)[0]
        state[POWER_MIN, k] = max(state[POWER_MIN, k], least)


@inline
def _cut_to_whole_budget(net: Network) -> None:
    """Keep the points that spend it all."""
    state = net.state
    excess = row_sum(net, POWER_MAX) * (1 + PAD) - net.parameters[P_TOTAL, 0]
    for k in range(net.size):
        state[POWER_MIN, k] = max(state[POWER_MIN, k], state[POWER_MAX, k] - excess)


@inline
def _may_reach_a_limit(net: Network) -> bool:
    may = False
    for k in range(net.size):
        may |= net.state[POWER_MAX, k] >= net.parameters[P_MAX, k] > 0
    return may


@inner
def contract_within(net: Network, twins: Array, surcharge: float) -> Contraction:
    """Cut away what breaks a rule, or cannot meet the Karush–Kuhn–Tucker conditions."""
    state = net.state
    for k in range(net.size):
        state[WIDTH, k] = state[POWER_MAX, k] - state[POWER_MIN, k]
    _cut_to_rules(net)
    if _is_empty(net):
        return Contraction.EMPTY
    bound_interference(net)
    _bound_prices(net, surcharge)
    budget_price_min, budget_price_max = _budget_price_range(net)
    for k in range(net.size):
        if net.parameters[P_MAX, k] > 0:
            price_min = state[POWER_PRICE_MIN, k] + budget_price_min
            _cut_to_responses(net, k, price_min, _highest_price(net, k) + budget_price_max)
        if twins[k] != NO_LINK:
            state[POWER_MAX, k] = min(state[POWER_MAX, k], state[POWER_MAX, twins[k]])
    order_twins(net, twins)
    scaling_gains = net.objective == SUM_RATE
    if budget_price_min > 0 or (scaling_gains and not _may_reach_a_limit(net)):
        _cut_to_whole_budget(net)
    if _is_empty(net) or (scaling_gains and not _may_spend_all(net) and not reach_a_limit(net)):
        return Contraction.EMPTY
    bound_interference(net)
    halved = False
    for k in range(net.size):
        halved |= has_halved(state[POWER_MIN, k], state[POWER_MAX, k], state[WIDTH, k])
    return Contraction.HALVED if halved else Contraction.SETTLED
