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
        Field("nmk", "complex", widest="fnmkR", help='"A[n,m,k]", in place of the two links.')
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
        return int(problem.shape.rows)

    def paths(self, problem: Any) -> tuple[Tensor, Tensor]:
        cascade, shape = problem.stacked("cascade"), problem.shape
        sizes = problem.elements, shape.antennas
        by_carrier = cascade.reshape(
            len(cascade), shape.carriers, *sizes, shape.rows // shape.carriers
        )
        incident = by_carrier.transpose(0, 1, 4, 2, 3).reshape(len(cascade), shape.rows, *sizes)
        return incident, np.ones((1, shape.rows, problem.elements))
