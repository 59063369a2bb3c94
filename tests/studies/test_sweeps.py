import csv
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import bitjoule as bj
from bitjoule.studies import cluster
from bitjoule.studies.folder import claimed

METHODS = """
import os, pathlib, time

SHARE = 0.5

HERE = pathlib.Path(__file__).parent

def counted(problem):
    with open(HERE / "calls", "a") as file:
        print(os.getpid(), file=file)
    return problem.p_max * SHARE

def slow(problem):
    time.sleep(0.03)
    return counted(problem)

def scenario(rng):
    import bitjoule as bj
    problem = bj.power.Problem(gains=rng.random((2, 2)))
    slow(problem)
    return problem

def raises(problem):
    if problem.first == 2:
        raise RuntimeError("=no good")
    return problem.p_max

def crashes(problem):
    if problem.first == 1:
        os._exit(1)
    return problem.p_max
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "mine.py").write_text(METHODS)

    def write(methods, samples=6, limits='["-10dBW", "0dBW"]', seed=0):
        (tmp_path / "study.toml").write_text(
            f'kind = "power"\nmethods = {methods}\nsamples = {samples}\nseed = '
            f'{seed}\n[scenario]\nname = "multicell"\np_max = {limits}\n'
        )
        return tmp_path / "study.toml"

    return write


def calls(folder):
    return (folder / "calls").read_text().split() if (folder / "calls").exists() else []


def expected(samples, share=0.5):
    return [
        bj.power.evaluate(bj.power.multicell(samples=samples, p_max=limit), limit * share).value
        for limit in (0.1, 1)
    ]


def test_values_equal_direct_solves_and_all_files_are_written(scheduler, tmp_path):
    methods = ["dual", {"name": "random", "label": "=A$1_{"}]
    scenario = {"name": "rician", "elements": [4, 6], "snr_db": [0, 10], "weights": [1, 2, 1, 3]}
    results = bj.sweep(
        {
            "kind": "ris",
            "methods": methods,
            "samples": 5,
            "seed": 3,
            "chunk": 2,
            "scenario": scenario,
        },
        tmp_path,
        scheduler=scheduler,
    )
    problem = bj.ris.rician(samples=5, elements=6, snr_db=10, weights=[1, 2, 1, 3], seed=3)
    assert np.array_equal(
        results["value"].sel(elements=6, snr_db=10),
        [bj.ris.solve(problem, name, seed=3).value for name in ("dual", "random")],
    )
    assert bj.load_sweep(tmp_path).identical(results)
    assert results["mean"].sel(algorithm="dual").shape == (2, 2)
    assert results["mean"].attrs["long_name"] == "Weighted sum rate"
    with open(tmp_path / "results.csv") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["value"]) for row in rows] == results["value"].values.ravel().tolist()
    assert (rows[-1]["elements"], rows[-1]["algorithm"], rows[-1]["sample"]) == (
        "6",
        "'=A$1_{",
        "4",
    )
    assert len([*tmp_path.glob("value-vs-*.pdf"), *tmp_path.glob("value-vs-*.png")]) == 4


def test_a_rerun_computes_only_what_is_missing(scheduler, study, tmp_path):
    def run(*args, **keywords):
        before = len(calls(tmp_path))
        results = bj.sweep(
            study(*args, **keywords), tmp_path / "out", scheduler=scheduler, figures=False
        )
        return len(calls(tmp_path)) - before, results["value"].values

    mine = ["mine:counted"]
    # Each point that has stored values computes one of them again, as a check.
    assert run(mine, limits='["0dBW"]')[0] == 6
    assert run(mine)[0] == 6 + 1
    assert run([*mine, "selfish"])[0] == 2
    assert run(mine, samples=9)[0] == 6 + 2
    assert run(mine, samples=4)[0] == 2
    for chunk in (tmp_path / "out").rglob("0-1.npz"):
        chunk.write_bytes(chunk.read_bytes()[:50])
    count, values = run(mine, samples=9)
    assert count == 2 + 2
    assert values[:, 0] == pytest.approx(np.array(expected(9)))
    assert run(mine, seed=1)[0] == 12
    (tmp_path / "mine.py").write_text((tmp_path / "mine.py").read_text().replace("0.5", "0.2"))
    assert run(mine)[1][:, 0] == pytest.approx(np.array(expected(6, 0.2)))


def test_a_changed_data_file_is_not_mixed_in(scheduler, tmp_path):
    study = {
        "kind": "power",
        "methods": ["selfish"],
        "scenario": {"file": tmp_path / "gains.npz", "p_max": [0.1, 1]},
    }
    for seed in (0, 1):
        problem = bj.power.multicell(samples=3, seed=seed)
        problem.save(tmp_path / "gains.npz")
        results = bj.sweep(study, tmp_path / "out", scheduler=scheduler, figures=False)
        assert np.array_equal(results["value"][1, 0], bj.power.solve(problem, "selfish").value)


def test_failures_are_recorded_and_the_rest_goes_on(study, tmp_path):
    results = bj.sweep(study(["mine:raises", "mine:crashes"], 16, '["0dBW"]'), tmp_path / "out")
    assert np.argwhere(np.isnan(results["value"].values[0])).tolist() == [[0, 2], [1, 1]]
    text = (tmp_path / "out" / "results.csv").read_text()
    assert "raises,2,,0.0,failed,RuntimeError: =no good" in text
    assert "nan" not in text


def started(study_file, folder, count):
    """The command, once it has made this many calls."""
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "bitjoule",
            "sweep",
            study_file,
            "-o",
            folder / "out",
            "--workers",
            "2",
            "--no-figures",
        ]
    )
    while len(calls(folder)) < count and process.poll() is None:
        time.sleep(0.02)
    return process


def test_killing_a_worker_changes_nothing_and_all_listen_on_loopback(study, tmp_path):
    process = started(study(["mine:slow"], 80), tmp_path, 25)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    listening = {
        each.laddr.ip
        for member in family
        for each in member.net_connections()
        if each.status == "LISTEN"
    }
    psutil.Process(int(calls(tmp_path)[-1])).kill()
    assert process.wait(120) == 0
    assert listening == {"127.0.0.1"}
    assert bj.load_sweep(tmp_path / "out")["value"].values[:, 0] == pytest.approx(
        np.array(expected(80))
    )


def test_killing_the_run_loses_no_finished_chunk(study, tmp_path):
    path = study(["mine:slow"], 80)
    process = started(path, tmp_path, 70)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    deadline = time.monotonic() + 30
    while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    results = bj.sweep(path, tmp_path / "out", workers=1, figures=False)
    assert results["value"].values[:, 0] == pytest.approx(np.array(expected(80)))
    assert len(calls(tmp_path)) < 160 + 60


def test_a_sweep_of_ones_own_scenario_resumes_after_a_kill(scheduler, study, tmp_path):
    path = study(["full-power", "best-link"], 40)
    path.write_text(path.read_text().replace("multicell", "mine:scenario"))
    process = started(path, tmp_path, 40)
    process.kill()
    process.wait()
    resumed = bj.sweep(path, tmp_path / "out", scheduler=scheduler, figures=False)
    assert 0 < resumed.attrs["reused"] < 160
    assert len(calls(tmp_path)) < 80 + 40  # both methods solve one draw
    assert resumed["value"].equals(bj.sweep(path, scheduler=scheduler)["value"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sampels": 3}, "Did you mean 'samples'"),
        ({"methods": ["duel"]}, "Did you mean 'dual'"),
        ({"methods": [{"name": "dual", "start": 1}]}, "Did you mean 'starts'"),
        ({"methods": ["dual", "dual"]}, "twice"),
        ({"scenario": {"name": "rician", "elemnts": [4]}}, "Did you mean 'elements'"),
        ({"scenario": {"nmae": "rician"}}, "Did you mean 'name'"),
        ({"scenario": {"name": "rician", "samples": 4}}, "Move it above"),
        ({"scenario": {"name": "rician", "users": [2, 0]}}, "users"),
        ({"methods": ["ao"], "scenario": {"name": "rician", "phase_bits": [1]}}, "phase_bits"),
        ({"samples": 10**9}, "limit"),
    ],
)
def test_bad_studies_are_refused_before_any_work(tmp_path, change, words):
    with pytest.raises(bj.InputError, match=words):
        bj.sweep(
            {"kind": "ris", "methods": ["dual"], "scenario": {"name": "rician"}} | change,
            tmp_path / "out",
        )
    assert not (tmp_path / "out").exists()


def test_foreign_and_busy_folders_and_absent_schedulers(study, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    path = study(["selfish"])
    with pytest.raises(bj.InputError, match="holds something else"):
        bj.sweep(path, tmp_path)
    with claimed(tmp_path / "out", "sweep"), pytest.raises(bj.InputError, match="Another run"):
        bj.sweep(path, tmp_path / "out")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(bj.InputError, match="Cannot reach"):
            bj.sweep(path, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
