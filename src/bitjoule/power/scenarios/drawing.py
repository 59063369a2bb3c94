"""What the scenarios share."""

from typing import Any

from bitjoule.core.physics import check_noise_band
from bitjoule.core.seeds import sample_range
from bitjoule.errors import InputError
from bitjoule.fields import AXES, check_size, number, whole_number
from bitjoule.power.problem import Problem

_FOR_PER_HERTZ = (
    "For rates in bit/s/Hz, leave bandwidth out and give per_hertz=True (--per-hertz true)."
)


def checked_sizes(samples: int | None, first: int, users: int) -> tuple[range, int]:
    """The samples to draw, and the number of links."""
    span = sample_range(samples, first)
    users = whole_number("users", users, 1, AXES["t"][1])
    check_size("The scenario", (len(span), users, users), "s")
    return span, users


def problem_of(drawn: dict[str, Any], fields: dict[str, Any], **defaults: Any) -> Problem:
    """From the arrays that follow from the channels, the user's fields, and their defaults."""
    for name in drawn:
        if fields.get(name) is not None:
            raise InputError(
                f"The channels decide {name} here. Leave {name} out, or use power.Problem."
            )
    given = {name: value for name, value in fields.items() if value is not None}
    return Problem(**defaults | given | drawn)


def checked_bandwidth(bandwidth: float | str, fields: dict[str, Any]) -> float:
    """In hertz. Unless the user gives a noise, it sets the scenario's."""
    hertz = number("bandwidth", bandwidth, 1e-3, 1e15, "Hz")
    if fields.get("noise") is None:
        check_noise_band(hertz, _FOR_PER_HERTZ)
    return hertz


def noise_divisor(fields: dict[str, Any], thermal: float) -> float:
    """Gains come divided by the scenario's noise, unless the user gives a noise."""
    return thermal if fields.get("noise") is None else 1.0
