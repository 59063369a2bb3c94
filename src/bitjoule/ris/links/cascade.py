"""C_km = direct_km + Σ_n φ_n · cascade_nmk, as a channel estimator gives it."""

from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, keyword
from bitjoule.errors import InputError
from bitjoule.fields import Field
from bitjoule.ris.links.link import Link


class CascadeKeywords(Keywords):
    cascade: Numbers = keyword(
        Field("nmk", "complex", help="'A[n,m,k]', in place of the two links.")
    )


class Cascade(Link):
    name = "cascade"
    keywords = CascadeKeywords

    @classmethod
    def over(cls, link: Link, problem: Any) -> Link:
        if problem.cascade is None:
            return link
        if problem.bs_ris is not None:
            raise InputError("cascade replaces bs_ris and ris_user. Give either, not both.")
        return cls()

    def path_count(self, problem: Any) -> int:
        return int(problem.users)

    def paths(self, problem: Any) -> tuple[Tensor, Tensor]:
        return problem.stacked("cascade"), np.ones((1, problem.users, problem.elements))
