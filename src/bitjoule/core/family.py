"""A kind of problem with its methods and scenarios, and how users name a method."""

import ast
import functools
import inspect
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bitjoule.core.method import Function, Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.user_code import import_function
from bitjoule.errors import InputError, unknown

MethodLike = str | Method | Callable[[Any], Any]

_CALL = re.compile(r"([\w-]+)\s*(?:\((.*)\))?", re.DOTALL)
_POLICY = re.compile(r"(.*\.npz)(?:\((.*)\))?", re.DOTALL | re.IGNORECASE)
# Quoted text, which stays as it is, or a number with a unit: 10MHz, -174dBm/Hz, 8x4.
_QUANTITY = re.compile(
    r"""(["']).*?\1|(?<![\w.])([-+]?[\d.]++(?:[eE][-+]?\d+)?+ ?(?!j\b)[^\W\d_][\w/]*)"""
)
_LOWER_CASE = {"true": True, "false": False, "none": None}


def is_default(given: object) -> bool:
    """Whether a list of methods asks here for the one that `solve` would choose."""
    return isinstance(given, str) and given.strip().lower() == "default"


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
        options = dict(options or {})
        if isinstance(given, os.PathLike):
            given = os.fspath(given)
        if isinstance(given, str):
            if call := _CALL.fullmatch(given.strip()):
                name = call[1].lower().replace("_", "-")
                if name not in self.methods:
                    raise unknown("method", call[1], self.methods)
                return self.methods[name](**parse_options(call[2] or "") | options)
            if self.load_policy and (call := _POLICY.fullmatch(given)):
                return self.load_policy(folder / call[1]).replace(
                    **parse_options(call[2] or "") | options
                )
            if ":" not in given:
                raise unknown("method", given, self.methods)
            given = import_function(given, folder)
        if isinstance(given, type) and issubclass(given, Method):
            return given(**options)
        for key in options:
            raise unknown("option", key, ())
        if isinstance(given, Method):
            return given
        if not callable(given):
            raise InputError(
                f"The method is {given!r}. Give a name, a method object or a function."
            )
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
        quoted = _QUANTITY.sub(lambda found: repr(found[2]) if found[2] else found[0], underscored)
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
