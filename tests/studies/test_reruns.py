"""A rerun gives what a fresh run would."""

import dataclasses
import json
import subprocess
import sys

import h5py
import numpy as np
import pytest

import bitjoule as bj
from bitjoule.cli.studies import sweep as command

PROBLEM = bj.power.multicell(samples=8)
STUDY = 'kind = "power"\nmethods = ["mine:method", "selfish"]\nsamples = 8\n'
STUDY += '[scenario]\nname = "multicell"\n'


def value(power):
    return bj.power.evaluate(PROBLEM, power).value


@pytest.fixture
def run(scheduler, tmp_path, monkeypatch):
    """Runs the study, after writing any code for its method."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "study.toml").write_text(STUDY)

    def run(code=None):
        if code:
            head = "import pathlib, sys, numpy as np\nTOP = pathlib.Path(__file__).parents[1]\n"
            (tmp_path / "study" / "mine.py").write_text(head + code)
        results = bj.sweep(
            tmp_path / "study" / "study.toml", tmp_path / "out", scheduler=scheduler, figures=False
        )
        return results["value"].values[0], results.attrs["reused"], results.attrs["outdated"]

    return run


def test_a_failure_is_tried_again_and_the_command_says_so(run, scheduler, tmp_path, capsys):
    values, *_ = run(
        "def method(problem):\n"
        "    return float((TOP / 'share').read_text()) if problem.first > 4 else 0.5\n"
    )
    assert np.isnan(values).tolist() == [False] * 5 + [True] * 3
    arguments = tmp_path / "study" / "study.toml", tmp_path / "out", scheduler, None, False
    with pytest.raises(SystemExit, match="1"):
        command(*arguments)
    text = capsys.readouterr().out
    assert "5/8, 3 failed" in text
    assert "leave out 3 of 8 samples" in text
    assert "method failed on 3 of its samples: FileNotFoundError" in text
    assert "Reused 13 of 16 values" in text
    assert f"{bj.power.solve(PROBLEM, 'selfish').value[:5].mean():.6g}" in text
    (tmp_path / "share").write_text("0.5")
    command(*arguments, True)
    record = json.loads(capsys.readouterr().out)
    assert record["points"][0]["mean"]["method"] == pytest.approx(value(0.5).mean())
    assert (record["reused"], record["failed"], record["rows"][0]["converged"]) == (13, 0, 8)
    assert run()[1] == 16


@pytest.mark.parametrize(
    "code",
    [
        "sys.path.append(str(TOP))\nimport far\ndef method(_):\n    return far.SHARE",
        "sys.path.append(str(TOP))\nfrom far import SHARE\ndef method(_):\n    return SHARE",
        "sys.path.append(str(TOP))\ndef method(_):\n    import far\n    return far.SHARE",
        "def method(_):\n    sys.path.append(str(TOP))\n    import far\n"
        "    sys.path.pop()\n    return far.SHARE",
        "SHARE = float((TOP / 'far.py').read_text()[7:])\ndef method(_):\n    return SHARE",
    ],
)
def test_an_edit_outside_the_studys_folder_counts(run, tmp_path, code):
    (tmp_path / "far.py").write_text("SHARE = 0.5")
    assert run(code)[0] == pytest.approx(value(0.5))
    assert run()[1] == 16
    (tmp_path / "far.py").write_text("SHARE = 0.25")
    values, reused, _ = run()
    assert (values, reused) == (pytest.approx(value(0.25)), 8)


def test_a_class_that_only_moves_within_its_file_keeps_its_values(run):
    code = "class Half:\n    share = 0.5\ndef method(_):\n    return Half.share"
    run(code)
    assert run("# A note.\n\n" + code) == (pytest.approx(value(0.5)), 16, 0)


def test_an_edit_to_one_row_of_a_file_counts_and_mislaying_it_loses_nothing(run, tmp_path):
    powers, path = np.full((8, 4), 0.5), tmp_path / "powers.npy"
    np.save(path, powers)
    run("def method(problem):\n    return np.load(TOP / 'powers.npy')[problem.first]")
    path.rename(tmp_path / "elsewhere")
    assert np.isnan(run()[0]).all()
    (tmp_path / "elsewhere").rename(path)
    assert run()[1:] == (16, 0)
    powers[5] = 0.1
    np.save(path, powers)
    assert run() == (pytest.approx(value(powers)), 8, 8)
    assert run() == (pytest.approx(value(powers)), 16, 0)


def test_a_file_that_a_library_opens_is_caught_by_a_recomputed_sample(run, tmp_path):
    code = "import h5py\ndef method(_):\n    with h5py.File(TOP / 'share.h5') as file:\n"
    code += "        return file['share'][()]"
    for share, outdated in ((0.5, 0), (0.25, 8)):
        with h5py.File(tmp_path / "share.h5", "w") as file:
            file["share"] = share
        assert run(code) == (pytest.approx(value(share)), outdated, outdated)


def test_a_method_with_unseeded_draws_resumes(run):
    first, *_ = run("def method(_):\n    return np.random.default_rng().random(4)")
    assert run() == (pytest.approx(first), 16, 0)


def test_a_class_has_one_key_in_every_process_wherever_it_stands():
    code = """
import dataclasses, enum, bitjoule as bj
from bitjoule.studies.shipping import pack
NAMES = {{"a", "b", "c", "d"}}
class Level(enum.Enum):
    LOW = 1
@dataclasses.dataclass(frozen=True, kw_only=True)
class Mine(bj.Method):
    name, honours = "mine", frozenset({{"wsee", "gee", "wmee"}})
    share: float = bj.option(0.5)
    def __call__(self, problem, run):
        class Inner:
            factor = {}
            def __init__(self):
                self.one = self.two = self.three = Level.LOW
        return bj.Answer((problem.caps() / len(NAMES) * Inner.factor,))
print(pack(Mine(), "")[1])
"""
    keys = [
        subprocess.check_output([sys.executable, "-c", script], stdin=subprocess.DEVNULL)
        for script in (code.format(12), "\n" * 300 + code.format(12), code.format(2))
    ]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(("batch", "sizes"), [(1024, [50]), (3, [2] + [3] * 16)])
def test_chunks_follow_the_methods_batch_on_the_worker(scheduler, tmp_path, batch, sizes):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Slow(bj.Method):
        name = "slow"
        honours = frozenset({"wsee"})

        def seconds(self, problem):
            return 0.15

        def chunk(self, problem):
            return batch if sys.argv[0].endswith("worker.py") else 4

        def __call__(self, problem, run):
            return bj.Answer((problem.caps(),))

    study = {"kind": "power", "methods": [Slow()], "scenario": {"name": "multicell"}}
    bj.sweep(study, tmp_path, scheduler=scheduler, figures=False)
    stored = [range(*map(int, path.stem.split("-"))) for path in tmp_path.rglob("*.npz")]
    assert sorted(map(len, stored)) == sizes
