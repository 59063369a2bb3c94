"""One variable of a file: its shape is known before its data is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array, check_size

MAX_CELLS = 10**6


@dataclass(frozen=True)
class Variable:
    name: str
    shape: tuple[int, ...]  # as the program that saved it shows it
    fetch: Callable[[], Array]
    is_text: bool = False
    is_cell: bool = False  # then the last axis runs over the cell's matrices
    flaw: str = ""  # why it cannot be used, if so

    def usable(self) -> "Variable":
        if self.flaw:
            raise InputError(f"The variable {self.name} {self.flaw}")
        return self

    def read(self) -> Array:
        check_size(f"The variable {self.name}", self.usable().shape)
        return np.asarray(self.fetch())


def held(name: str, array: Array) -> Variable:
    """A variable whose data is already in memory."""
    if array.dtype.kind == "U":
        return Variable(name, (), lambda: np.asarray("".join(array.flat)), is_text=True)
    if array.dtype.kind not in "biufc":
        return unusable(name, array.shape, "is not a plain numeric array. Save it as one.")
    return Variable(name, array.shape, lambda: array)


def unusable(name: str, shape: tuple[int, ...], flaw: str) -> Variable:
    return Variable(name, shape, lambda: np.empty(0), flaw=flaw)


def cell(name: str, shape: tuple[int, ...], items: Sequence[Variable]) -> Variable:
    """A cell array of equal matrices, as one array."""
    sizes = list(dict.fromkeys(item.shape for item in items))
    if not items or any(item.flaw or item.is_text or item.is_cell for item in items):
        return unusable(
            name, shape, "is a cell array of something else than matrices. Save a numeric array."
        )
    if len(sizes) > 1:
        return unusable(
            name,
            shape,
            f"is a cell array of matrices of different sizes: {', '.join(map(str, sizes[:4]))}. "
            "Only equal matrices make a batch, so save each size as a variable of its own.",
        )
    if sum(length > 1 for length in shape) > 1:
        return unusable(name, shape, "is a cell array with rows and columns. Save one row of it.")
    return Variable(
        name,
        (*sizes[0], len(items)),
        lambda: np.stack([item.read() for item in items], -1),
        is_cell=True,
    )
