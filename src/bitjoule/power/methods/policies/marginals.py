"""What a link's rate is worth and what its power costs: hints for the graph network.

They are the slopes of an objective U(rates, powers), each up to one factor for all links. Inference
has no JAX to find them. An objective that is not listed gets the sum rate's, and the network then
has to learn the difference.
"""

from typing import Any

from bitjoule.power.model import Links

_LEAST_RATE = 1e-6


def _sum_rate(xp: Any, links: Links, power: Any, rates: Any) -> tuple[Any, Any]:
    return links.weights, xp.zeros_like(power)


def _proportional_fair(xp: Any, links: Links, power: Any, rates: Any) -> tuple[Any, Any]:
    return links.weights / (rates + _LEAST_RATE), xp.zeros_like(power)


def _wsee(xp: Any, links: Links, power: Any, rates: Any) -> tuple[Any, Any]:
    consumed = links.mu * power + links.p_circuit
    worth = links.weights / consumed
    return worth, worth * rates * (links.mu / consumed)


def _gee(xp: Any, links: Links, power: Any, rates: Any) -> tuple[Any, Any]:
    consumed = (links.mu * power + links.p_circuit).sum(-1, keepdims=True)
    return links.weights, (links.weights * rates).sum(-1, keepdims=True) / consumed * links.mu


_KNOWN = {"proportional-fair": _proportional_fair, "wsee": _wsee, "gee": _gee}


def marginals(xp: Any, objective: str, links: Links, power: Any, rates: Any) -> tuple[Any, Any]:
    """∂U/∂rate_i and −∂U/∂p_i."""
    return _KNOWN.get(objective, _sum_rate)(xp, links, power, rates)
