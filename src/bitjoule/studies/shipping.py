"""Packing a method for workers, and telling when its code or settings have changed."""

import contextlib
import dis
import hashlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from bitjoule.core.method import Function, Method
from bitjoule.core.user_code import is_users, is_users_path
from bitjoule.errors import InputError
from bitjoule.studies import modules


class Parcel(NamedTuple):
    """A method as it travels."""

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


@contextlib.contextmanager
def _by_value(method: Method) -> Iterator[None]:
    """A user's function or class travels with the present values of the globals that it uses."""
    code = method.function if isinstance(method, Function) else type(method)
    name = getattr(getattr(code, "func", code), "__module__", "")
    path = getattr(sys.modules.get(name), "__file__", None)
    with contextlib.ExitStack() as stack:
        if path and is_users_path(path) and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


def pack(method: Method, run: str) -> tuple[Parcel, Any]:
    """The method for workers, and what its stored results are filed under."""
    if not is_users(method):
        return Parcel(dumps(method), {}, run, False), method.identity()
    surveyed = io.BytesIO()
    survey = _Survey(surveyed)
    try:
        with _by_value(method):
            pickled = dumps(method)
            survey.dump(method)
    except Exception as error:
        raise InputError(
            f"Cannot send {method.name!r} to the workers ({error}). "
            "Create such objects inside the function."
        ) from None
    sources = modules.with_imports(survey.modules)
    digest = hashlib.sha256(surveyed.getvalue())
    for name in sorted(sources):
        digest.update(f"\0{name}\0{sources[name].text}".encode())
    return Parcel(pickled, modules.sendable(sources), run, True), digest.hexdigest()
