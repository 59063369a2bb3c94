"""The calls that both jobs offer."""

import os
from typing import Any, Generic, TypeVar

from bitjoule.core import comparison, solving
from bitjoule.core.family import Family, MethodLike
from bitjoule.core.metering import Meter
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Result

P = TypeVar("P", bound=BaseProblem)
R = TypeVar("R", bound=Result)


class Job(Generic[P, R]):
    def __init__(self, family: Family, result: type[R]) -> None:
        self._family, self._result = family, result

    def solve(
        self,
        problem: P,
        method: MethodLike | None = None,
        *,
        seed: int = 0,
        start: Any = None,
        history: bool = False,
        threads: int | None = None,
        meter: Meter | None = None,
        progress: solving.Progress | None = None,
    ) -> R:
        """Find the best answer for every sample.

        Args:
            method: A name, an object that carries options, a policy, or your own function from
                one sample's `Problem` to its variables. By default the tuned method if it honours
                the problem, and else `general`.
            seed: The same seed gives the same answer, whatever the number of threads.
            start: An earlier `Result`, or its variables. The answer is never worse than that.
            history: Also return the best value after each step.
            threads: Every core by default.
            meter: Meter energy, and keep compilation, training and solving apart in `costs`.
            progress: Called with the samples done and their total.
        """
        family = self._family
        family.check(problem)
        return solving.solve(
            problem,
            family.default(problem) if method is None else family.method(method),
            seed=seed,
            start=start,
            history=history,
            threads=threads,
            meter=meter,
            progress=progress,
        )

    def compare(
        self,
        problem: P,
        methods: comparison.Methods = None,
        *,
        reference: str | None = None,
        seed: int = 0,
        history: bool = False,
        threads: int | None = None,
        watts: float | str | None = None,
        progress: solving.Progress | None = None,
    ) -> comparison.Comparison:
        """Run methods, given as a list or as a dict by label, on the same samples.

        The options are those of `solve`, and `watts` per busy core, to estimate energy where it
        cannot be measured. Differences are from the method labelled `reference`, or the first.

        A method solves, and is scored on, a changed problem if it names keywords of that, as in
        "default(phase_bits=1)" or `bitjoule.changed(function, min_rate=None)`.
        """
        return comparison.compare(
            self._family,
            problem,
            methods,
            reference=reference,
            seed=seed,
            history=history,
            threads=threads,
            watts=watts,
            progress=progress,
        )

    def load_result(self, path: str | os.PathLike[str]) -> R:
        """Open a result that `Result.save` wrote."""
        return self._result.load(path)
