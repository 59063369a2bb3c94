"""The channels are estimates, and rates are expected rates on the true ones."""

from collections.abc import Set
from typing import Any

import numpy as np

from bitjoule.core.design import Tensor
from bitjoule.core.keywords import Keywords, Numbers, keyword
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.ris.design import Design
from bitjoule.ris.links import uncertainty
from bitjoule.ris.links.link import Layer


class EstimatedKeywords(Keywords):
    csi_error: Numbers = keyword(
        Field("", high=1e3, help="The channels are estimates, with this relative error variance.")
    )


class Estimated(Layer):
    name = "csi_error"
    keywords = EstimatedKeywords

    def demands(self, problem: Any) -> Set[str]:
        return {self.name} if problem.csi_error.any() else set()

    def check(self, problem: Any) -> None:
        if not self.demands(problem):
            return
        if problem.has_own_parts():
            raise InputError(
                "With csi_error only the expected rates are known, not the design that your own "
                "functions read. Leave csi_error out, or model the error in your objective."
            )
        for name in sorted(problem.given & {"user_antennas", "carriers"}):
            raise InputError(
                f"csi_error is for one antenna and one carrier. Leave out {name} or csi_error."
            )

    def rates(self, design: Design) -> Tensor:
        if self.name not in design.problem.demands():
            return self.inner.rates(design)
        errors = channel_errors(design.problem, design.coefficients)
        return uncertainty.expected_rates(
            errors, design.heard[:, 0], design.precoder, design.noise, design.draws, design.seed
        )


def channel_errors(problem: Any, coefficients: Array) -> uncertainty.Errors:
    incident, reflected = problem.link.paths(problem)
    return uncertainty.describe(
        incident,
        reflected,
        problem.stacked("direct"),
        problem.stacked("csi_error"),
        np.abs(coefficients),
        problem.cascade is not None,
    )
