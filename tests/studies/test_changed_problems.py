"""Sweeps in which a method has a problem of its own, or takes samples from the others."""

import csv
import warnings

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.cli.studies import sweep as command

GAINS = np.array([15.0, 7, 3, 1])  # at 1 W, the rates are 4, 3, 2 and 1
STUDY = """
kind = "power"
[methods]
ours = "full-power"
theirs = {{ name = "full-power", {} }}
[scenario]
file = "gains.npz"
objective = "sum-rate"
min_rate = [0.1, 0.9]
"""


@pytest.fixture
def study(tmp_path):
    np.savez(tmp_path / "gains.npz", gains=GAINS[:, None, None])

    def write(changes):
        (tmp_path / "study.toml").write_text(STUDY.format(changes))
        return tmp_path / "study.toml"

    return write


def column(path, name):
    with open(path) as file:
        return [row[name] for row in csv.DictReader(file)]


def test_a_method_is_judged_on_its_own_problem_and_filed_under_it(study, scheduler, tmp_path):
    out = tmp_path / "out"
    for noise, reused in ((3, 0), (3, 16), (4, 8)):
        with warnings.catch_warnings(action="error", category=UserWarning):
            path = study(f'noise = {noise}, min_rate = "none"')
            results = bj.sweep(path, out, scheduler=scheduler, figures=False)
        means = [2.5, np.log2(1 + GAINS / noise).mean()]
        assert results["mean"].values == pytest.approx(np.array([means, means]))
        assert results.attrs["reused"] == reused
    assert column(out / "means.csv", "changes") == ["", "noise=4, min_rate=none"] * 2
    bj.plots.table(bj.load_sweep(out), tmp_path / "again.tex")
    assert "theirs is solved and scored with noise=4" in (tmp_path / "again.tex").read_text()


def test_a_methods_own_constraint_travels_and_an_edit_to_it_counts(study, scheduler, tmp_path):
    for low, share in ((0.5, 1), (3.5, 0.25)):
        (tmp_path / "mine.py").write_text(f"def high(design):\n    return design.rates - {low}")
        path = study('constraints = "mine:high"')
        results = bj.sweep(path, tmp_path / "out", scheduler=scheduler, figures=False)
        assert results["feasible_share"].values.tolist() == [[1, share]] * 2
    assert results.attrs["reused"] == 8


def test_in_python_metrics_see_the_changed_problem(scheduler):
    def bits(problem, result):
        return problem.phase_bits or 0

    methods = ["random", bj.changed("random", phase_bits=1)]
    scenario = {"name": "geometric", "elements": 4}
    study = {"kind": "ris", "methods": methods, "metrics": [bits], "scenario": scenario}
    results = bj.sweep(study, samples=3, scheduler=scheduler).sel(algorithm="random(phase_bits=1)")
    direct = bj.ris.solve(bj.ris.geometric(samples=3, elements=4, phase_bits=1), "random")
    assert np.array_equal(results["value"], direct.value)
    assert results["bits"].values.tolist() == [1, 1, 1]


def test_bad_changes_are_refused_before_any_work(study, tmp_path):
    for changes, words in (('objective = "gee"', "measures"), ("p_max = [[1], [2]]", "samples")):
        with pytest.raises(bj.InputError, match=words):
            bj.sweep(study(changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_lifted_mean_is_noticed_everywhere(study, scheduler, tmp_path, capsys):
    path, out = study("noise = 3"), tmp_path / "out"
    with pytest.warns(UserWarning, match="1 of 8 samples.*theirs missed 1"):
        results = bj.sweep(path, out, scheduler=scheduler, figures=False)
    ours = bj.load_sweep(out).sel(algorithm="ours")
    assert ours["mean"].values == pytest.approx([2.5, 3])
    assert ours["own_mean"].values == pytest.approx([2.5, 2.5])
    assert column(out / "means.csv", "own_mean")[::2] == ["2.5", "2.5"]
    assert column(out / "value-vs-min_rate.csv", "ours_own") == ["2.5", "2.5"]
    assert r"(own mean $2.5 \pm 2.1$)" in (out / "means.tex").read_text()
    figure = bj.plots.sweep(results, bands=False)
    stems, stars = figure.axes[0].collections
    assert stars.get_offsets().compressed().tolist() == [0.9, 2.5]
    assert stems.get_segments()[1].tolist() == [[0.9, 2.5], [0.9, 3]]
    assert "all that the method solved" in figure.legends[0].get_texts()[2].get_text()
    with warnings.catch_warnings(action="error", category=UserWarning):
        command(path, out, scheduler, None, False)
    text = capsys.readouterr().out
    assert all(each in text for each in ("own mean", "theirs missed 1.", "scored with noise=3"))
