"""How a part declares its keywords, once for Python, the command, files and studies."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

from numpy.typing import ArrayLike

from bitjoule.errors import unknown
from bitjoule.fields import Array, Field

Given = TypeVar("Given")
Held = TypeVar("Held")


class Keyword(Generic[Given, Held]):
    """Tells editors what a keyword takes, and what its attribute then holds unless it is None."""

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Held: ...

        def __set__(self, instance: object, value: Given | None) -> None: ...


DesignFunction = Callable[[Any], Any]
Numbers = Keyword[ArrayLike, Array]
Quantity = Keyword[ArrayLike | str, Array]  # SI numbers, or text such as "30dBm"
Count = Keyword[int, int]
Choice = Keyword[str, str]
Goal = Keyword[str | DesignFunction, str | DesignFunction]
Functions = Keyword[DesignFunction | Iterable[DesignFunction], tuple[DesignFunction, ...]]
NamedArrays = Keyword[Mapping[str, ArrayLike], dict[str, Array]]


def keyword(field: Field) -> Any:
    return dataclasses.field(default=None, metadata={"field": field})


def count_keyword(most: int, **details: Any) -> Any:
    """A whole number from 1, which all samples share."""
    return keyword(Field("", low=1, high=most, whole=True, per_sample=False, **details))


class Strict:
    """A dataclass that answers a misspelt keyword with the nearest right one."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __new__(cls, *_: Any, **keywords: Any) -> Self:
        for name in keywords.keys() - cls.__dataclass_fields__.keys():
            fields = dataclasses.fields(cls)
            declared = [each.name for each in fields if each.metadata]
            raise unknown(f"{cls.__name__} option", name, declared)
        return super().__new__(cls)


@dataclass_transform(
    kw_only_default=True, eq_default=False
)  # frozen too, but then mypy loses track
class Keywords(Strict):
    """A group of keywords. A `Problem` inherits the groups of its parts."""

    FIELDS: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls) -> None:
        fields = {
            name: field
            for base in cls.__bases__
            for name, field in getattr(base, "FIELDS", {}).items()
        }
        for name, declared in vars(cls).items():
            if isinstance(declared, dataclasses.Field) and declared.metadata:
                fields[name] = declared.metadata["field"]
        cls.FIELDS = fields
        dataclasses.dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)
