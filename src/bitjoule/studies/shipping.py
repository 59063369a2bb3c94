"""Packing methods and users' functions for workers, and telling when they have changed."""

import contextlib
import dis
import hashlib
import io
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from bitjoule.core.changes import UNCHANGED, Changes
from bitjoule.core.method import Function, Method
from bitjoule.core.own_parts import short_name
from bitjoule.core.user_code import is_users, is_users_path, syntax_of
from bitjoule.errors import InputError
from bitjoule.studies import modules
from bitjoule.studies.parameters import plain, written
from bitjoule.studies.study import Column, Default

# What Python notes in a class from 3.13 on. The second follows from the code, in no fixed order.
_CLASS_NOTES = frozenset({"__firstlineno__", "__static_attributes__"})


class Parcel(NamedTuple):
    """A method, or a task's other work, as it travels."""

    pickled: bytes
    sources: dict[str, modules.Source]
    run: str
    is_users: bool


class _Portable(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):  # Linux cannot make a WindowsPath, nor Windows a PosixPath
            return Path, (value.as_posix(),)
        return super().reducer_override(value)


def dumps(value: Any) -> bytes:
    """A pickle that a worker on any platform can load."""
    file = io.BytesIO()
    _Portable(file).dump(value)
    return file.getvalue()


class _Survey(_Portable):
    """Notes the modules that a value names, and writes bytes that are the same in every process."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset) and all(isinstance(each, str) for each in value):
            return sorted(value)  # their order differs between processes
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # without its place in the file
            self.modules.update(_imported_by(value))
            return tuple, (_placeless(value),)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(home := getattr(value, "__module__", None), str):
            self.modules.add(home)
        reduced = super().reducer_override(value)
        is_by_value = reduced is not NotImplemented and len(reduced) > 2
        if isinstance(value, type) and is_by_value:  # without its random tag and its line
            (members, slots), *rest = reduced[2:]
            members = {name: each for name, each in members.items() if name not in _CLASS_NOTES}
            return tuple, ((value.__qualname__, value.__bases__),), (members, slots), *rest
        return reduced


def _placeless(code: CodeType) -> tuple[Any, ...]:
    """The body of a class, as within a function, has its own line as a constant that it stores."""
    if _CLASS_NOTES.isdisjoint(code.co_names):
        return code.co_code, code.co_consts, code.co_names, code.co_exceptiontable
    steps = [(each.opname, each.argval) for each in dis.get_instructions(code)]
    notes = [("STORE_NAME", name) for name in _CLASS_NOTES]
    return tuple(step for step, after in itertools.pairwise(steps) if after not in notes)


def _imported_by(code: CodeType) -> Iterator[str]:
    module = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            module = instruction.argval
            yield module
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"


class Code(NamedTuple):
    """A user's function or method."""

    home: str  # its module's name
    sources: dict[str, modules.Source]  # of the modules to send with it
    digest: str  # of all that, and of the globals that it uses


def _home(value: Any) -> str:
    code = value.function if isinstance(value, Function) else value
    return str(getattr(getattr(code, "func", code), "__module__", ""))


@contextlib.contextmanager
def _by_value(homes: Iterable[str]) -> Iterator[None]:
    """A user's function or class travels with the present values of the globals that it uses."""
    with contextlib.ExitStack() as stack:
        for name in set(homes) - cloudpickle.list_registry_pickle_by_value():
            path = getattr(sys.modules.get(name), "__file__", None)
            if path and is_users_path(path):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


def survey(value: Any) -> Code:
    surveyed = io.BytesIO()
    pickler = _Survey(surveyed)
    try:
        with _by_value([_home(value)]):
            pickler.dump(value)
    except Exception as error:
        name = value.name if isinstance(value, Method) else short_name(value)
        raise InputError(
            f"Cannot send {name!r} to the workers ({error}). "
            "Create such objects inside the function."
        ) from None
    sources = modules.with_imports(pickler.modules)
    digest = hashlib.sha256(surveyed.getvalue())
    for name in sorted(sources):
        digest.update(f"\0{name}\0{syntax_of(sources[name].text)}".encode())
    return Code(_home(value), modules.sendable(sources), digest.hexdigest())


def parcel_of(value: Any, within: Sequence[Code], run: str) -> Parcel:
    """`within` is all of the users' code that the value holds."""
    sources = {name: source for code in within for name, source in code.sources.items()}
    with _by_value(code.home for code in within):
        return Parcel(dumps(value), sources, run, bool(within))


def pack(method: Method | Default, run: str, changes: Changes = UNCHANGED) -> tuple[Parcel, Any]:
    """The method's column for workers, and what its stored results are filed under."""
    code = [survey(each) for each in changes.functions()]
    if isinstance(method, Method) and is_users(method):
        code.append(survey(method))
        identity = None
    else:
        identity = method.identity()
    values = {name: written(each) for name, each in plain(changes.values).items()}
    digests = [each.digest for each in code]
    return parcel_of(Column(method, changes), code, run), [identity, values, digests]
