"""The least rate, or SINR, that each link must get."""

from typing import Any

import numpy as np

from bitjoule import units
from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Choice, Keywords, Quantity, keyword
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Field
from bitjoule.parts.rate_floor import RateFloor
from bitjoule.parts.sinr_floor import SinrFloor
from bitjoule.power import model

_PER_HERTZ = "bit/s/Hz"


class FloorKeywords(Keywords):
    min_rate: Quantity = keyword(
        Field(
            "t",
            unit=units.RATE,
            help="Each link's least rate, like 0.5bit/s/Hz or 90kbit/s; or one for each.",
        )
    )
    min_rate_unit: Choice = keyword(
        Field(
            "",
            "text",
            needs="min_rate",
            help="bit/s or bit/s/Hz, for a min_rate of bare numbers, as in a file.",
        )
    )
    min_sinr: Quantity = keyword(
        Field(
            "t",
            unit="ratio",
            hint='For decibels add the unit, as in "-3dB".',
            help="Each link's least SINR, like 10dB; or one for each.",
        )
    )


def unit_of_floors(min_rate: Any, declared: Any) -> str | None:
    """The unit of `min_rate` as it was given: the one written in it, or else the declared one."""
    if declared is not None and not (isinstance(declared, str) and declared in units.RATE_UNITS):
        raise unknown("min_rate_unit", declared, units.RATE_UNITS)
    if isinstance(min_rate, str):
        texts = min_rate.split(",")
    elif np.asarray(min_rate).dtype.kind == "U":
        texts = [str(each) for each in np.ravel(min_rate)]
    else:
        return declared
    written = {
        units.rate_unit(text) or declared
        for text in texts
        if units.parse(text, units.RATE, "min_rate") != 0
    }
    if len(written) > 1:
        raise InputError(
            "min_rate mixes units. Give every floor in bit/s, or every floor in bit/s/Hz."
        )
    return written.pop() if written else declared


def settled_unit(problem: Any, given_unit: str | None) -> str:
    """A bare number is taken only where it has one meaning."""
    if given_unit is None and problem.rate_unit != _PER_HERTZ and problem.min_rate.any():
        raise InputError(
            "min_rate is a bare number, which with a bandwidth could be bit/s or bit/s/Hz. Write "
            'it like "90kbit/s" or "0.5bit/s/Hz", or for an array give min_rate_unit.'
        )
    if given_unit == "bit/s" and np.all(problem.bandwidth == 1):
        raise InputError(
            "min_rate is in bit/s, but without a bandwidth the rates are per hertz. "
            'Give a bandwidth, or write the floor like "0.5bit/s/Hz".'
        )
    return given_unit or _PER_HERTZ


class LinkRateFloor(RateFloor):
    def least_rates(self, xp: Any, problem: Any) -> Tensor:
        floors = super().least_rates(xp, problem)
        if problem.min_rate_unit == _PER_HERTZ:
            return floors * problem.rate_hertz()
        return floors / problem.stacked("bandwidth")[:, None] if problem.per_hertz else floors


class LinkSinrFloor(SinrFloor):
    def least_rates(self, xp: Any, problem: Any) -> Tensor:
        effective = problem.stacked(self.name) / problem.snr_gaps()
        return model.rates(xp, effective) * problem.rate_scale()
