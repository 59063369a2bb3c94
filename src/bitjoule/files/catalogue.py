"""Everything that a file holds, however deep in structs and cells."""

import dataclasses
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.containers import Container, open_container
from bitjoule.files.description import Step, spell_path
from bitjoule.files.selection import Selection
from bitjoule.files.variable import Cell, Node, Struct, Unreadable, Variable

EVERY = ":"  # in place of a letter, for an index that runs over a whole cell
_LISTED = 40


@dataclass(frozen=True)
class Entry:
    """An array, or the equal arrays at the same place in every cell."""

    steps: tuple[Step, ...]
    variables: list[Variable]
    cell_shape: tuple[int, ...] = ()
    flaw: str = ""

    @property
    def name(self) -> str:
        return spell_path(self.steps)

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(step for step in self.steps if isinstance(step, str))

    @property
    def is_ragged(self) -> bool:
        """Whether it is listed alone because the other cells differ from it."""
        return any(isinstance(step, tuple) and EVERY not in step for step in self.steps)

    def selection(self, path: Path) -> Selection:
        return Selection(path, self.steps, self.variables, cell_shape=self.cell_shape)

    def summary(self) -> str:
        if self.flaw:
            return f"({self.flaw})"
        if self.variables[0].kind == "text":
            return "(text)"
        return self.selection(Path()).shape_text()


def entries(container: Container) -> list[Entry]:
    return list(_entries(Struct(lambda: container.members)))


def _entries(node: Node) -> Iterator[Entry]:
    if isinstance(node, Variable):
        yield Entry((), [node])
    elif isinstance(node, Unreadable):
        yield Entry((), [], flaw=node.flaw)
    else:
        try:
            yield from _in_cell(node) if isinstance(node, Cell) else _in_struct(node)
        except Exception as error:  # one bad struct must not hide the other variables
            yield Entry((), [], flaw=f"cannot be read: {str(error) or type(error).__name__}")


def _in_struct(struct: Struct) -> list[Entry]:
    return [
        dataclasses.replace(entry, steps=(name, *entry.steps))
        for name, member in struct.members().items()
        for entry in _entries(member)
    ]


def _in_cell(cell: Cell) -> list[Entry]:
    count = math.prod(cell.shape)
    if count == 0:
        return [Entry((), [], flaw="is an empty cell array")]
    shape = (count,) if count in cell.shape else cell.shape
    by_path: dict[tuple[Step, ...], dict[int, Entry]] = {}
    for place in range(count):
        for entry in _entries(cell.item(place)):
            by_path.setdefault(entry.steps, {})[place] = entry
    found = []
    for steps, group in by_path.items():
        if len(group) == count and len({_form(entry) for entry in group.values()}) == 1:
            variables = [variable for entry in group.values() for variable in entry.variables]
            index = (EVERY,) * len(shape)
            first = group[0]
            found.append(Entry((index, *steps), variables, shape + first.cell_shape, first.flaw))
            continue
        for place, entry in group.items():
            numbers = tuple(map(int, np.unravel_index(place, shape)))
            found.append(dataclasses.replace(entry, steps=(numbers, *steps)))
    return found


def _form(entry: Entry) -> tuple[object, ...]:
    if entry.flaw:
        return (entry.flaw,)
    return entry.cell_shape, entry.variables[0].shape, entry.variables[0].kind == "text"


def listing(found: list[Entry]) -> str:
    """The entries in one line, for a message."""
    shown = ", ".join(f"{entry.name} {entry.summary()}" for entry in found[:_LISTED])
    if len(found) > _LISTED:
        shown += f" and {len(found) - _LISTED:,} more"
    ragged = dict.fromkeys(entry.members[0] for entry in found if entry.is_ragged)
    if ragged:
        shown += f" (the cells of {', '.join(ragged)} have different sizes, so they are no batch)"
    return shown or "no variables"


class Variables(dict[str, Array]):
    """A file's arrays by name. `unreadable` says why any other variable is missing."""

    def __init__(self) -> None:
        super().__init__()
        self.unreadable: dict[str, str] = {}

    def __missing__(self, name: str) -> Array:
        if name in self.unreadable:
            raise InputError(self.unreadable[name])
        raise KeyError(name)


def read_variables(path: str | os.PathLike[str]) -> Variables:
    """Every variable in a .mat, .npz, .npy, HDF5, CSV or .xlsx file, as a dict of arrays.

    Shapes are those that the saving program shows. Members of structs and groups have dotted
    names, like `run.H`. A cell of equal arrays is one array, with the cell's axes first. Unequal
    ones come one by one, as `H{0}`, `H{1}` and so on. A variable that is no array, such as a
    MATLAB object, is left out: `unreadable` maps its name to the reason.
    """
    found = Variables()
    with open_container(Path(path).expanduser()) as container:
        for entry in entries(container):
            steps = [step for step in entry.steps if isinstance(step, str) or EVERY not in step]
            name = spell_path(steps)
            if entry.flaw:
                found.unreadable[name] = f"The variable {name} {entry.flaw}."
                continue
            try:
                found[name] = entry.selection(container.path).read()
            except InputError as error:
                found.unreadable[name] = str(error)
    return found
