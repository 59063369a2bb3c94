"""Packing methods and users' functions for workers, and telling when they have changed."""

import contextlib
import dis
import hashlib
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from bitjoule.core.method import Function, Method
from bitjoule.core.own_parts import short_name
from bitjoule.core.user_code import is_users, is_users_path
from bitjoule.errors import InputError
from bitjoule.studies import modules
from bitjoule.studies.study import Default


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
            code = (value.co_code, value.co_consts, value.co_names, value.co_exceptiontable)
            return tuple, (code,)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(home := getattr(value, "__module__", None), str):
            self.modules.add(home)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:  # without its random tag
            return tuple, ((value.__qualname__, value.__bases__),), *reduced[2:]
        return reduced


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
        digest.update(f"\0{name}\0{sources[name].text}".encode())
    return Code(_home(value), modules.sendable(sources), digest.hexdigest())


def parcel_of(value: Any, within: Sequence[Code], run: str) -> Parcel:
    """`within` is all of the users' code that the value holds."""
    sources = {name: source for code in within for name, source in code.sources.items()}
    with _by_value(code.home for code in within):
        return Parcel(dumps(value), sources, run, bool(within))


def pack(method: Method | Default, run: str) -> tuple[Parcel, Any]:
    """The method for workers, and what its stored results are filed under."""
    if isinstance(method, Default) or not is_users(method):
        return parcel_of(method, [], run), method.identity()
    code = survey(method)
    return parcel_of(method, [code], run), code.digest
