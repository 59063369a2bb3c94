"""The method for whatever no tuned one honours."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any, ClassVar

from bitjoule.core.method import Answer, Method, Run, option
from bitjoule.core.problem import BaseProblem
from bitjoule.core.warm_starts import no_worse_than_start
from bitjoule.general.coordinates import Coordinates


@dataclass(frozen=True, kw_only=True)
class BaseGeneral(Method):
    name: ClassVar[str] = "general"
    warm_starts: ClassVar[bool] = True
    coordinates: ClassVar[Coordinates]
    refuses: ClassVar[frozenset[str]] = frozenset()  # the parts that have no formula to follow

    starts: int | None = option(None, 1, 10_000)
    steps: int = option(1000, 1, 1_000_000)
    tol: float = option(1e-7, 1e-14, 0.1)

    def ignores(self, problem: Any) -> Set[str]:
        return problem.demands() & self.refuses

    def seconds(self, problem: BaseProblem) -> float:
        return 0.03 + 3e-5 * problem.entries

    def uses_jax(self, problem: BaseProblem) -> bool:
        return True

    def chunk(self, problem: BaseProblem) -> int:
        from bitjoule.general.running import batch_size

        return batch_size(problem)

    def __call__(self, problem: Any, run: Run) -> Answer:
        answer = self.climb(problem, run, self.coordinates)
        return no_worse_than_start(problem, run, answer)

    def climb(self, problem: BaseProblem, run: Run, coordinates: Coordinates) -> Answer:
        from bitjoule.general.running import solve_chunk

        usual = 48 if problem.has_own_parts() else 24  # its starts are made for the built-in parts
        starts = self.starts or (usual if run.start is None else 8)
        return solve_chunk(problem, run, coordinates, starts, self.steps, self.tol)
