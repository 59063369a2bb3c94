"""A kind of problem with its methods and scenarios, and how users name a method."""

import ast
import dataclasses
import difflib
import functools
import inspect
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bitjoule.core.changes import Changed, Changes, as_text
from bitjoule.core.method import Function, Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.user_code import constraints_named, function_named, import_function
from bitjoule.errors import InputError, unknown
from bitjoule.files.description import is_none

MethodLike = str | Method | Callable[[Any], Any]

# A name, a policy's file or module:function, and then its options. A path may hold parentheses.
_CALL = re.compile(r"([\w-]+|.*?\.npz|.*?:\w+)\s*\((.*)\)", re.DOTALL | re.IGNORECASE)
_UNQUOTED = re.compile(
    r"""
    (["']).*?\1                                                 # quoted text stays as it is
    | (?<![\w.]) (
        [-+]?[\d.]++(?:[eE][-+]?\d+)?+[ ]?(?!j\b)[^\W\d_][\w/]*  # 10MHz, -174dBm/Hz, 8x4
        | [^\W\d]\w*+(?:[-:./]\w++)++                            # max-min, mine:sensing, a.csv
    )
    """,
    re.VERBOSE,
)
_NEARLY_THE_SAME = 0.85  # by difflib: phase_bit is so for phase_bits, but not starts for states
_LOWER_CASE = {"true": True, "false": False, "none": None}


def is_default(given: object) -> bool:
    """Whether a list of methods asks here for the one that `solve` would choose."""
    return isinstance(given, str) and given.strip().lower() == "default"


class Contender(NamedTuple):
    """One of the methods of a comparison or a sweep."""

    method: Method | None  # None stands for the default method of the problem that it gets
    changes: Changes


@dataclass(frozen=True)
class Family:
    name: str
    problem: type[BaseProblem]
    methods: Mapping[str, type[Method]]
    solvers: tuple[str, ...]  # the default is the first of these that honours the problem
    baselines: tuple[str, ...]  # what `compare` runs beside that, unless told otherwise
    scenarios: Mapping[str, Callable[..., Any]]
    load: Callable[..., Any]
    load_policy: Callable[[Path], Method] | None = None
    # Gives keywords with the tables that they name, such as `states`, read from a folder.
    read_tables: Callable[[Mapping[str, Any], Path], dict[str, Any]] | None = None

    @functools.cached_property
    def _defaults(self) -> dict[str, Method]:
        return {name: kind() for name, kind in self.methods.items()}

    def check(self, problem: Any) -> None:
        if not isinstance(problem, self.problem):
            given = f"{type(problem).__module__}.{type(problem).__name__}"
            raise InputError(
                f"The problem is a {given}. Give a bitjoule.{self.name}.Problem, or use load for "
                "a file."
            )

    def default(self, problem: BaseProblem) -> Method:
        solvers = [self._defaults[name] for name in self.solvers]
        return next((each for each in solvers if not each.ignores(problem)), solvers[0])

    def parameters(self, scenario: str) -> list[str]:
        """What a scenario takes: its own parameters, then the problem's fields but for channels."""
        if not isinstance(scenario, str) or scenario not in self.scenarios:
            raise unknown("scenario", scenario, self.scenarios)
        own = inspect.signature(self.scenarios[scenario]).parameters.values()
        fields = [name for name, field in self.problem.FIELDS.items() if len(field.axes) < 2]
        return list(
            dict.fromkeys([each.name for each in own if each.kind is each.KEYWORD_ONLY] + fields)
        )

    def generate(self, scenario: str, **parameters: Any) -> Any:
        known = self.parameters(scenario)
        for name in parameters.keys() - set(known):
            raise unknown(f"{scenario} parameter", name, known)
        return self.scenarios[scenario](**parameters)

    def method(
        self, given: Any, options: Mapping[str, Any] | None = None, folder: Path = Path()
    ) -> Method:
        """From an object, a function, "name(key=value)", "module:function" or a policy file."""
        if isinstance(given, str) and given in self.methods and not options:
            return self._defaults[given]
        method, changes = self.contender(given, options, folder)
        if changes.values:
            raise InputError(
                f"{changes.text} changes the problem, which only a method in compare or in a sweep "
                "may do. Here, give it to the problem itself."
            )
        if method is None:
            raise unknown("method", given, self.methods)
        return method

    def contender(
        self, given: Any, options: Mapping[str, Any] | None = None, folder: Path = Path()
    ) -> Contender:
        """One of several methods. It may be "default", and its options may change the problem."""
        options = dict(options or {})
        keywords: dict[str, Any] = {}
        while isinstance(given, Changed):
            keywords = given.keywords | keywords
            given = given.method
        if isinstance(given, os.PathLike):
            given = os.fspath(given)
        if isinstance(given, str):
            if call := _CALL.fullmatch(given.strip()):
                given = call[1]
                options = parse_options(call[2]) | options
            given = self._named(given, folder)
        own = _options_of(given)
        for name in list(options):
            if name not in own and self._is_for_the_problem(name):
                keywords[name] = options.pop(name)
        return Contender(_built(given, options), self._changes(keywords, folder))

    def _named(self, text: str, folder: Path) -> Any:
        """A class of methods, a policy, a function, or the word for the default."""
        name = text.strip().lower().replace("_", "-")
        if is_default(name):
            return name
        if name in self.methods:
            return self.methods[name]
        if self.load_policy and name.endswith(".npz"):
            return self.load_policy(folder / text)
        if ":" not in text:
            raise unknown("method", text, self.methods)
        return import_function(text, folder)

    @property
    def _changeable(self) -> list[str]:
        return [*self.problem.FIELDS, *self.problem.CHANGES]

    @functools.cached_property
    def _drawing(self) -> set[str]:
        """The scenarios' own parameters."""
        every = {name for scenario in self.scenarios for name in self.parameters(scenario)}
        return every - {*self._changeable, "samples", "seed", "first"}

    def _is_for_the_problem(self, name: str) -> bool:
        """Also if it is slightly misspelt, so that the message offers the right names."""
        known = [*self._changeable, *self._drawing]
        return bool(difflib.get_close_matches(name, known, cutoff=_NEARLY_THE_SAME))

    def _changes(self, keywords: Mapping[str, Any], folder: Path) -> Changes:
        """With the functions and tables that the values name."""
        for name in sorted(keywords.keys() - set(self._changeable)):
            if name in self._drawing:
                raise InputError(
                    f"{name} belongs to the scenario, and all methods share what that draws. "
                    "To vary it, make it an axis of a sweep."
                )
            raise unknown("keyword of the problem", name, self._changeable)
        given: dict[str, Any] = {
            name: None if is_none(each) else each for name, each in keywords.items()
        }
        values = self.read_tables(given, folder) if self.read_tables else dict(given)
        tables = [given[name] for name in given if values[name] is not given[name]]
        if "objective" in values:
            values["objective"] = function_named(values["objective"], folder)
        if values.get("constraints") is not None:
            functions = constraints_named(values["constraints"], folder)
            values["constraints"] = list(filter(callable, functions))
        inputs = tuple((folder / Path(each).expanduser()).absolute() for each in tables)
        return Changes(values, as_text(given), inputs)


