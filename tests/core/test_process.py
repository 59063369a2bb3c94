"""What shows only in a process of its own."""

import _thread
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import bitjoule as bj


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_importing_loads_nothing_heavy():
    code = "import sys, bitjoule as bj, bitjoule.cli.main\n"
    code += "bj.ris.GMLB(); bj.power.train; print(*sys.modules)"
    assert not set(python(code).stdout.split()) & {
        "numba",
        "jax",
        "dask",
        "matplotlib",
        "scipy",
        "h5py",
    }


@pytest.fixture
def copy(tmp_path):
    """The package, with a kernel whose callee is in another file."""
    package = shutil.copytree(
        Path(bj.__file__).parent,
        tmp_path / "bitjoule",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (package / "callee.py").write_text(
        "from bitjoule.compiled.jit import inner\n@inner\ndef number():\n    return 1\n"
    )
    (package / "caller.py").write_text(
        "from bitjoule.compiled.jit import entry\nfrom bitjoule.callee import "
        "number\n@entry\ndef call():\n    return number()\n"
    )
    return package


CALL = "from bitjoule.caller import call; print(call(), len(call.stats.cache_hits))"


def test_the_cache_notices_an_edited_callee_and_survives_damage(copy):
    def run():
        return python(
            CALL, PYTHONPATH=str(copy.parent), NUMBA_CACHE_DIR=str(copy.parent / "cache")
        ).stdout.split()

    assert [run(), run()] == [["1", "0"], ["1", "1"]]
    (copy / "callee.py").write_text((copy / "callee.py").read_text().replace("1", "2"))
    assert run() == ["2", "0"]
    for path in (copy.parent / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:20])
    assert [run(), run()] == [["2", "0"], ["2", "1"]]


def test_it_runs_with_no_writable_cache_folder(copy):
    (copy / "__pycache__").touch()  # a file in the way stops even root
    blocked = str(copy / "__pycache__" / "x")
    done = python(
        CALL,
        PYTHONPATH=str(copy.parent),
        NUMBA_CACHE_DIR=blocked,
        XDG_CACHE_HOME=blocked,
        HOME=blocked,
    )
    assert (done.stdout.split(), done.stderr) == (["1", "0"], "")


@pytest.fixture
def interruptible():
    """A process that a shell starts in the background inherits an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("family", ["ris", "power"])
def test_an_interrupt_stops_a_running_kernel(family):
    if family == "ris":
        problem, method = (
            bj.ris.rician(samples=2, elements=2000),
            bj.ris.WMMSE(iterations=10**6, tol=0),
        )
    else:
        problem, method = bj.power.multicell(samples=2, users=60), bj.power.Global(max_boxes=10**15)
    method.compile(problem)
    before = set(threading.enumerate())
    # Like Ctrl-C on Windows, this wakes no waiting thread.
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        getattr(bj, family).solve(problem, method)
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()
