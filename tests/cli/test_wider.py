"""The parts' keywords, floors and users' own functions through the command."""

import re
import subprocess
import sys

import numpy as np
import pytest

import bitjoule as bj

OWN = """
def first(design):
    return design.rates[0]
def under(design):
    return design.extras["level"] - design.spent
"""


@pytest.mark.parametrize("kind", ["ris", "power"])
@pytest.mark.parametrize("command", ["solve", "compare", "evaluate", "generate"])
def test_every_keyword_has_an_option(run, monkeypatch, kind, command):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 200)
    offered = set(re.findall(r"--([\w-]+)", run(f"{kind} {command} --help")))
    fields = getattr(bj, kind).Problem.FIELDS
    wanted = {name for name in fields if command != "generate" or len(fields[name].axes) < 2}
    assert {name.replace("_", "-") for name in wanted - {"channel_index"}} | {"extras"} <= offered


def test_help_loads_nothing_heavy():
    code = """
import sys
from bitjoule.cli.main import app
app(["--help"], standalone_mode=False)
assert "numpy" not in sys.modules
for line in ["ris solve", "ris generate", "power train", "power generate"]:
    app([*line.split(), "--help"], standalone_mode=False)
assert not sys.modules.keys() & {"numba", "jax", "dask", "matplotlib"}
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_infeasible_samples_enter_no_mean(run):
    # At 1 W each, the rates are 1, 2 and 3.
    np.savez("a.npz", gains=np.array([1, 3, 7]).reshape(3, 1, 1), p_max=[[1], [1], [1]])
    line = "power solve a.npz -m full-power --objective sum-rate --min-rate"
    record = run(f"{line} 1.5 -o out.csv --json")
    assert record["mean"] == pytest.approx(2.5)
    assert (record["feasible"], record["status"]["infeasible"]) == ([False, True, True], 1)
    assert record["feasible_share"] == pytest.approx(2 / 3)
    assert "2 of 3 (66.6%) feasible" in run(f"{line} 1.5")
    scored = run("power evaluate a.npz out.csv --objective sum-rate --min-rate 1.5 --json")
    assert scored["mean"] == pytest.approx(2.5)
    assert run(f"{line} 9 --json")["mean"] is None
    assert "none is feasible" in run(f"{line} 9")


def test_least_power_is_averaged_in_watts_and_shown_in_dbm(run):
    np.savez("a.npz", gains=np.ones((3, 1, 1)) * 1e3, objective="least-power", min_rate=1)
    np.savez("answer.npz", power=[[0.05], [0.15], [1e-6]])
    record = run("power evaluate a.npz answer.npz --json")
    assert (record["mean"], record["mean_dbm"]) == pytest.approx((0.1, 20))
    assert record["spent"] == record["value"]
    assert re.search(
        r"mean 20 \+/- \S+ dBm.*lower is better", run("power evaluate a.npz answer.npz")
    )


def test_options_go_to_the_best_method_for_the_problem(run, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    own = "--objective own:first --constraints own:under"
    drawn = "--scenario rayleigh --samples 2 --users 1 --no-labels"
    run(f"power generate -o a.mat {drawn} {own} --extras level=27dBm")
    assert "never runs code" in run("power solve a.mat", 2)
    record = run(f"power solve a.mat {own} --option starts=1 --json")
    assert (record["method"], record["settings"]["options"]["starts"]) == ("general", 1)
    assert record["spent"] == pytest.approx([10**-0.3] * 2, rel=1e-4)
    assert "extras" in record["from_file"]
    plain = run("power solve a.mat --objective sum-rate --constraints none -m full-power --json")
    assert plain["spent"] == [1, 1]


def test_extras_come_from_values_and_variables(run, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    np.savez("a.npz", gains=np.ones((2, 1, 1)), level=[2, 0.5], other=[[0.5, 2]], power=1)
    for extras, broken in [("level", "1)"), ('level="other[0,s]"', "0)"), ("level=1mW", "0 and 1")]:
        record = run(f"power evaluate a.npz a.npz --constraints own:under --extras {extras} --json")
        assert f"negative (sample {broken}" in record["violations"][0]


def test_a_star_surface_with_new_axes_from_start_to_finish(run):
    rng = np.random.default_rng(0)
    arrays = {"G": rng.normal(size=(5, 3, 6)), "H": rng.normal(size=(4, 5, 2, 6, 7))}
    np.savez("a.npz", **arrays)
    offered = {
        each["name"]: each["descriptions"]["ris"]
        for each in run("inspect a.npz --json")["variables"]
    }
    assert "G[n,m,f]" in offered["G"]["bs_ris"]
    assert "H[r,n,k,f,s]" in offered["H"]["ris_user"]
    options = (
        "--bs-ris G[n,m,f] --ris-user H[r,n,k,f,s] --antenna-power 1,2,3 --noise 1 "
        "--surface star --sides 0,1"
    )
    assert "7 samples, 6 carriers, 4 user antennas" in run(
        f"ris solve a.npz {options} -m random -o r.csv"
    )
    result = bj.ris.load_result("r.csv")
    assert result.precoder.shape == (7, 6, 3, 2, 3)
    np.savez("theirs.npz", W=result.precoder, Phi=result.coefficients.T)
    for answer in ("r.csv", "theirs.npz --precoder W[s,f,m,k,d] --coefficients Phi[n,h,s]"):
        record = run(f"ris evaluate a.npz {answer} {options} --json")
        assert record["value"] == pytest.approx(result.value)
        assert record["feasible"]
    assert "another problem" in run("ris solve ris.mat --start r.csv", 2)


def test_generate_takes_any_scenario_and_its_options(run):
    drawn = "--scenario d2d --samples 2 --option side=300 --p-total 1"
    run(f"power generate -o a.h5 {drawn} --no-labels")
    assert bj.power.load("a.h5").digest() == bj.power.d2d(samples=2, side=300, p_total=1).digest()
