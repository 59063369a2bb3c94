"""The direct link alone, which every other link builds on."""

import math
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, Quantity, keyword
from bitjoule.core.parts import Part
from bitjoule.fields import Field
from bitjoule.ris import model
from bitjoule.ris.design import Design
from bitjoule.shapes import off_diagonal


class LinkKeywords(Keywords):
    direct: Numbers = keyword(Field("km", "complex", widest="fkRm", help='"conj(h_dk)[m,k]".'))
    noise: Quantity = keyword(
        Field("k", unit="W", low=1e-40, help="Like -90dBm; or one for each user, between commas.")
    )
    weights: Numbers = keyword(
        Field("k", default=1, listed=True, help="One for each user, like 1,2,1.")
    )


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
        """How many matrices lead to the surface."""
        return 1

    def paths(self, problem: Any) -> tuple[Tensor, Tensor]:
        """`incident` and `reflected` of `model.Links`, unscaled."""
        return np.zeros((1, 1, 0, problem.antennas)), np.ones((1, problem.shape.rows, 0))

    def rates(self, design: Design) -> Tensor:
        """(S, K), in bit/s/Hz: the mean over the carriers of log2(1 + SINR)."""
        others = off_diagonal(design.shape.users)
        sinr = model.sinr(model.squared(design.heard), design.row_noise[..., 0], others)
        return design.xp.log1p(sinr).sum(1) / (math.log(2) * design.shape.carriers)


@dataclass(frozen=True)
class Layer(Link):
    """A link that adds to another, once the keyword of its name is given."""

    inner: Link

    @classmethod
    def over(cls, link: Link, problem: Any) -> Link:
        return link if getattr(problem, cls.name) is None else cls(link)

    def demands(self, problem: Any) -> Set[str]:
        return {self.name}

    def path_count(self, problem: Any) -> int:
        return self.inner.path_count(problem)

    def paths(self, problem: Any) -> tuple[Tensor, Tensor]:
        return self.inner.paths(problem)

    def rates(self, design: Design) -> Tensor:
        return self.inner.rates(design)