def _options_of(given: Any) -> list[str]:
    if isinstance(given, Method):
        return list(given.options())
    if isinstance(given, type) and issubclass(given, Method):
        return [field.name for field in dataclasses.fields(given)]
    return []


def _built(given: Any, options: Mapping[str, Any]) -> Method | None:
    if isinstance(given, type) and issubclass(given, Method):
        return given(**options)
    if isinstance(given, Method):
        return given.replace(**options) if options else given
    if is_default(given) and options:
        raise InputError(
            f"The default method takes no option such as {next(iter(options))}, since it depends "
            "on the problem. Name the method itself."
        )
    if is_default(given):
        return None
    for key in options:
        raise unknown("option", key, ())
    if not callable(given):
        raise InputError(f"The method is {given!r}. Give a name, a method object or a function.")
    return Function(given)


def parse_options(text: str) -> dict[str, Any]:
    """Read "starts=8, tol=1e-4". Values are literals, bare words or quantities; nothing is run."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return _LOWER_CASE.get(node.id.lower(), node.id)
        if isinstance(node, ast.List):
            return [value(each) for each in node.elts]
        if isinstance(node, ast.Tuple):
            return tuple(map(value, node.elts))
        return ast.literal_eval(node)

    try:
        underscored = re.sub(r"(?<=[a-z])-(?=[a-z][\w-]*\s*=)", "_", text[:1000])
        quoted = _UNQUOTED.sub(lambda found: repr(found[2]) if found[2] else found[0], underscored)
        call = ast.parse(f"_({quoted})", mode="eval").body
        plain = isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and len(text) <= 1000
        if (
            plain
            and isinstance(call, ast.Call)
            and not call.args
            and all(each.arg for each in call.keywords)
        ):
            return {str(each.arg): value(each.value) for each in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise InputError(f"Cannot read the options {text!r}. Write them like starts=8, tol=1e-4.")
