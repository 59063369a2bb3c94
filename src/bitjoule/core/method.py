"""What a method is: a small frozen object that carries options and has one call."""

import dataclasses
import enum
import functools
import math
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, get_type_hints

import numpy as np

from bitjoule.core.keywords import Strict
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array, number, whole_number


class Status(enum.IntEnum):
    """Why a method stopped on a sample."""

    CONVERGED = 0  # it met its own stopping rule, or is not iterative
    BUDGET = 1  # it used up its steps, epochs or boxes
    DIVERGED = 2  # its arithmetic broke down; the answer is the best point before that
    OUT_OF_RANGE = 3  # a policy's input lay far outside what it was trained on
    INFEASIBLE = 4  # the answer keeps the budgets, but misses a floor or a constraint function


class Answer(NamedTuple):
    """A method's output. Every array leads with the sample axis."""

    variables: tuple[Array, ...]
    status: Array | int = Status.CONVERGED
    bound: Array | None = None
    history: Array | None = None  # (S, steps); zeros after a sample's last step
    design: Any = None  # of the variables, if the method has worked out part of that already

    def design_for(self, problem: Any) -> Any:
        """The design at hand, unless it is of another problem or of variables since replaced."""
        known = self.design
        if known is not None and known.problem is problem and known.variables is self.variables:
            return known
        return problem.design(*self.variables)


class Run(NamedTuple):
    """What a method is told beside the problem."""

    seed: int
    stop: Array  # (1,): becomes 1 when the caller gives up, and the answer will be discarded
    history: bool = False
    start: tuple[Array, ...] | None = None


def option(
    default: Any, low: float = 0, high: float = math.inf, choices: tuple[str, ...] = ()
) -> Any:
    """A dataclass field that `Options` checks, by its annotation and this range."""
    return dataclasses.field(default=default, metadata={"range": (low, high), "choices": choices})


@dataclass(frozen=True, kw_only=True)
class Options(Strict):
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if field.metadata:
                kind = _annotations(type(self))[field.name]
                self.__dict__[field.name] = _checked(field, kind, getattr(self, field.name))

    def replace(self, **changes: Any) -> Self:
        """A copy with other options."""
        return dataclasses.replace(self, **changes)

    def options(self) -> dict[str, Any]:
        return {
            each.name: getattr(self, each.name)
            for each in dataclasses.fields(self)
            if each.metadata
        }


_annotations: Callable[[type], dict[str, Any]] = functools.cache(get_type_hints)


def _checked(field: dataclasses.Field[Any], kind: Any, value: Any) -> Any:
    name, (low, high) = field.name, field.metadata["range"]
    if value is None and field.default is None:
        return None
    if kind is str:
        if value not in field.metadata["choices"]:
            raise unknown(name, value, field.metadata["choices"])
        return value
    if kind is bool:
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} is {value!r}. Give true or false.")
        return bool(value)
    if kind in (int, int | None):
        return whole_number(name, value, low, high)
    if kind in (float, float | None):
        return number(name, value, low, min(high, 1e30))
    if not isinstance(value, list | tuple) or not 0 < len(value) <= 32:
        raise InputError(f"{name} is {value!r}. Give a list of 1 to 32 whole numbers.")
    return tuple(whole_number(name, each, low, high) for each in value)


