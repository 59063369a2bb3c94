"""Users' own functions: running the files that hold them, and telling their code from ours."""

import ast
import contextlib
import functools
import hashlib
import importlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from bitjoule.core.method import Function, Method
from bitjoule.errors import InputError, unknown
from bitjoule.files.description import is_none

_modules: set[str] = set()  # the users' files that were run here, and those that they imported
_folders: list[str] = []  # that were added to sys.path for them


def is_users(method: Method) -> bool:
    return isinstance(method, Function) or not type(method).__module__.startswith("bitjoule.")


def is_users_path(path: str) -> bool:
    """Whether a file or folder lies outside Python, its installed libraries and bitjoule."""
    real = Path(os.path.realpath(path))
    if {"site-packages", "dist-packages"} & set(real.parts):
        return False
    return not any(map(real.is_relative_to, _not_users()))


@functools.cache
def _not_users() -> tuple[Path, Path]:
    return Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1]


def import_function(given: str, folder: Path) -> Any:
    """What "module:function" or "file.py:function" names."""
    where, _, name = given.rpartition(":")
    path = folder / (where if where.endswith(".py") else where.replace(".", "/") + ".py")
    try:
        with noting_imports():
            module = _run_file(path.resolve()) if path.is_file() else importlib.import_module(where)
    except Exception as error:
        raise InputError(
            f"Cannot import {where!r} for {given!r} ({type(error).__name__}: {error}). "
            "Write module:function or file.py:function."
        ) from error
    if not hasattr(module, name):
        functions = [key for key, each in vars(module).items() if callable(each)]
        raise unknown(f"function in {where}", name, functions)
    return getattr(module, name)


def function_named(given: Any, folder: Path) -> Any:
    """The function for a "module:function". Anything else stays as it is."""
    if isinstance(given, str) and ":" in given:
        return import_function(given.strip(), folder)
    return given


def constraints_named(given: Any, folder: Path) -> list[Any]:
    """The functions of a list, or of text with commas. Any "none" stays as it is."""
    if isinstance(given, str):
        given = given.split(",")
    listed = given if isinstance(given, list | tuple) else [given]
    functions = [function_named(each, folder) for each in listed]
    for each in functions:
        if not (callable(each) or is_none(each)):
            raise InputError(f"constraints holds {each!r}. Write each as module:function.")
    return functions


@contextlib.contextmanager
def noting_imports() -> Iterator[None]:
    """Note the users' modules that the block imports, for `forget_files`."""
    before = set(sys.modules)
    try:
        yield
    finally:
        _note(set(sys.modules) - before)


def _note(names: set[str]) -> None:
    """A package with compiled parts loads only once, so it is never forgotten."""
    sources, libraries = set(), set()
    for name in names:
        path = getattr(sys.modules.get(name), "__file__", None)
        if path is None:
            continue
        if path.endswith(".py") and is_users_path(path):
            sources.add(name)
        else:
            libraries.add(name.partition(".")[0])
    packages = {name.partition(".")[0] for name in sources} - libraries
    _modules.update(name for name in names if name.partition(".")[0] in packages)


def forget_files() -> None:
    """Have the next `import_function` read users' files anew, as a new process would."""
    while _modules:
        sys.modules.pop(_modules.pop(), None)
    while _folders:
        if (folder := _folders.pop()) in sys.path:
            sys.path.remove(folder)
    importlib.invalidate_caches()


def syntax_of(source: str | bytes) -> str:
    """Code without its comments and layout, so that an edit to those outdates no stored value."""
    try:
        return ast.dump(ast.parse(source))
    except (SyntaxError, RecursionError):  # running it says so, or it is one huge formula
        return repr(source)


def _run_file(path: Path) -> ModuleType:
    """Run a user's file as a module. Its neighbours can be imported, as in a script."""
    source = path.read_bytes()
    stem = path.stem.replace(".", "_")
    name = f"{stem}_{hashlib.sha256(bytes(path) + syntax_of(source).encode()).hexdigest()[:12]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
            _folders.append(str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
