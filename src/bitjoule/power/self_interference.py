"""Interference that grows with a link's own power, as when a receiver knows only mean channels."""

from bitjoule.core.keywords import Keywords, Numbers, keyword
from bitjoule.core.parts import Part
from bitjoule.fields import Field


class SelfInterferenceKeywords(Keywords):
    self_interference: Numbers = keyword(
        Field(
            "t",
            hint="Give power gains, in the scale of gains.",
            help="The gain with which a link disturbs itself, as in massive MIMO; or one for each.",
        )
    )


class SelfInterference(Part):
    """Its formula is the diagonal of `model.Links.cross`."""

    name = "self_interference"
    keywords = SelfInterferenceKeywords
