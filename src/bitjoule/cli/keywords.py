"""A problem's keywords as options, made from what its parts declare, and their values as typed."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from rich.markup import escape
from typer import Option

from bitjoule.cli.jobs import loading
from bitjoule.core.family import parse_options
from bitjoule.core.loading import channels
from bitjoule.core.problem import BaseProblem
from bitjoule.core.user_code import import_function
from bitjoule.errors import InputError
from bitjoule.fields import Field
from bitjoule.files.description import flag, is_none, legend, unquoted
from bitjoule.files.tables.labels import Vocabulary

Command = Callable[..., None]

_READING = "Reading the file"
_GOAL = "The objective, and your own functions"
_OTHERS = "Links and users"
_PANELS = {  # by the package or module that declares a keyword
    "constraints": "Budgets and floors",
    "surfaces": "The surface",
    "objectives": _GOAL,
    "own_parts": _GOAL,
}
_OVERRIDES = (
    'The problem\'s options override the file. Each takes a value, a variable like "P[]", or none '
    "to leave the file's out."
)


class Entry(NamedTuple):
    """One option."""

    name: str
    help: str
    panel: str
    kind: Any = str | None
    unit: str | None = None  # of a bare number


def with_options(entries: Iterable[Entry]) -> Callable[[Command], Command]:
    """Give a command that takes `**keywords` an option for each entry."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        kept = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        kept += map(_parameter, entries)

        @functools.wraps(command)
        def extended(**arguments: Any) -> None:
            command(**arguments)

        extended.__signature__ = signature.replace(parameters=kept)  # type: ignore[attr-defined]
        extended.__annotations__ = {each.name: each.annotation for each in kept}
        return extended

    return decorate


def _parameter(entry: Entry) -> inspect.Parameter:
    option = Option(
        flag(entry.name), help=escape(entry.help), rich_help_panel=entry.panel, metavar=entry.unit
    )
    return inspect.Parameter(
        entry.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if entry.kind is bool else None,
        annotation=Annotated[entry.kind, option],
    )


def reads_problem(kind: str) -> Callable[[Command], Command]:
    job = loading(kind)
    arrays = {name: job.Problem.FIELDS[name] for name in channels(job.Problem)}
    entries = [
        *array_entries(arrays, _READING, job.VOCABULARY),
        Entry("sample_axis", "first or last, where the shapes fit both.", _READING),
        *(Entry(name, text, _READING, bool) for name, text in job.FLAGS.items()),
        *setting_entries(job.Problem, from_file=True),
    ]

    def decorate(command: Command) -> Command:
        command.__doc__ = f"{inspect.getdoc(command)}\n\n{escape(_OVERRIDES)}"
        return with_options(entries)(command)

    return decorate


def array_entries(fields: Mapping[str, Field], panel: str, vocabulary: Vocabulary) -> list[Entry]:
    entries = []
    for name, field in fields.items():
        axes = legend(field.widened(field.widest), vocabulary)
        entries.append(Entry(name, f"The variable, like {field.help} Axes: {axes}.", panel))
    return entries


def setting_entries(problem: type[BaseProblem], from_file: bool) -> list[Entry]:
    """Unless the problem comes `from_file`, a scenario has its own defaults, and no variables."""
    entries = []
    for name, field in problem.FIELDS.items():
        if name in channels(problem) or not field.help:
            continue
        text = field.help
        if name == "objective":
            text += f" The names: {', '.join(goal.name for goal in problem.OBJECTIVES)}."
        if from_file and (default := _default(problem, name)):
            text += f" By default {default}."
        entries.append(Entry(name, text, _panel(problem, name), unit=field.unit or None))
    extras = "For your own functions, as NAME=VALUE."
    if from_file:
        extras += ' NAME alone or NAME="VARIABLE[s,...]" reads a variable.'
    entries.append(Entry("extras", f"{extras} Repeat it for more.", _GOAL, list[str] | None))
    order = [_OTHERS, *_PANELS.values()]
    return sorted(entries, key=lambda entry: order.index(entry.panel))


def _default(problem: type[BaseProblem], name: str) -> str:
    field = problem.FIELDS[name]
    if name == "objective":
        return problem.OBJECTIVES[0].name
    if field.default is None:
        return ""
    if isinstance(field.default, str | bool):
        return str(field.default).lower()
    return f"{field.default:.4g}{field.unit}"


def _panel(problem: type[BaseProblem], name: str) -> str:
    home = next(base for base in reversed(problem.__mro__) if name in getattr(base, "FIELDS", ()))
    return next((_PANELS[each] for each in home.__module__.split(".") if each in _PANELS), _OTHERS)


def given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in keywords.items() if value is not None and value is not False
    }


def problem_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, with the user's own functions imported."""
    chosen = given(keywords)
    if ":" in chosen.get("objective", ""):
        chosen["objective"] = import_function(chosen["objective"], Path.cwd())
    if "constraints" in chosen:
        chosen["constraints"] = [_constraint(name) for name in chosen["constraints"].split(",")]
    if "extras" in chosen:
        chosen["extras"] = dict(map(_extra, chosen["extras"]))
    return chosen


def _constraint(name: str) -> Any:
    if is_none(name):
        return name
    if ":" not in name:
        raise InputError(f"The constraint {name!r} names no function. Write module:function.")
    return import_function(name.strip(), Path.cwd())


def _extra(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    return name.strip(), unquoted(value if equals else name)


def settings(pairs: list[str] | None) -> dict[str, Any]:
    return {key: value for pair in pairs or () for key, value in parse_options(pair).items()}
