"""A limit on each antenna's amplifier."""

from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.fields import Field
from bitjoule.ris.constraints.budget import AntennaBudget


class AntennaPowerKeywords(Keywords):
    antenna_power: Quantity = keyword(
        Field("m", unit="W", help="Each antenna's limit, like 20dBm; or one for each.")
    )


class AntennaPower(AntennaBudget):
    name = "antenna_power"
    words = "an antenna sends more than antenna_power"
    keywords = AntennaPowerKeywords