@dataclass(frozen=True, kw_only=True)
class Method(Options):
    """Subclass this, set `name` and define `__call__`. `solve` does the checking and scoring."""

    name: ClassVar[str]
    honours: ClassVar[frozenset[str]] = frozenset()  # the problem's `demands` that it meets
    warm_starts: ClassVar[bool] = False
    threaded: ClassVar[bool] = True  # whether chunks may run side by side
    pooled: ClassVar[bool] = False  # whether a sample's answer depends on the other samples

    def __call__(self, problem: Any, run: Run) -> Answer:
        """Solve a chunk of samples."""
        raise NotImplementedError

    def label(self) -> str:
        """The name, with any options that differ from their defaults."""
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        options = self.options().items()
        changed = [f"{key}={value!r}" for key, value in options if value != defaults.get(key)]
        return f"{self.name}({', '.join(changed)})" if changed else self.name

    def identity(self) -> Any:
        """Everything that the answers depend on, beside the problem and the package."""
        return [self.name, self.options()]

    def ignores(self, problem: Any) -> Set[str]:
        """The problem's demands that this method cannot meet."""
        return problem.demands() - self.honours

    def accept(self, problem: Any) -> Any:
        """The problem that this method solves and is scored on. Refuses what it would ignore."""
        for demand in sorted(self.ignores(problem)):
            raise InputError(
                f"Method {self.name!r} does not handle {demand}. "
                f"Use another method, or leave {demand.partition(' ')[0]} out."
            )
        return problem

    def seconds(self, problem: Any) -> float:
        """A rough guess of the time for one sample. It only sets the size of chunks."""
        return 1e-5

    def chunk(self, problem: Any) -> int | None:
        """The number of samples in a chunk, for a method that needs a particular one."""
        return None

    def uses_jax(self, problem: Any) -> bool:
        """Whether it computes with JAX. A sweep then gives it one worker for each GPU, if any."""
        return False

    def compile(self, problem: Any) -> None:
        """Do the one-off work now, so that it can be timed apart."""
        self(problem[:1], Run(0, np.ones(1, np.int64)))

    def train(self, problem: Any, run: Run) -> "Method":
        """The method to call, after any training on the whole problem."""
        return self


@dataclass(frozen=True)
class Function(Method):
    """A user's function from a problem to its variables. It sees one sample at a time."""

    function: Callable[[Any], Any]
    takes_batches: bool = False
    threaded: ClassVar[bool] = False

    @property
    def name(self) -> str:  # type: ignore[override]
        return getattr(self.function, "__name__", type(self.function).__name__)

    def ignores(self, problem: Any) -> Set[str]:
        return set()

    def compile(self, problem: Any) -> None:
        pass

    def chunk(self, problem: Any) -> int:
        return len(problem) if self.takes_batches else 1

    def __call__(self, problem: Any, run: Run) -> Answer:
        given = problem[:] if self.takes_batches else problem[0]
        returned, history = self._apart(self.function(given), len(problem.VARIABLES))
        variables = given.read_answer(returned, self.name)
        if history is None or not run.history:
            return Answer(variables)
        return Answer(variables, history=self._steps(history, len(problem)))

    def _apart(self, returned: Any, variables: int) -> tuple[Any, Any]:
        """The variables and any history, which comes after them or within a `Result`."""
        if isinstance(returned, tuple) and len(returned) == variables + 1:
            *answer, history = returned
            # A tuple of two links' powers, or of two samples' rows, has one level less.
            if _levels(history) == (2 if self.takes_batches else 1):
                return answer if variables > 1 else answer[0], history
        return returned, getattr(returned, "history", None)

    def _steps(self, history: Any, samples: int) -> Array:
        """As `Answer` holds them, in which 0 stands for no value."""
        try:
            rows = [
                np.asarray(row, float) for row in (history if self.takes_batches else [history])
            ]
        except (TypeError, ValueError):
            rows = []
        if len(rows) != samples or any(row.ndim != 1 or not row.size for row in rows):
            raise InputError(
                f"The history of {self.name} is not a list of numbers for each sample. "
                "Give the objective's value after each step."
            )
        steps = np.zeros((samples, max(map(len, rows))))
        for padded, row in zip(steps, rows, strict=True):
            nonzero = np.where(row == 0, np.finfo(float).tiny, row)
            padded[: len(row)] = np.where(np.isfinite(row), nonzero, 0)
        return steps


def _levels(value: Any) -> int:
    """Like `np.ndim`, for rows that may differ in length."""
    if isinstance(value, list | tuple):
        return 1 + (_levels(value[0]) if value else 0)
    return int(np.ndim(value))


def batched(function: Callable[[Any], Any]) -> Method:
    """Make a method of a function that solves a whole batch at once, sample axis included."""
    return Function(function, takes_batches=True)
