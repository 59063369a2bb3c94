"""A digest of what a kernel is compiled from: its code, and all that the code can reach.

It is taken from the loaded objects, so it describes what Numba would compile even if a file has
changed since. Comments, docstrings, line numbers and other functions of a file are no part of it.
"""

import dis
import enum
import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba import types
from numba.core.dispatcher import Dispatcher

_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}  # known by their versions
_TAKES_CONSTANT = frozenset(dis.hasconst)


def fingerprint(*roots: object) -> str:
    """The same in every process, until a root or anything that it refers to changes."""
    return hashlib.sha256(repr(_Walk().describe(roots)).encode()).hexdigest()


def _in_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


def _split_code(code: CodeType) -> tuple[bytes, list[object]]:
    """The instructions and the constants that they load, without the numbers that link the two.

    A docstring is a constant that nothing loads, and adding one renumbers the others.
    """
    instructions = bytearray(code.co_code)
    constants = []
    high_bytes = 0
    for at, operation in enumerate(code.co_code[::2]):
        if operation == dis.EXTENDED_ARG:
            high_bytes = (high_bytes | instructions[2 * at + 1]) << 8
            continue
        if operation in _TAKES_CONSTANT:
            constants.append(code.co_consts[high_bytes | instructions[2 * at + 1]])
            instructions[2 * at + 1] = 0
        high_bytes = 0
    return bytes(instructions), constants


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code uses, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _Walk:
    """Turns objects into nested lists of plain values."""

    def __init__(self) -> None:
        self._seen: dict[object, int] = {}

    def describe(self, value: object, names: tuple[str, ...] = ()) -> object:
        """`names` are the attributes that the referring code could take from a module."""
        match value:
            case Dispatcher():
                return self.describe([value.py_func, value.targetoptions])
            case FunctionType() | type() if _in_library(value.__module__):
                return value.__module__, value.__qualname__
            case FunctionType() | type() if value in self._seen:
                return self._seen[value]
            case FunctionType():
                return self._function(value)
            case type():
                return self._class(value)
            case CodeType():
                return self._code(value)
            case ModuleType():
                return self._module(value, names)
            case enum.Enum():
                return self.describe([type(value), value.name])
            case types.BaseTuple():  # Numba's name for a named tuple leaves out its fields
                return self.describe([getattr(value, "instance_class", None), *value.types])
            case tuple() | list():
                return [self.describe(each, names) for each in (type(value), *value)]
            case dict():
                return [(key, self.describe(each, names)) for key, each in value.items()]
            case frozenset() | set():
                return sorted(map(repr, value))
            case np.ndarray():
                return value.dtype, value.shape, value.tobytes()
            case object(__wrapped__=definition):  # an intrinsic
                return self.describe(definition)
            case _:
                return repr(value)

    def _function(self, function: FunctionType) -> object:
        self._seen[function] = len(self._seen)
        names = tuple(dict.fromkeys(_names(function.__code__)))
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = [function.__defaults__, function.__kwdefaults__]
        return self.describe([function.__code__, defaults, enclosed, used], names)

    def _code(self, code: CodeType) -> object:
        arguments = code.co_argcount, code.co_kwonlyargcount, code.co_varnames
        return arguments, code.co_names, code.co_exceptiontable, self.describe(_split_code(code))

    def _class(self, kind: type) -> object:
        self._seen[kind] = len(self._seen)
        if issubclass(kind, enum.Enum):
            content: object = {name: each.value for name, each in kind.__members__.items()}
        else:
            content = [getattr(kind, name, None) for name in ("_fields", "_field_defaults")]
        return kind.__module__, kind.__qualname__, self.describe(content)

    def _module(self, module: ModuleType, names: tuple[str, ...]) -> object:
        if _in_library(module.__name__):
            return module.__name__
        used = {name: vars(module)[name] for name in names if name in vars(module)}
        return {
            name: self.describe(value, tuple(other for other in names if other != name))
            for name, value in used.items()
        }
