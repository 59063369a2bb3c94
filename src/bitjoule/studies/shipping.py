"""Packing a method for workers, and telling when its code or settings have changed."""

import ast
import contextlib
import hashlib
import sys
import sysconfig
from pathlib import Path
from typing import Any

import cloudpickle

from bitjoule.core.method import Function, Method
from bitjoule.errors import InputError


def pack(method: Method) -> tuple[bytes, Any]:
    """The method as bytes, and what its stored results are filed under.

    A user's own module travels by value, so that workers need not be able to import it.
    """
    code = method.function if isinstance(method, Function) else type(method)
    module: Any = sys.modules.get(getattr(getattr(code, "func", code), "__module__", ""))
    if module and module.__name__.startswith("bitjoule.") and not isinstance(method, Function):
        return cloudpickle.dumps(method), method.identity()
    path = (
        Path(module.__file__)
        if module and getattr(module, "__file__", None) and module.__name__ != "__main__"
        else None
    )
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    with contextlib.ExitStack() as stack:
        if (
            path
            and not str(path).startswith(installed)
            and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
        ):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            packed = cloudpickle.dumps(method)
        except Exception as error:
            raise InputError(
                f"Cannot send {method.name!r} to the workers ({error}). "
                "Create such objects inside the function."
            ) from None
    script = getattr(module, "__file__", None)
    files = _with_neighbours(Path(script), set()) if script else set()
    # A script's functions are in the bytes already; the rest of it is the study, which may grow.
    sources = [each.read_bytes() for each in sorted(files) if path or each != Path(str(script))]
    return packed, hashlib.sha256(b"".join([packed, *sources])).hexdigest()


def _with_neighbours(path: Path, found: set[Path], root: Path | None = None) -> set[Path]:
    """A source file, and those in or below its folder that it imports."""
    if path in found or not path.is_file() or path.suffix != ".py":
        return found
    found.add(path)
    root = root or path.parent
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for name in (package, *(f"{package}.{alias.name}" for alias in node.names)):
                for base in {root, path.parent, path.parent.parent}:
                    stem = base.joinpath(*name.split("."))
                    for candidate in (Path(f"{stem}.py"), stem / "__init__.py") if name else ():
                        _with_neighbours(candidate, found, root)
    return found
