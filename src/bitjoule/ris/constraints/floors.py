"""The least rate, or SINR, that each user must get."""

from bitjoule.core.keywords import Keywords, Quantity, keyword
from bitjoule.fields import Field


class FloorKeywords(Keywords):
    min_rate: Quantity = keyword(
        Field("k", unit="bit/s/Hz", high=1000, help="Each user's least rate; or one for each.")
    )
    min_sinr: Quantity = keyword(
        Field("k", unit="ratio", hint='For decibels add the unit, as in "-3dB".', help="Like 10dB.")
    )
