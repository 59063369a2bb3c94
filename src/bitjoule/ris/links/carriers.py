"""Several carriers, which share the surface and the budgets."""

from collections.abc import Set
from typing import Any

from bitjoule.core.keywords import Count, Keywords, keyword
from bitjoule.fields import AXES, Field
from bitjoule.ris.links.link import Layer, Link


class CarrierKeywords(Keywords):
    carriers: Count = keyword(
        Field(
            "",
            low=1,
            high=AXES["f"][1],
            whole=True,
            per_sample=False,
            help="F: the links and the precoder lead with this axis.",
        )
    )


class Carriers(Layer):
    name = "carriers"
    keywords = CarrierKeywords
    format_version = 2

    @classmethod
    def over(cls, link: Link, problem: Any) -> Link:
        return link if problem.carriers is None else cls(link)

    def demands(self, problem: Any) -> Set[str]:
        return {self.name}
