"""C = direct + ris_user · diag(φ) · bs_ris."""

from typing import Any

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, keyword
from bitjoule.errors import InputError
from bitjoule.fields import Field
from bitjoule.ris.links.link import Link


class TwoHopsKeywords(Keywords):
    bs_ris: Numbers = keyword(Field("nm", "complex", widest="fnm", help='"G[n,m]".'))
    ris_user: Numbers = keyword(Field("kn", "complex", widest="fkRn", help='"conj(h_rk)[n,k]".'))


class TwoHops(Link):
    name = "bs_ris"
    keywords = TwoHopsKeywords

    @classmethod
    def over(cls, link: Link, problem: Any) -> Link:
        if (problem.bs_ris is None) != (problem.ris_user is None):
            missing = "bs_ris" if problem.bs_ris is None else "ris_user"
            raise InputError(
                f"{missing} is missing. A surface needs both bs_ris (N, M) and ris_user (K, N)."
            )
        return link if problem.bs_ris is None else cls()

    def path_count(self, problem: Any) -> int:
        return int(problem.shape.carriers)

    def paths(self, problem: Any) -> tuple[Tensor, Tensor]:
        incident, reflected = problem.stacked("bs_ris"), problem.stacked("ris_user")
        return (
            incident.reshape(len(incident), problem.shape.carriers, *incident.shape[-2:]),
            reflected.reshape(len(reflected), problem.shape.rows, problem.elements),
        )
