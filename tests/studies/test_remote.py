"""A scheduler without bitjoule, and a worker that cannot import the user's files."""

import contextlib
import os
import pickletools
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client

import bitjoule as bj
from bitjoule.studies import dispatch
from bitjoule.studies.shipping import dumps

SCHEDULER = """
import asyncio, sys, distributed
sys.modules["bitjoule"] = None
async def serve():
    async with distributed.Scheduler(host="127.0.0.1", port=0,
                                     dashboard_address="127.0.0.1:0") as it:
        print(it.address, flush=True)
        await it.finished()
asyncio.run(serve())
"""
# It shares our disk, so it is kept from opening anything in the user's folder.
WORKER = """
import asyncio, sys, distributed
def hide(event, arguments):
    if event in ("open", "os.listdir") and str(arguments[0]).startswith(sys.argv[2]):
        raise FileNotFoundError(arguments[0])
sys.addaudithook(hide)
async def serve():
    async with distributed.Worker(sys.argv[1], host="127.0.0.1", dashboard_address="127.0.0.1:0",
                                  nthreads=1, local_directory=".") as it:
        await it.finished()
asyncio.run(serve())
"""
FILES = {
    "mine.py": """
import functools, pathlib
import near
from kit.scaling import halved

HERE = pathlib.Path(__file__).parent

@functools.cache
def one():
    return len(HERE.name) / len("user")

def method(problem):
    from loose.inner import late
    return halved(near.SHARE) * late.FACTOR * one()
""",
    "near.py": "SHARE = 0.8",
    "kit/__init__.py": "",
    "kit/scaling.py": "def halved(x):\n    from . import numbers\n    return x / numbers.TWO",
    "kit/numbers.py": "TWO = 2",
    "loose/inner/late.py": "FACTOR = 0.5",
    "study.toml": 'kind = "power"\nmethods = ["mine:method"]\n[scenario]\nfile = "gains.npz"',
}


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """The scheduler's address, and the user's folder."""
    top = tmp_path_factory.mktemp("remote")
    environment = os.environ | {"PYTHONPATH": str(Path(bj.__file__).parents[1])}
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            process = psutil.Popen(
                [sys.executable, "-P", "-c", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
                cwd=top,
                env=environment,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        address = start(SCHEDULER).stdout.readline().strip()
        start(WORKER, address, str(top / "user"))
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
        yield address, top / "user"


def test_modules_and_data_reach_the_worker_also_after_an_edit(remote):
    address, folder = remote
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    problem = bj.power.multicell(samples=3)
    problem.save(folder / "gains.npz")
    for divisor in (2, 10):
        (folder / "kit" / "numbers.py").write_text(f"TWO = {divisor}")
        results = bj.sweep(folder / "study.toml", scheduler=address)
        assert results["error"].attrs["messages"] == "[]"
        expected = bj.power.evaluate(problem, 0.4 / divisor).value
        assert results["value"].values[0] == pytest.approx(expected)


def test_a_worker_with_other_code_is_refused(remote, monkeypatch):
    monkeypatch.setattr(dispatch, "source_digest", lambda: "other")
    study = {"kind": "power", "methods": ["selfish"], "scenario": {"name": "multicell"}}
    with pytest.raises(bj.InputError, match="same version"):
        bj.sweep(study, scheduler=remote[0])


def test_no_path_of_this_platform_is_sent(tmp_path):
    bj.power.multicell(samples=2).save(tmp_path / "gains.npz")
    sent = dumps(bj.power.load(tmp_path / "gains.npz"))
    words = [argument for _, argument, _ in pickletools.genops(sent)]
    assert (tmp_path / "gains.npz").as_posix() in words
    assert type(tmp_path).__name__ not in words


def test_a_scenario_and_a_metric_reach_the_worker(remote, scheduler):
    address, folder = remote
    (folder / "own").mkdir(parents=True)
    (folder / "own" / "fading.py").write_text("def draw(rng, n):\n    return rng.random((n, n))")
    (folder / "own" / "model.py").write_text(
        "import bitjoule as bj, fading\n"
        "def cells(rng, n):\n    return bj.power.Problem(gains=fading.draw(rng, n))\n"
        "def weakest(problem, result):\n    return result.rates.min()\n"
    )
    (folder / "own" / "study.toml").write_text(
        'kind = "power"\nmethods = ["full-power"]\nsamples = 3\nmetrics = ["model:weakest"]\n'
        '[scenario]\nname = "model:cells"\nn = [2, 3]'
    )
    there, here = (
        bj.sweep(folder / "own" / "study.toml", scheduler=each) for each in (address, scheduler)
    )
    assert there["feasible"].all()
    assert there["value"].equals(here["value"])
    assert (there["weakest"] == here["rates"].min("user")).all()
