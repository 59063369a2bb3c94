"""Following a path through a file's structs and cells, to equal arrays that read as one."""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array, check_size
from bitjoule.files.containers import Container, explaining_failures
from bitjoule.files.description import SAMPLES, Slot, Step, spell_path
from bitjoule.files.variable import MAX_CELLS, Cell, Node, Struct, Unreadable, Variable


class UnreadableVariableError(InputError):
    def __init__(self, name: str, path: Path, flaw: str) -> None:
        super().__init__(
            f"The variable {name} in {path} {flaw}. Save it in that file as a plain array."
        )
        self.name = name
        self.flaw = flaw


class NoSuchVariableError(InputError):
    """A name that the file lacks. Whoever catches it can add what the file does hold."""


@dataclass(frozen=True)
class Selection:
    """Equal arrays, one for each place along the axes that run over cells."""

    path: Path
    steps: tuple[Step, ...]  # with the names as the file spells them
    variables: Sequence[Variable]
    cell_axes: str = ""
    cell_shape: tuple[int, ...] = ()
    is_batch: bool = False  # whether a cell had no index named, and so runs over samples

    @functools.cached_property
    def name(self) -> str:
        return spell_path(self.steps)

    @functools.cached_property
    def first(self) -> Variable:
        return self.variables[0]

    @property
    def is_real(self) -> bool:
        return all(variable.kind == "real" for variable in self.variables)

    def shape_text(self) -> str:
        cells = " by ".join(map(str, self.cell_shape))
        return f"{cells} of {self.first.shape}" if cells else str(self.first.shape)

    def read(self) -> Array:
        """One array, with the axes of the cells first."""
        shape = self.cell_shape + self.first.shape
        check_size(f"The variable {self.name}", shape)
        with explaining_failures(self.path):
            arrays = [variable.fetch() for variable in self.variables]
            return np.asarray(arrays[0] if len(arrays) == 1 else arrays).reshape(shape)


def plain(name: str) -> str:
    """A name without regard to letter case, a unit in brackets, or dots in place of slashes."""
    return re.sub(r" *\(.*\)$", "", name).strip("/").replace("/", ".").lower()


def find_member(members: Mapping[str, Node], name: str) -> str | None:
    if name in members:
        return name
    if "(" in name:  # then the unit is part of what was asked for
        found = [key for key in members if key.lower() == name.lower()]
    else:
        found = [key for key in members if plain(key) == plain(name)]
    if len(found) > 1:
        raise InputError(
            f"{name} could be {' or '.join(found[:4])}. Name one exactly, with its axes."
        )
    return found[0] if found else None


def select(container: Container, steps: Sequence[Step]) -> Selection:
    if len(steps) == 1 and isinstance(top := container.members.get(str(steps[0])), Variable):
        return Selection(container.path, tuple(steps), [top])
    walk = _Walk(container)
    with explaining_failures(container.path):
        for step in steps:
            if isinstance(step, str):
                walk.enter_members(step)
            else:
                walk.enter_cells(step)
                walk.steps.append(step)
        return walk.finish()


