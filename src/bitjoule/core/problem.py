"""What the shared code needs from either kind of problem."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from bitjoule.core.batch import Batch
from bitjoule.core.result import Evaluation, Origin, Result
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, as_numbers, match_axes

Scores = dict[str, Array]
CHUNK_ENTRIES = 2**18  # bounds the temporaries of scoring and normalising


class BaseProblem(Batch):
    VARIABLES: ClassVar[dict[str, Field]]  # what an answer consists of
    RESULT: ClassVar[type[Result]]

    @property
    def unit(self) -> str:
        """The unit of the objective."""
        raise NotImplementedError

    @property
    def entries(self) -> int:
        """Roughly how many numbers it takes to score one sample."""
        raise NotImplementedError

    @property
    def answer_bytes(self) -> int:
        """The size of one sample's largest variable."""
        return max(
            (16 if each.kind == "complex" else 8) * math.prod(self._shape(each))
            for each in self.VARIABLES.values()
        )

    def _shape(self, field: Field) -> tuple[int, ...]:
        return tuple(self.sizes[AXES[axis][0]] for axis in field.axes)

    def demands(self) -> set[str]:
        """The settings in use that a method must either honour or refuse."""
        raise NotImplementedError

    def score(self, *variables: Array) -> Scores:
        """`value`, `rates` and `sum_rate` of variables that have a sample axis."""
        raise NotImplementedError

    def breaches(self, *variables: Array) -> Iterator[tuple[str, Array]]:
        """Each constraint in words, with the samples that break it."""
        raise NotImplementedError

    def check_variables(self, variables: Sequence[Any]) -> tuple[Array, ...]:
        """An answer's arrays, checked against the problem's sizes and given a sample axis."""
        arrays = {
            name: as_numbers(name, np.zeros(0) if value is None else value, field)
            for (name, field), value in zip(self.VARIABLES.items(), variables, strict=True)
        }
        match_axes(arrays, self.VARIABLES, self.sizes | {"samples": len(self)})
        return tuple(
            np.broadcast_to(array, (len(self), *array.shape[-len(self.VARIABLES[name].axes) :]))
            if array.ndim
            else np.full((len(self), self.sizes["links"]), array)
            for name, array in arrays.items()
        )

    def read_answer(self, answer: Any, who: str) -> tuple[Array, ...]:
        """The variables in a `Result`, a tuple, or a lone array where there is only one."""
        names = list(self.VARIABLES)
        if isinstance(answer, self.RESULT):
            origin, answer = answer.origin, [getattr(answer, name) for name in names]
            if isinstance(origin, Origin) and origin.problem.sizes == self.sizes:
                # Our own, for these very sizes. A step of a track has no time for more checks.
                return tuple(answer if self.samples else [each[None] for each in answer])
        elif len(names) == 1 and answer is not None:
            answer = [answer]
        if not isinstance(answer, tuple | list) or len(answer) != len(names):
            raise InputError(
                f"{who} gave {type(answer).__name__}. It should give ({', '.join(names)})."
            )
        try:
            return self.check_variables(answer)
        except InputError as error:
            raise InputError(f"In the answer of {who}: {error}") from None

    def evaluate(self, variables: Sequence[Any], score: Callable[..., Scores]) -> Evaluation:
        """Score an answer in chunks, by `score(chunk, *variables)`, and check its constraints."""
        arrays = self.check_variables(variables)
        step = max(1, CHUNK_ENTRIES // self.entries)
        parts = [slice(low, low + step) for low in range(0, len(self), step)]
        scores = [score(self[part], *(array[part] for array in arrays)) for part in parts]
        broken = {words: mask for words, mask in self.breaches(*arrays) if mask.any()}
        joined = {name: np.concatenate([each[name] for each in scores]) for name in scores[0]}
        joined["feasible"] = ~np.any([np.zeros(len(self), bool), *broken.values()], axis=0)
        violations = tuple(describe_breach(words, mask, 0) for words, mask in broken.items())
        shown = joined if self.samples else {name: array[0] for name, array in joined.items()}
        return Evaluation(**shown, violations=violations, unit=self.unit)


def describe_breach(words: str, mask: Array, first: int) -> str:
    others = f" and {mask.sum() - 1} more" if mask.sum() > 1 else ""
    return f"{words} (sample {first + mask.argmax()}{others})"
