"""The direct link alone, which every other link builds on."""

import math
from collections.abc import Set
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, Quantity, keyword
from bitjoule.core.parts import Part
from bitjoule.fields import Field
from bitjoule.ris.design import Design


class LinkKeywords(Keywords):
    direct: Numbers = keyword(Field("km", "complex", help="'conj(h_dk)[m,k]'."))
    noise: Quantity = keyword(
        Field("k", unit="W", low=1e-40, help="Like -90dBm; or one for each user, between commas.")
    )
    weights: Numbers = keyword(Field("k", default=1, help="One for each user, like 1,2,1."))


class Link(Part):
    name = "direct"
    format_version = 1

    @classmethod
    def over(cls, link: "Link", problem: Any) -> "Link":
        """The link to use, given the one so far and the keywords as the user gave them."""
        return link

    def demands(self, problem: Any) -> Set[str]:
        return set()

    def path_count(self, problem: Any) -> int:
        """How many matrices lead to the surface: 1 for all users, or one for each."""
        return 1

    def paths(self, problem: Any) -> tuple[Tensor, Tensor]:
        """`incident` and `reflected` of `model.Links`, unscaled."""
        return np.zeros((1, 0, problem.antennas, 1)), np.ones((1, problem.users, 0))

    def rates(self, design: Design) -> Tensor:
        """(S, K), in bit/s/Hz."""
        return design.xp.log1p(design.sinr) / math.log(2)
