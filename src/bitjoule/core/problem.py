"""What the shared code needs from either kind of problem."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from bitjoule.core.batch import Batch
from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.keywords import Functions, Goal
from bitjoule.core.own_parts import OwnConstraints, OwnObjective, function_name, read_functions
from bitjoule.core.parts import Constraint, Objective, Part
from bitjoule.core.result import Evaluation, Origin, Result
from bitjoule.errors import InputError, unknown
from bitjoule.fields import AXES, Array, Field, as_numbers, match_axes

Scores = dict[str, Array]
CHUNK_ENTRIES = 2**18  # bounds the temporaries of scoring and normalising
_FLOOR = ("min_rate", "min_sinr")  # two ways to say one thing, so either takes the other's place


class BaseProblem(Batch):
    VARIABLES: ClassVar[dict[str, Field]]  # what an answer consists of
    RESULT: ClassVar[type[Result]]
    DESIGN: ClassVar[type[BaseDesign]]
    OBJECTIVES: ClassVar[tuple[Objective, ...]]  # the default first
    CONSTRAINTS: ClassVar[tuple[Constraint, ...]]
    CHANGES: ClassVar[tuple[str, ...]] = ("extras",)  # what `changed` takes beside the fields
    MODELS: ClassVar[tuple[type[Part], ...]] = ()  # the kinds of any other parts

    if TYPE_CHECKING:
        objective: Goal
        constraints: Functions
    goal: Objective
    budgets: tuple[Constraint, ...]
    floors: tuple[Constraint, ...]
    parts: tuple[Part, ...]
    _demands: frozenset[str]

    def __post_init__(self) -> None:
        state = self.__dict__
        state["given"] = frozenset(name for name in self.FIELDS if state[name] is not None)
        state["goal"] = self._find_goal()
        state["constraints"] = read_functions(self.constraints)
        limits = [each for each in self.CONSTRAINTS if each.applies(self)]
        if self.constraints:
            limits.append(OwnConstraints(self.constraints))
        state["budgets"] = tuple(each for each in limits if not each.is_floor)
        state["floors"] = tuple(each for each in limits if each.is_floor)
        state["parts"] = (*self._assemble(), self.goal, *limits)
        known: tuple[Part | type[Part], ...] = (*self.MODELS, *self.OBJECTIVES, *self.CONSTRAINTS)
        idle = {name for part in known for name in part.keywords.FIELDS}
        self._validate(
            idle.difference(*(part.keywords.FIELDS for part in self.parts)), self.declared_sizes()
        )
        self._complete()
        for part in self.parts:
            part.complete(self)
            part.check(self)
        state["_demands"] = frozenset().union(*(part.demands(self) for part in self.parts))

    def _find_goal(self) -> Objective:
        if callable(self.objective):
            return OwnObjective(self.objective)
        if self.__dict__["objective"] is None:
            self.__dict__["objective"] = self.OBJECTIVES[0].name
        for goal in self.OBJECTIVES:
            if isinstance(self.objective, str) and self.objective == goal.name:
                return goal
        if isinstance(self.objective, str) and ":" in self.objective:
            read_functions(self.objective, "objective")
        raise unknown("objective", self.objective, [goal.name for goal in self.OBJECTIVES])

    def _assemble(self) -> tuple[Part, ...]:
        """Choose the parts beside the objective and the constraints, from the keywords as given."""
        return ()

    def declared_sizes(self) -> dict[str, int]:
        """The sizes that keywords state, which the arrays must have."""
        return {}

    def answer_sizes(self) -> dict[str, int]:
        """The size of every axis that an answer can have."""
        return self.sizes | {"samples": len(self)}

    def _complete(self) -> None:
        """Fill in what follows from the checked fields."""

    def changed(self, **changes: Any) -> Self:
        """`replace`, for one method of several. Extras that it does not name stay."""
        if changes.keys() & _FLOOR:
            changes = dict.fromkeys(_FLOOR) | changes
        if isinstance(changes.get("extras"), Mapping):
            changes["extras"] = self.extras | dict(changes["extras"])
        return self.replace(**changes)

    @property
    def users(self) -> int:
        raise NotImplementedError

    @property
    def unit(self) -> str:
        """The unit of the objective."""
        return self.goal.unit(self)

    @property
    def rate_unit(self) -> str:
        return "bit/s/Hz"

    @property
    def title(self) -> str:
        """What to call the objective."""
        weighted = (self.stacked("weights") != 1).any()
        return (weighted and self.goal.weighted_title) or self.goal.title

    def stored_text(self) -> dict[str, str]:
        text = super().stored_text()
        if callable(self.objective):
            text["objective"] = function_name(self.objective)
        if self.constraints:
            text["constraints"] = ",".join(map(function_name, self.constraints))
        return text

    def format_version(self) -> int:
        return max(super().format_version(), *(part.format_version for part in self.parts))

    @property
    def entries(self) -> int:
        """Roughly how many numbers it takes to score one sample."""
        raise NotImplementedError

    @property
    def answer_bytes(self) -> int:
        """The size of one sample's largest variable."""
        return max(
            (16 if each.kind == "complex" else 8) * math.prod(self.shape_of(each))
            for each in self.VARIABLES.values()
        )

    def shape_of(self, field: Field) -> tuple[int, ...]:
        return tuple(self.answer_sizes()[AXES[axis][0]] for axis in field.axes)

    def demands(self) -> Set[str]:
        """The settings in use that a method must either honour or refuse."""
        return self._demands

    def has_own_parts(self) -> bool:
        return callable(self.objective) or bool(self.constraints)

    def spends_all(self) -> bool:
        """Whether the best answer is sure to use the whole budget."""
        return self.goal.spends_all and not self.constraints

    def penalised(self) -> tuple[Constraint, ...]:
        """What `general` meets by multipliers, since its coordinates do not keep it."""
        return self.floors

    def picks_users(self) -> bool:
        """Whether the best answer may leave users out."""
        return not (self.goal.serves_all or self.floors)

    def design(self, *variables: Array) -> Any:
        """What follows from variables that have a sample axis."""
        return self.DESIGN(self, np, *variables)

    def relaxed_design(self, xp: Any, *variables: Tensor) -> Any:
        """The same with a slope everywhere, also between the settings that are allowed."""
        return self.DESIGN(self, xp, *variables)

    def score(self, *variables: Array) -> Scores:
        return self.scores(self.design(*variables))

    def scores(self, design: BaseDesign) -> Scores:
        rates = design.rates
        return {
            "value": self.goal.value(design),
            "rates": rates,
            "sum_rate": np.einsum("sk->s", rates),
            "spent": design.spent,
        }

    def shown(self, design: BaseDesign) -> Scores:
        """An answer's arrays in its result."""
        return dict(zip(self.VARIABLES, design.variables, strict=True))

    def breaches(self, design: BaseDesign) -> Iterator[tuple[str, Array]]:
        """Each rule that can always be kept, in words, with the samples that break it."""
        return ((each.words, each.broken(design)) for each in self.budgets)

    def shortfalls(self, design: BaseDesign) -> Iterator[tuple[str, Array]]:
        """The same for the floors, which may be out of reach."""
        return ((each.words, each.broken(design)) for each in self.floors)

    def check_variables(self, variables: Sequence[Any]) -> tuple[Array, ...]:
        """An answer's arrays, checked against the problem's sizes and given a sample axis."""
        arrays = {
            name: as_numbers(name, np.zeros(0) if value is None else value, field)
            for (name, field), value in zip(self.VARIABLES.items(), variables, strict=True)
        }
        match_axes(arrays, self.VARIABLES, self.answer_sizes())
        return tuple(
            np.broadcast_to(arrays[name], (len(self), *self.shape_of(field)))
            for name, field in self.VARIABLES.items()
        )

    def read_answer(self, answer: Any, who: str) -> tuple[Array, ...]:
        """The variables in a `Result`, a tuple, or a lone array where there is only one."""
        names = list(self.VARIABLES)
        if isinstance(answer, self.RESULT):
            origin, answer = answer.origin, [getattr(answer, name) for name in names]
            if isinstance(origin, Origin) and self._answers_like(origin.problem):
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

    def _answers_like(self, other: "BaseProblem") -> bool:
        return (
            other.VARIABLES is self.VARIABLES
            and other.answer_sizes() == self.answer_sizes()
            and other.samples == self.samples
        )

    def evaluate(
        self, variables: Sequence[Any], design: Callable[..., BaseDesign] | None = None
    ) -> Evaluation:
        """Score an answer in chunks, each by `design(chunk, *variables)`, and check its rules."""
        arrays = self.check_variables(variables)
        step = max(1, CHUNK_ENTRIES // self.entries)
        scores, masks = [], []
        for low in range(0, len(self), step):
            chunk = self[low : low + step]
            made = (design or type(self).design)(
                chunk, *(each[low : low + step] for each in arrays)
            )
            scores.append(chunk.scores(made))
            masks.append(dict([*chunk.breaches(made), *chunk.shortfalls(made)]))
        joined, broken = _concatenated(scores), _concatenated(masks)
        joined["feasible"] = ~np.any([np.zeros(len(self), bool), *broken.values()], axis=0)
        violations = tuple(
            describe_breach(words, mask, 0) for words, mask in broken.items() if mask.any()
        )
        shown = joined if self.samples else {name: array[0] for name, array in joined.items()}
        return Evaluation(**shown, violations=violations, unit=self.unit)


def _concatenated(chunks: list[Scores]) -> Scores:
    return {name: np.concatenate([each[name] for each in chunks]) for name in chunks[0]}


def describe_breach(words: str, mask: Array, first: int) -> str:
    others = f" and {mask.sum() - 1} more" if mask.sum() > 1 else ""
    return f"{words} (sample {first + mask.argmax()}{others})"
