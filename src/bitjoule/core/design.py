"""What follows from an answer, worked out on demand: by NumPy to score it, by JAX to better it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

Value = TypeVar("Value")
Tensor = Any  # an array of NumPy's or JAX's, perhaps traced


class lazy(Generic[Value]):
    """`functools.cached_property` without Python 3.11's lock, which all threads would queue at."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type) -> Value:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value

    if TYPE_CHECKING:  # a value that is known already may be filled in

        def __set__(self, instance: Any, value: Value) -> None: ...


class BaseDesign:
    """Arrays lead with an axis of samples, or of starts for one sample, and are in users' units.

    The problem's own fields have 1 row in its place where all share them.
    """

    SHOWN: ClassVar[tuple[str, ...]]  # what a user's function may read, beside `extras`

    def __init__(self, problem: Any, xp: Any, *variables: Tensor) -> None:
        self.problem, self.xp, self.variables = problem, xp, variables

    def __len__(self) -> int:
        return len(self.variables[-1])

    @lazy
    def weights(self) -> Tensor:
        return self.problem.stacked("weights")

    @lazy
    def noise(self) -> Tensor:
        return self.problem.stacked("noise")

    @lazy
    def rates(self) -> Tensor:
        """Each user's rate."""
        raise NotImplementedError

    @lazy
    def spent(self) -> Tensor:
        """The watts sent."""
        raise NotImplementedError
