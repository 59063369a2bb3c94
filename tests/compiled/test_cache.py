import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import bitjoule as bj
from bitjoule.compiled.cache import EXTENSIONS
from bitjoule.compiled.fingerprint import fingerprint

PARTS = """
import enum
from typing import NamedTuple

import numpy as np
from numba.extending import intrinsic

from bitjoule.compiled.jit import inner

SCALE = 100
OFFSET = 7
UNUSED = 5
TABLE = np.array([10, 20])

class Pair(NamedTuple):
    first: int
    second: int

class Made(NamedTuple):
    left: int
    right: int

class Kind(enum.IntEnum):
    ONE = 1

@intrinsic
def three(_, x):
    return x(x), lambda context, builder, signature, values: values[0].type(3)

@inner
def deepest(x, extra=0):
    return x * SCALE + TABLE[0] + Kind.ONE.value + three(x) + extra

@inner
def callee(x):
    if x is None:
        return 0
    return deepest(Made(x, 0).left)

def make(factor):
    @inner
    def scaled(x):
        return factor * x
    return scaled

enclosing = make(2)

def unrelated():
    return 11
"""
KERNEL = """
import parts
from bitjoule.compiled.jit import entry
from parts import callee, enclosing

@entry
def kernel(pair):
    return callee(pair.first) + parts.OFFSET + enclosing(0)
"""


@pytest.fixture
def stamp_of(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "kernel.py").write_text(KERNEL)

    def stamp(parts):
        (tmp_path / "parts.py").write_bytes(parts.encode())
        importlib.invalidate_caches()
        kernel = importlib.import_module("kernel")
        del sys.modules["kernel"], sys.modules["parts"]
        return fingerprint(kernel.kernel, (numba.typeof((kernel.parts.Pair(1, 2),)),))

    return stamp


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x * SCALE", "x - SCALE"),
        ("return 0", "return 0.0"),
        ("SCALE = 100", "SCALE = 101"),
        ("OFFSET = 7", "OFFSET = 8"),
        ("[10, 20]", "[11, 20]"),
        ("first: int\n    second: int", "second: int\n    first: int"),
        ("left: int\n    right: int", "right: int\n    left: int"),
        ("ONE = 1", "ONE = 2"),
        ("type(3)", "type(4)"),
        ("extra=0", "extra=1"),
        ("make(2)", "make(3)"),
        ("import inner", "import inline as inner"),
    ],
)
def test_the_stamp_notices_what_a_kernel_reaches_in_another_file(stamp_of, old, new):
    assert stamp_of(PARTS.replace(old, new)) != stamp_of(PARTS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("SCALE = 100", "# Every line moves down.\n\nSCALE = 100"),
        ("def callee(x):", 'def callee(x):\n    """Words."""'),
        ("class Pair(NamedTuple):", 'class Pair(NamedTuple):\n    """Words."""'),
        ("UNUSED = 5", "UNUSED = 6"),
        ("return 11", "return 12"),
    ],
)
def test_the_stamp_ignores_what_cannot_change_the_code(stamp_of, old, new):
    assert old in PARTS
    assert stamp_of(PARTS.replace(old, new)) == stamp_of(PARTS)


def test_processes_share_a_kernel_until_it_changes_and_processors_never_do(tmp_path):
    def run(parts, **environment):
        (tmp_path / "parts.py").write_text(parts)
        call = "from kernel import *; print(kernel(parts.Pair(1, 2)), len(kernel.stats.cache_hits))"
        printed = subprocess.check_output(
            [sys.executable, "-B", "-c", f"import sys; sys.path[0] = {str(tmp_path)!r}; {call}"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment,
        )
        return *map(int, printed.split()), len(list(tmp_path.rglob("*.nbc")))

    (tmp_path / "kernel.py").write_text(KERNEL)
    assert run(PARTS, PYTHONHASHSEED="1") == (121, 0, 1)
    assert run(PARTS, NUMBA_CPU_NAME="generic") == (121, 0, 2)
    assert run("# A comment.\n" + PARTS, PYTHONHASHSEED="2") == (121, 1, 2)
    swapped = PARTS.replace("first: int\n    second: int", "second: int\n    first: int")
    assert run(swapped) == (221, 0, 2)


def test_no_file_extends_numba_behind_the_stamp():
    registers = re.compile(r"numba.*import.*\b(overload\w*|register_\w+|lower_\w+|infer_global)\b")
    package = Path(bj.__file__).parent
    found = {path for path in package.rglob("*.py") if registers.search(path.read_text("utf-8"))}
    assert found
    assert found <= {package / "compiled" / name for name in EXTENSIONS}
