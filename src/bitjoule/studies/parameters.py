"""The keys of [scenario]: which lists are axes, and what their values stand for."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from bitjoule.core.family import Family
from bitjoule.core.own_parts import short_name
from bitjoule.core.user_code import constraints_named, function_named
from bitjoule.fields import Field

# A scenario says any other unit by an annotation, as in Annotated[float, "m"].
_UNITS_BY_NAME = {
    r"(\w+_)?(positions?|centre)|user_radius": "m",
    "frequency|bandwidth": "Hz",
    "drift": "rad",
}


class Parameter(NamedTuple):
    depth: int = 0  # how deeply the lists in one value are nested. A deeper list is an axis
    unit: str = ""


def depth(value: Any) -> int:
    return 1 + max(map(depth, value), default=0) if isinstance(value, list | tuple) else 0


def plain(value: Any) -> Any:
    """With lists in place of arrays, tuples and ranges."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple | range) else value


def of_fields(family: Family) -> dict[str, Parameter]:
    found = {name: _of_field(field) for name, field in family.problem.FIELDS.items()}
    return found | {"constraints": Parameter(1), "extras": Parameter()}


def _of_field(field: Field) -> Parameter:
    for_each_user = field.axes in ("k", "t")
    return Parameter(0 if for_each_user and not field.listed else len(field.axes), field.unit)


def of_function(
    function: Callable[..., Any], fields: Mapping[str, Parameter], skip: int = 0
) -> dict[str, Parameter]:
    """Its named parameters. Their annotations, or else their defaults, say which take lists."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except (NameError, AttributeError, TypeError, SyntaxError):  # annotations only for checkers
        signature = inspect.signature(function)
    return {
        each.name: _declared(each, fields.get(each.name, Parameter()))
        for each in list(signature.parameters.values())[skip:]
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


def _declared(parameter: inspect.Parameter, field: Parameter) -> Parameter:
    kind = parameter.annotation
    unit = field.unit
    for pattern, usual in _UNITS_BY_NAME.items():
        if re.fullmatch(pattern, parameter.name):
            unit = usual
    if typing.get_origin(kind) is Annotated:
        kind, *notes = typing.get_args(kind)
        unit = next((note for note in notes if isinstance(note, str)), unit)
    default = plain(parameter.default)
    return Parameter(max(field.depth, _type_depth(kind), depth(default)), unit)


def _type_depth(kind: Any) -> int:
    """Where a number will do, a list is an axis, unless the type also takes an array."""
    origin, inner = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        depths = [_type_depth(each) for each in inner if each is not types.NoneType]
        return max(depths) if any(map(_is_array, inner)) else min(depths)
    if origin in (list, tuple, Sequence):
        return 1 + (_type_depth(inner[0]) if inner else 0)
    return int(_is_array(kind))


def _is_array(kind: Any) -> bool:
    origin = typing.get_origin(kind) or kind
    return origin is np.ndarray or origin is np.typing.NDArray


def is_axis(value: Any, parameter: Parameter, field: Field | None) -> bool:
    names_arrays = field is not None and (field.kind == "complex" or len(field.axes) > 1)
    if (
        names_arrays
        and isinstance(value, list)
        and all(isinstance(each, str | Path) for each in value)
    ):
        return True  # of tables' paths, or of variables in a file
    return depth(value) > parameter.depth


def resolved(family: Family, name: str, value: Any, folder: Path) -> Any:
    """With the functions and tables that the text names."""
    if name == "objective":
        return function_named(value, folder)
    if name == "constraints" and value is not None:
        return constraints_named(value, folder)
    if name == "file":
        return folder / Path(value).expanduser()
    if family.read_tables and isinstance(value, str | Path):
        return plain(family.read_tables({name: value}, folder)[name])
    return value


def written(value: Any) -> Any:
    """As results name it: functions by their names, and paths as text."""
    if isinstance(value, list):
        return [written(each) for each in value]
    if isinstance(value, Path):
        return value.as_posix()
    return short_name(value) if callable(value) else value


def functions_in(value: Any) -> list[Callable[..., Any]]:
    if isinstance(value, list):
        return [each for each in value if callable(each)]
    return [value] if callable(value) else []
