"""Finding the variables for the fields: those that are described, and those named like them."""

import contextlib
import dataclasses
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bitjoule.errors import InputError
from bitjoule.fields import Field
from bitjoule.files import catalogue
from bitjoule.files.containers import Container, open_container
from bitjoule.files.description import (
    BEYOND_DESCRIPTIONS,
    Description,
    Source,
    as_option,
    flag,
    letters,
    spell,
)
from bitjoule.files.selection import (
    NoSuchVariableError,
    Selection,
    UnreadableVariableError,
    find_member,
    plain,
    select,
)
from bitjoule.files.variable import Node, Struct, Unreadable

Members = tuple[str, ...]  # the way to a variable through structs


class Files:
    """The file that is being loaded, and any others that descriptions name."""

    def __init__(self, path: Path, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        self.main = stack.enter_context(open_container(path))
        self._opened = {path: self.main}

    @property
    def paths(self) -> tuple[Path, ...]:
        """Of those opened so far, the main one first."""
        return tuple(path.absolute() for path in self._opened)

    def container(self, file: str | None) -> Container:
        path = self.main.path if file is None else beside(self.main.path, file)
        if path not in self._opened:
            self._opened[path] = self._stack.enter_context(open_container(path))
        return self._opened[path]

    def described(self, name: str, description: Description) -> tuple[Description, list[Selection]]:
        """The variables of a description, which comes back with `blocks` written out."""
        source = description.sources[0]
        container = self.container(source.file)
        if _is_blocks(description, container):
            description = dataclasses.replace(
                description,
                sources=(Source(source.file, ("table",)),),
                slots=(letters(description.slots[:2]), description.slots[2]),
            )
        return description, [self._select(name, each) for each in description.sources]

    def _select(self, name: str, source: Source) -> Selection:
        container = self.container(source.file)
        steps = source.steps
        sheet, dot, columns = str(steps[0]).partition(".")
        if _lone_sheet(container) and sheet.lower() in (name, "table"):
            steps = (f"{container.lone}{dot}{columns}", *steps[1:])
        try:
            return select(container, steps)
        except NoSuchVariableError as error:
            held = catalogue.listing(catalogue.entries(container))
            raise InputError(
                f"{error} Name one of: {held}, with any index of a cell in braces. "
                + BEYOND_DESCRIPTIONS
            ) from None


@contextlib.contextmanager
def open_files(path: str | os.PathLike[str]) -> Iterator[Files]:
    with contextlib.ExitStack() as stack:
        yield Files(Path(path).expanduser(), stack)


def beside(path: Path, file: str) -> Path:
    """Where another file lies that a description names: relative to the first."""
    return path.parent / Path(file).expanduser()


def _lone_sheet(container: Container) -> bool:
    return len(container.sheets) == 1


def _is_blocks(description: Description, container: Container) -> bool:
    """`blocks[a,b,c]` is short for `table[(a b),c]`."""
    names = [str(step).lower() for source in description.sources for step in source.steps]
    has_three_axes = len(description.slots) == len(letters(description.slots)) == 3
    return names == ["blocks"] and has_three_axes and _lone_sheet(container)


def named(
    container: Container,
    fields: Mapping[str, Field],
    given: Collection[str],
    described: Mapping[str, Sequence[Selection]],
) -> dict[str, Selection]:
    """The variables named like fields that are not given, also in the struct with the arrays."""
    used = [part for parts in described.values() for part in parts if part.path == container.path]
    paths = _among(container.members, [name for name in fields if name not in described], ())
    if described:
        for home, members in _homes(container, used).items():
            paths = _among(members, fields, home) | paths
    elif not container.lone and not any(
        _is_array(container, path, fields[name]) for name, path in paths.items()
    ):
        inner = _anywhere(container, fields, given)
        holders = {path[0] for path in inner.values()}
        paths = {name: path for name, path in paths.items() if path[0] not in holders} | inner
    taken = {tuple(step for step in part.steps if isinstance(step, str)) for part in used}
    free = {
        name: path
        for name, path in paths.items()
        if not any(each[: len(path)] == path for each in taken)
    }
    return _select_all(container, free, fields, given)


def _among(members: Mapping[str, Node], names: Iterable[str], home: Members) -> dict[str, Members]:
    present = set(map(plain, members))
    keys = {name: find_member(members, name) for name in names if name in present}
    return {name: (*home, key) for name, key in keys.items() if key}


def _is_array(container: Container, path: Members, field: Field) -> bool:
    is_setting = field.may_be_scalar or field.kind == "text"
    return not is_setting and not isinstance(container.members[path[0]], Struct)


def _homes(container: Container, used: Iterable[Selection]) -> dict[Members, Mapping[str, Node]]:
    """The structs that hold described variables themselves, with their members."""
    homes = {}
    for selection in used:
        home: Members = ()
        members = container.members
        for step in selection.steps[:-1]:
            if not (isinstance(step, str) and isinstance(struct := members[step], Struct)):
                break
            home = (*home, step)
            members = struct.members()
        if home:
            homes[home] = members
    return homes


def _anywhere(
    container: Container, fields: Mapping[str, Field], given: Collection[str]
) -> dict[str, Members]:
    paths = {entry.members for entry in catalogue.entries(container)}
    dotted = {path: plain(".".join(path)) for path in paths}
    found = {}
    for name in fields:
        key = find_member(container.members, name)
        if name in given or (key and not isinstance(container.members[key], Struct)):
            continue
        matches = sorted(path for path, text in dotted.items() if text.endswith(f".{name}"))
        if len(matches) > 1:
            choices = " or ".join(".".join(path) for path in matches[:4])
            raise InputError(
                f"In {container.path}, {name} could be {choices}. Name one exactly, with its axes."
            )
        if matches:
            found[name] = matches[0]
    return found


def _select_all(
    container: Container,
    paths: Mapping[str, Members],
    fields: Mapping[str, Field],
    given: Collection[str],
) -> dict[str, Selection]:
    """Nothing that is named like a field is passed over because it cannot be read."""
    found = {}
    flaws = {}
    for name, path in paths.items():
        if name in given:
            continue
        try:
            selection = select(container, path)
        except UnreadableVariableError as error:
            flaws[name] = f"{error.name} {error.flaw}"
            continue
        # Numbers under the name of a text field are something else, like the objective's values.
        if fields[name].kind != "text" or selection.first.kind == "text":
            found[name] = selection
    if not flaws:
        return found
    options = " and ".join(map(flag, flaws))
    replaced = "".join(
        f" Your own value stands in for {path[0]}, which {node.flaw}."
        for name, path in paths.items()
        if name in given and isinstance(node := container.members[path[0]], Unreadable)
    )
    raise InputError(
        f"In {container.path}, {', and '.join(flaws.values())}. Save plain numbers or text under "
        f"that name, or give {options} yourself: a value, or none.{replaced}"
    )


def lone_array(
    container: Container, fields: Mapping[str, Field], needed: Sequence[str]
) -> dict[str, Selection]:
    """A .npy file or a table has no names, so its array is the one field that is needed."""
    if container.lone is not None and len(needed) == 1:
        selection = select(container, (container.lone,))
        if selection.first.kind != "text":
            return {needed[0]: selection}
    entries = catalogue.entries(container)
    examples = " ".join(
        as_option(each, f"{form}[{spell(fields[each].axes)},s]")
        for each, form in zip(needed, ("NAME", "conj(NAME)", "NAME"), strict=False)
    )
    raise InputError(
        f"{container.path} has no variable named {' or '.join(needed)}. "
        f"It holds: {catalogue.listing(entries)}. Say which is which, with the axes in their "
        f"stored order and s for samples, like {examples} (the same strings work in load). "
        f'For the descriptions that fit, run: bitjoule inspect "{container.path}". '
        + BEYOND_DESCRIPTIONS
    )
