"""Which local worker gets which GPU. The driver and JAX's plugin are stand-ins."""

import dataclasses
import os
import sys
import types

import pytest
from distributed import get_worker

import bitjoule as bj
from bitjoule.ris.api import FAMILY
from bitjoule.studies import gpus


@pytest.fixture
def cards(monkeypatch):
    def install(count, visible=None):
        driver = types.SimpleNamespace(nvmlInit=lambda: None, nvmlDeviceGetCount=lambda: count)
        monkeypatch.setitem(sys.modules, "pynvml", driver)  # Dask keeps the real one
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)

    return install


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "jax_plugins").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("JAX_PLATFORMS", raising=False)


@pytest.mark.parametrize(
    ("count", "visible", "seen"),
    [
        (3, None, ["0", "1", "2", "0"]),
        (4, "3, 1", ["3", "1", "3", "1"]),
        (4, "0,2,-1,1", ["0", "2", "0", "2"]),
        (2, "1,7", ["1"] * 4),
        (2, "GPU-8932f937,MIG-5c89852c", ["GPU-8932f937", "MIG-5c89852c"] * 2),
        (2, "", [None] * 4),
        (0, None, [None] * 4),
    ],
)
def test_workers_take_turns_over_the_gpus_that_the_user_allows(cards, count, visible, seen):
    cards(count, visible)
    given = [gpus.environment(gpus.visible(), worker) for worker in range(4)]
    assert [each.get("CUDA_VISIBLE_DEVICES") for each in given] == seen


def test_no_worker_is_held_back_if_jax_stays_on_the_cpu(plugin, monkeypatch):
    assert gpus.jax_takes_them()
    with monkeypatch.context() as patch:
        patch.setenv("JAX_PLATFORMS", "cpu")
        assert not gpus.jax_takes_them()
    monkeypatch.setitem(sys.modules, "jax_plugins", None)
    assert not gpus.jax_takes_them()


def test_a_method_that_uses_jax_runs_on_one_worker_for_each_gpu(cards, plugin, monkeypatch):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Learner(bj.Method):
        name = "learner"
        honours = frozenset({"wsee"})

        def uses_jax(self, problem):
            return True

        def __call__(self, problem, run):
            return bj.Answer((problem.caps(),))

    def card(problem, result):
        return int(os.environ["CUDA_VISIBLE_DEVICES"])

    def is_owner(problem, result):
        return get_worker().state.total_resources == {"GPU": 1}

    def process(problem, result):
        return os.getpid()

    cards(8, "5,2")
    study = {"kind": "power", "methods": [Learner()], "scenario": {"name": "multicell"}, "chunk": 1}
    results = bj.sweep(study | {"metrics": [card, is_owner, process]}, samples=60, workers=3)
    used = set(zip(*(results[name].values[0] for name in ("card", "process")), strict=True))
    assert results["is_owner"].all()
    assert sorted(card for card, _ in used) in ([2], [5], [2, 5])


def test_our_methods_say_whether_they_use_jax():
    def using(problem):
        return {name for name, kind in FAMILY.methods.items() if kind().uses_jax(problem)}

    always = {"general", "dnn", *(name for name in FAMILY.methods if "gm" in name)}
    problem = bj.ris.rician(samples=1)
    assert using(problem) == always
    own = problem.replace(objective=lambda design: design.rates[0])
    assert using(own) == always | {"random-phases", "no-ris", "rounded", "trusting"}
