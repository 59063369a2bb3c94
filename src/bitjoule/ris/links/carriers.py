"""Several carriers, which share the surface and the budgets."""

from bitjoule.core.keywords import Count, Keywords, count_keyword
from bitjoule.fields import AXES
from bitjoule.ris.links.link import Layer


class CarrierKeywords(Keywords):
    carriers: Count = count_keyword(
        AXES["f"][1], help="F: the links and the precoder lead with this axis."
    )


class Carriers(Layer):
    name = "carriers"
    keywords = CarrierKeywords
    format_version = 2