class _Walk:
    """All the nodes that the steps so far lead to, with the last cell's index running fastest."""

    def __init__(self, container: Container) -> None:
        self.container = container
        self.nodes: list[Node] = [Struct(lambda: container.members)]
        self.steps: list[Step] = []
        self.axes = ""
        self.shape: tuple[int, ...] = ()
        self.is_batch = False

    @property
    def name(self) -> str:
        return spell_path(self.steps)

    def _check_readable(self) -> None:
        for node in self.nodes:
            if isinstance(node, Unreadable):
                raise UnreadableVariableError(self.name, self.container.path, node.flaw)

    def enter_members(self, dotted: str) -> None:
        """Dots and slashes separate members, unless a member's own name holds them."""
        rest = dotted if self.steps == [] else dotted.lstrip("./")
        while rest:
            self._enter_unindexed_cell()
            structs = [node.members() for node in self.nodes if isinstance(node, Struct)]
            if len(structs) < len(self.nodes):
                raise NoSuchVariableError(f"{self.name} is no struct, so it has no {rest!r}.")
            key, rest = self._first_member(structs[0], rest)
            if any(key not in members for members in structs):
                raise InputError(f"Not every struct in {self.name} has {key}. Give it to each.")
            self.nodes = [members[key] for members in structs]
            self.steps.append(key)

    def _first_member(self, members: Mapping[str, Node], dotted: str) -> tuple[str, str]:
        ends = [len(dotted), *reversed([mark.start() for mark in re.finditer("[./]", dotted)])]
        for end in ends:
            if end and (key := find_member(members, dotted[:end])):
                return key, dotted[end + 1 :]
        missing = spell_path([*self.steps, dotted])
        raise NoSuchVariableError(f"{self.container.path} has no variable {missing!r}.")

    def _enter_unindexed_cell(self) -> None:
        self._check_readable()
        if not isinstance(self.nodes[0], Cell):
            return
        if SAMPLES in self.axes:
            raise InputError(
                f"{self.name} holds cells within cells. Name the index of each in braces, "
                f'like "NAME{{{SAMPLES}}}{{0}}".'
            )
        self.enter_cells((SAMPLES,))
        self.is_batch = True
        self._enter_unindexed_cell()

    def enter_cells(self, slots: tuple[Slot, ...]) -> None:
        self._check_readable()
        cells = [self._as_cell(node) for node in self.nodes]
        shapes = list(dict.fromkeys(self._indexed_shape(each, len(slots)) for each in cells))
        self._check_equal(shapes)
        index: list[int | slice] = []
        for slot, length in zip(slots, shapes[0], strict=True):
            if isinstance(slot, str):
                self.axes += slot
                self.shape += (length,)
                index.append(slice(None))
            elif slot < length:
                index.append(slot)
            else:
                raise InputError(
                    f"{self.name} has {length} cells along that index, so none numbered {slot}. "
                    "Count from 0."
                )
        if math.prod(self.shape) > MAX_CELLS:
            raise InputError(
                f"{self.name} is past the limit of {MAX_CELLS:,} cells. Save a numeric array."
            )
        places = np.arange(math.prod(shapes[0])).reshape(shapes[0])[tuple(index)].ravel().tolist()
        self.nodes = [each.item(place) for each in cells for place in places]

    def _as_cell(self, node: Node) -> Cell:
        if isinstance(node, Struct):  # MATLAB does not tell one struct from an array of one
            return Cell((1, 1), lambda _: node)
        if not isinstance(node, Cell):
            raise InputError(
                f"{self.name} is no cell array. Leave out the braces, and name its axes in "
                "square brackets."
            )
        if 0 in node.shape:
            raise InputError(f"{self.name} is an empty cell array. Name one that holds arrays.")
        return node

    def _indexed_shape(self, cell: Cell, rank: int) -> tuple[int, ...]:
        if len(cell.shape) <= rank:
            return cell.shape + (1,) * (rank - len(cell.shape))
        longer = tuple(length for length in cell.shape if length > 1)
        if len(longer) in (0, rank):
            return longer or (1,) * rank
        example = ",".join([*"0" * (len(cell.shape) - 1), SAMPLES])
        raise InputError(
            f"{self.name} is a cell array of shape {cell.shape}. Give each of its indices a "
            f'letter or a number in braces, like "{self.name}{{{example}}}".'
        )

    def _check_equal(self, shapes: list[tuple[int, ...]]) -> None:
        if len(shapes) > 1:
            raise InputError(
                f"The cells of {self.name} have different sizes: "
                f"{', '.join(map(str, shapes[:4]))}. Only equal ones make an array, so pick one "
                'by its number from 0, like "NAME{0}".'
            )

    def finish(self) -> Selection:
        self._enter_unindexed_cell()
        variables = [node for node in self.nodes if isinstance(node, Variable)]
        if len(variables) < len(self.nodes):
            structs = [node for node in self.nodes if isinstance(node, Struct)]
            flaw = "holds both cells and arrays"
            if structs:
                flaw = f"is a struct or group (of {', '.join(list(structs[0].members())[:8])})"
            raise UnreadableVariableError(self.name, self.container.path, flaw)
        if len(variables) > 1 and any(variable.kind == "text" for variable in variables):
            raise UnreadableVariableError(self.name, self.container.path, "is a cell with text")
        self._check_equal(list(dict.fromkeys(variable.shape for variable in variables)))
        return Selection(
            self.container.path, tuple(self.steps), variables, self.axes, self.shape, self.is_batch
        )
