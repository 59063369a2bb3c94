"""The general method for a surface and a precoder."""

from dataclasses import dataclass
from typing import ClassVar

from bitjoule.core.method import Answer, Run
from bitjoule.fields import Array
from bitjoule.general.coordinates import Coordinates
from bitjoule.general.method import BaseGeneral
from bitjoule.ris.fitting import within_budgets
from bitjoule.ris.methods.general.coordinates import Beams, HeldSurface
from bitjoule.ris.methods.optimiser import as_direct_link, optimise
from bitjoule.ris.problem import Problem


@dataclass(frozen=True, kw_only=True)
class General(BaseGeneral):
    """A good local optimum of any differentiable combination of parts, your own functions included.

    JAX gives the gradients, L-BFGS climbs from eight starts at a time, and an augmented Lagrangian
    meets the constraints. It runs on a GPU if JAX has one.

    Args:
        starts: More find better optima and take proportionally longer. They go in eights: by
            default 24, 48 for your own functions, and 8 after `start=`.
        steps: The most evaluations in one climb.
        tol: A climb has converged when five steps in a row gain less than this, relatively.
    """

    coordinates: ClassVar[Coordinates] = Beams()
    refuses: ClassVar[frozenset[str]] = frozenset({"csi_error"})

    def __call__(self, problem: Problem, run: Run) -> Answer:
        return optimise(self._search, problem, run)

    def for_setting(self, problem: Problem, run: Run, setting: Array) -> Answer:
        """The best precoder for a surface that stays as it is."""
        if problem.hardware.is_linear and not problem.has_own_parts():
            return as_direct_link(self._search, problem, run, setting)
        held = {HeldSurface.EXTRA: problem.hardware.free(problem, setting)}
        return self._search(problem[:]._with(extras=problem[:].extras | held), run, HeldSurface())

    def _search(self, problem: Problem, run: Run, coordinates: Coordinates | None = None) -> Answer:
        answer = self.climb(problem, run, coordinates or self.coordinates)
        if run.stop[0]:
            return answer
        precoder, setting = answer.variables
        design = problem.design(precoder, problem.hardware.allowed(problem, setting))
        return answer._replace(variables=within_budgets(design).variables)
