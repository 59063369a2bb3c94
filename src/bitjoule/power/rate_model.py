"""How an SINR becomes a rate: pre_log · bandwidth · log2(1 + SINR / snr_gap)."""

from collections.abc import Set
from typing import Any

from bitjoule.core.keywords import Keyword, Keywords, Numbers, Quantity, keyword
from bitjoule.core.parts import Part
from bitjoule.fields import Field


class RateModelKeywords(Keywords):
    snr_gap: Quantity = keyword(
        Field(
            "t",
            unit="ratio",
            low=1,
            hint='For decibels add the unit, as in "6dB".',
            help="What each SINR is divided by in its rate, like 6dB; or one for each link.",
        )
    )
    pre_log: Numbers = keyword(
        Field("", low=1e-30, high=1, help="The share of time that carries data, like 0.9.")
    )
    per_hertz: Keyword[bool, bool] = keyword(
        Field(
            "",
            high=1,
            whole=True,
            per_sample=False,
            help="true for rates in bit/s/Hz, whatever the bandwidth.",
        )
    )


class RateModel(Part):
    """Its formulas are `Problem.own_gains` and `Problem.rate_scale`, which every method reads."""

    name = "rate_model"
    keywords = RateModelKeywords
    format_version = 3

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def complete(self, problem: Any) -> None:
        if problem.per_hertz is not None:
            vars(problem).update(per_hertz=bool(problem.per_hertz))
