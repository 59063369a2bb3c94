"""What a file holds: arrays, cells and structs. Shapes are known before any data is read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array

MAX_CELLS = 10**6
NOT_NUMERIC = "is not a plain numeric array"

Kind = Literal["real", "complex", "text"]


class CutOffError(InputError):
    """A file that ends before its contents do."""


def cut_off(path: Path, sign: str) -> CutOffError:
    return CutOffError(f"{path} is cut off: {sign}. Copy or save it again.")


@dataclass(frozen=True, slots=True)
class Variable:
    shape: tuple[int, ...]  # as the program that saved it shows it
    fetch: Callable[[], Array]
    kind: Kind = "real"
    matlab: bool = False  # then it has at least two axes, and may have lost last ones of length 1


@dataclass(frozen=True, slots=True)
class Unreadable:
    flaw: str  # completes "The variable x ..."


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell array, or an array of structs."""

    shape: tuple[int, ...]
    item: Callable[[int], "Node"]  # by its place, with the last index running fastest


@dataclass(frozen=True, slots=True)
class Struct:
    """A struct, or a group in HDF5."""

    members: Callable[[], Mapping[str, "Node"]]


Node = Variable | Unreadable | Cell | Struct


def held(array: Array, matlab: bool = False) -> Variable | Unreadable:
    """A variable whose data is already in memory."""
    if array.dtype.kind == "U":
        return text(lambda: "".join(array.flat))
    if array.dtype.kind not in "biufc":
        return Unreadable(NOT_NUMERIC)
    return Variable(array.shape, lambda: array, kind_of(array.dtype), matlab)


def text(fetch: Callable[[], str]) -> Variable:
    return Variable((), lambda: np.asarray(fetch()), "text")


def kind_of(dtype: np.dtype[np.generic]) -> Kind:
    return "complex" if dtype.kind == "c" else "real"


def cell(shape: tuple[int, ...], item: Callable[[int], Node]) -> Cell | Unreadable:
    if math.prod(shape) > MAX_CELLS:
        return Unreadable(f"is past the limit of {MAX_CELLS:,} cells")
    return Cell(shape, item)


def column_major_cell(shape: tuple[int, ...], item: Callable[[int], Node]) -> Cell | Unreadable:
    """A cell whose `item` counts places as MATLAB does, with the first index running fastest."""

    def reordered(place: int) -> Node:
        return item(int(np.ravel_multi_index(np.unravel_index(place, shape), shape, order="F")))

    is_vector = sum(length > 1 for length in shape) <= 1
    return cell(shape, item if is_vector else reordered)


def struct_array(columns: Mapping[str, Node]) -> Node:
    """Structs that are stored as one cell for each member."""
    cells = {name: each for name, each in columns.items() if isinstance(each, Cell)}
    shapes = {each.shape for each in cells.values()}
    if len(cells) < len(columns) or len(shapes) != 1:
        return Unreadable("is an array of structs that is empty or too large")

    def struct(place: int) -> Struct:
        return Struct(lambda: {name: each.item(place) for name, each in cells.items()})

    shape = shapes.pop()
    return struct(0) if math.prod(shape) == 1 else Cell(shape, struct)


def matlab_object(class_name: str) -> Unreadable:
    if class_name == "function_handle":
        return Unreadable("is a function handle")
    if class_name == "string":
        return Unreadable("is a MATLAB string object (text in single quotes can be read)")
    return Unreadable(f"is a MATLAB object of class {class_name}")
