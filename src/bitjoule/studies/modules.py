"""The users' modules that a method needs: found on this machine, and imported on a worker."""

import ast
import contextlib
import importlib.util
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from bitjoule.core import user_code

_PROCESS = uuid.uuid4().hex


class Source(NamedTuple):
    text: str
    path: str  # on the machine that runs the study
    folders: list[str] | None  # of a package's modules


def with_imports(names: Iterable[str]) -> dict[str, Source]:
    """The users' modules among `names`, and all that those import, at the top or in a function.

    A package with compiled parts has no source to send for those, and its path is empty.
    """
    sources: dict[str, Source] = {}
    specs: dict[str, ModuleSpec | None] = {}
    waiting = list(names)

    def visit(name: str) -> ModuleSpec | None:
        if name not in specs:
            parent = name.rpartition(".")[0]
            spec = specs[name] = _find(name, visit(parent)) if parent else _find_top(name)
            if spec:
                sources[name] = _read(spec)
                waiting.extend(_imports(sources[name].text, spec.parent or ""))
        return specs[name]

    while waiting:
        visit(waiting.pop())
    return sources


def _find_top(name: str) -> ModuleSpec | None:
    if not name or name == "__main__":
        return None
    if path := getattr(sys.modules.get(name), "__file__", None):
        spec = importlib.util.spec_from_file_location(name, path)
    else:
        try:
            spec = importlib.util.find_spec(name)
        except (ImportError, ValueError):
            return None
    if spec is None:
        return None
    places = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
    return spec if places and all(user_code.is_users_path(str(each)) for each in places) else None


def _find(name: str, parent: ModuleSpec | None) -> ModuleSpec | None:
    if parent is None or not parent.submodule_search_locations:
        return None
    # By its last name alone, since a folder without __init__.py would have its parent imported.
    found = PathFinder.find_spec(name.rpartition(".")[2], list(parent.submodule_search_locations))
    if found:
        found.name = name
    return found


def _read(spec: ModuleSpec) -> Source:
    places = spec.submodule_search_locations
    folders = None if places is None else list(places)
    if spec.origin is None:  # a folder without __init__.py
        return Source("", spec.name, folders)
    if not spec.origin.endswith(".py"):
        return Source("", "", folders)
    return Source(
        importlib.util.decode_source(Path(spec.origin).read_bytes()), spec.origin, folders
    )


def _imports(text: str, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(text)
    except SyntaxError:  # importing it will say so
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def sendable(sources: Mapping[str, Source]) -> dict[str, Source]:
    """Without the packages that have compiled parts, which workers must have installed."""
    compiled = {name.partition(".")[0] for name, source in sources.items() if not source.path}
    return {name: each for name, each in sources.items() if name.partition(".")[0] not in compiled}


def new_run() -> str:
    """Tells a worker one sweep from the next, for which it imports the modules afresh."""
    return f"{_PROCESS}-{uuid.uuid4().hex}"


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)


class _Finder:
    """Serves the modules that were sent for one run."""

    def __init__(self) -> None:
        self._run = ""
        self._sources: dict[str, Source] = {}
        self._lock = threading.Lock()

    def serve(self, run: str, sources: Mapping[str, Source]) -> None:
        with self._lock:
            if self not in sys.meta_path:
                sys.meta_path.insert(0, self)
            if run != self._run:
                user_code.forget_files()
                for name in self._sources:
                    sys.modules.pop(name, None)
                self._run, self._sources = run, {}
            for name in sources.keys() - self._sources.keys():
                sys.modules.pop(name, None)
                self._sources[name] = sources[name]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (source := self._sources.get(name)) is None:
            return None
        spec = ModuleSpec(name, _Loader(name, source), origin=source.path)
        spec.submodule_search_locations = source.folders
        spec.has_location = True
        return spec


_finder = _Finder()


@contextlib.contextmanager
def importable(run: str, sources: Mapping[str, Source]) -> Iterator[None]:
    """On a worker, for one task. A worker in the sweep's own process has the modules already."""
    if run.startswith(_PROCESS):
        yield
        return
    _finder.serve(run, sources)
    with user_code.noting_imports():
        yield
