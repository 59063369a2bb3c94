"""A problem of either kind from a user's file, with its extras."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from bitjoule.core.extras import check_extras, from_text
from bitjoule.core.own_parts import function_name, read_functions
from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.files.containers import Container
from bitjoule.files.description import is_none, unquoted
from bitjoule.files.extras import read_extra, saved_extras
from bitjoule.files.finding import Files, open_files
from bitjoule.files.read import Contents, offering_to_leave_out, read_contents
from bitjoule.files.stored import read_record
from bitjoule.files.tables.labels import Vocabulary
from bitjoule.files.variable import Variable

P = TypeVar("P", bound=BaseProblem)
Extras = Mapping[str, Any] | Iterable[str] | None  # values or descriptions by name, or just names

_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?\.?\d[^\[]*")


def channels(kind: type[BaseProblem]) -> list[str]:
    """The fields that are no settings, those with the fewest axes first."""
    names = [name for name, field in kind.FIELDS.items() if len(field.axes) > 1]
    return sorted(names, key=lambda name: len(kind.FIELDS[name].axes))


def load_problem(
    kind: type[P],
    path: str | os.PathLike[str],
    given: Mapping[str, Any],
    extras: Extras,
    sample_axis: str | None,
    vocabulary: Vocabulary,
    check: Callable[[P], None],
    convert: Callable[[Contents], Contents] = lambda contents: contents,
    chooses_kind: bool = False,
) -> P:
    """`convert` turns the values as they were read into the problem's keywords.

    `check` tests the physics of anyone's numbers; a problem that bitjoule stored opens as it is.
    If the user `chooses_kind`, the file's settings for other kinds are left out, as in `replace`.
    """
    with open_files(path) as files:
        if given.get("constraints") is not None:
            given = {**given, "constraints": _constraints(files.main, given["constraints"])}
        contents = read_contents(
            files,
            kind.FIELDS,
            given,
            needed=channels(kind),
            sample_axis=sample_axis,
            vocabulary=vocabulary,
        )
        values, from_file = contents.values, contents.from_file
        by_name = [name for name in from_file if given.get(name) is None]
        if chooses_kind:
            for name in set(by_name) - kind.relevant(values).keys():
                del values[name]
        with offering_to_leave_out([name for name in by_name if name in values], kind.FIELDS):
            converted = convert(contents)
            problem = kind(**converted.values)
        read_as = {name: text for name, text in converted.read_as.items() if text}
        problem = problem._with(
            from_file=tuple(name for name in from_file if name in values),
            read_as=tuple(f"{name} by {text}" for name, text in read_as.items()),
            set_aside=tuple(each for each in dict.fromkeys(converted.set_aside) if each),
        )
        if converted is not contents or not read_record(files.main, ()):
            check(problem)
        problem = _with_extras(problem, files, _by_name(extras), sample_axis)
        return problem._with(source=files.paths[0], inputs=files.paths)


def _constraints(container: Container, given: Any) -> list[Any]:
    """The user's functions, which must include those that the file names unless "none" is said."""
    listed = list(given) if isinstance(given, list | tuple) else [given]
    functions = read_functions([each for each in listed if not is_none(each)]) or ()
    stored = container.members.get("constraints")
    if 0 < len(functions) == len(listed) and isinstance(stored, Variable) and stored.kind == "text":
        own = {function_name(each).rpartition(":")[2] for each in functions}
        names = re.findall(r"[\w.]+:\w+", str(stored.fetch()))
        if missing := [name for name in names if name.rpartition(":")[2] not in own]:
            raise InputError(
                f"{container.path} also has the constraint {' and '.join(missing)}. Give it too, "
                "or drop the file's constraints by listing none before your own: "
                '--constraints none,module:function (constraints=["none", function] in load).'
            )
    return list(functions)


def _by_name(extras: Extras) -> dict[str, Any]:
    if extras is None or isinstance(extras, Mapping):
        return dict(extras or {})
    names: list[Any] = list(extras) if isinstance(extras, list | tuple | set) else [extras]
    if not all(isinstance(name, str) for name in names):
        raise InputError('extras should be a dict, like {"floor": "P[s]"}, or a list of names.')
    return {name: name for name in names}


def _with_extras(problem: P, files: Files, given: dict[str, Any], sample_axis: str | None) -> P:
    named = {name for name, value in given.items() if isinstance(value, str) and value == name}
    found = saved_extras(files.main, but=given.keys() - named)
    sizes = problem.sizes
    lengths = [len(each.array) for each in found.values() if each.batched]
    if lengths and not problem.samples:  # the extras may be all that has a sample axis
        sizes = {"samples": max(lengths)} | sizes
    samples = sizes.get("samples")
    extras = {}
    for name, value in given.items():
        if not isinstance(value, str):
            extras[name] = value
        elif _NUMBER.fullmatch(value):
            extras[name] = from_text(name, value, samples)
        elif not is_none(value) and name not in found:
            found[name] = read_extra(files, name, unquoted(value), sizes, sample_axis)
    for name, (array, batched) in found.items():
        if batched:
            extras[name] = array if samples else array[0]
        else:
            extras[name] = array[None] if samples and array.ndim else array
    from_file = (*problem.from_file, "extras") if found else problem.from_file
    return problem._with(sizes=sizes, extras=check_extras(extras, samples), from_file=from_file)
