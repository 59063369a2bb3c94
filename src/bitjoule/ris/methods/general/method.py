"""The general method for a surface and a precoder."""

from dataclasses import dataclass
from typing import ClassVar

from bitjoule.core.method import Answer, Run
from bitjoule.fields import Array
from bitjoule.general.coordinates import Coordinates
from bitjoule.general.method import BaseGeneral
from bitjoule.ris.methods.general.coordinates import Beams, HeldSurface
from bitjoule.ris.problem import Problem


@dataclass(frozen=True, kw_only=True)
class General(BaseGeneral):
    """A good local optimum of any differentiable combination of parts, your own functions included.

    JAX gives the gradients, L-BFGS climbs from eight starts at a time, and an augmented Lagrangian
    meets the constraints. It runs on a GPU if JAX has one.

    Args:
        starts: More find better optima and take proportionally longer. They go in eights: by
            default 48, and 8 after `start=`.
        steps: The most evaluations in one climb.
        tol: A climb has converged when five steps in a row gain less than this, relatively.
    """

    coordinates: ClassVar[Coordinates] = Beams()
    refuses: ClassVar[frozenset[str]] = frozenset({"csi_error"})

    def __call__(self, problem: Problem, run: Run) -> Answer:  # type: ignore[override]
        answer = super().__call__(problem, run)
        if run.stop[0]:
            return answer
        return answer._replace(variables=(answer.variables[0], problem.snap(answer.variables[1])))

    def for_phases(self, problem: Problem, run: Run, phases: Array) -> Answer:
        """The best precoder for a surface that stays as it is."""
        held = problem[:]._with(extras=problem[:].extras | {HeldSurface.EXTRA: phases})
        return self.climb(held, run, HeldSurface())
