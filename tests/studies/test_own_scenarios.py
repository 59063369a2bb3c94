"""Studies of the user's own scenarios, objectives and metrics."""

import csv
import json

import numpy as np
import pytest
from scipy import stats

import bitjoule as bj
from bitjoule.cli.studies import sweep as command
from bitjoule.studies import origins
from bitjoule.studies.plan import Plan
from bitjoule.studies.study import read_study


def network(rng, links=3, cross=0.1):
    gains = rng.exponential(size=(links, links))
    return bj.power.Problem(gains=gains * np.where(np.eye(links), 1, cross), objective="sum-rate")


def first_gain(problem, result):
    return problem.gains[0, 0]


def sinr(problem, result):
    return 2**result.rates - 1


def study(methods=("full-power",), samples=6, keys=(), **scenario):
    return {
        "kind": "power",
        "methods": methods,
        "samples": samples,
        "scenario": scenario,
        **dict(keys),
    }


def test_parameters_and_fields_are_axes_and_a_sample_keeps_its_rng(scheduler, tmp_path):
    keys = {"metrics": [first_gain, sinr], "chunk": 4, "reference": "full-power"}
    given = study(["best-link", "full-power"], keys=keys, name=network, links=[1, 3], p_max=[1, 2])
    results = bj.sweep(given, tmp_path, scheduler=scheduler, figures=False)
    gains = results["first_gain"].values.reshape(-1, 6)
    assert (gains == gains[0]).all()
    assert len(set(gains[0])) == 6
    alone = results.sel(links=1, p_max=2, algorithm="full-power")
    assert alone["value"].values == pytest.approx(np.log2(1 + 2 * gains[0]))
    assert alone["sinr"].values[:, 0] == pytest.approx(2 * gains[0])
    assert np.isnan(alone["rates"].values[:, 1:]).all()
    three = results.sel(links=3, p_max=2)
    assert three["rates"].sum("user").values == pytest.approx(three["sum_rate"].values)
    assert (three["spent"].values == [[2], [6]]).all()
    paired = stats.ttest_rel(*three["value"].values).confidence_interval()
    centre, width = three["difference"].values[0], three["difference_half_width"].values[0]
    assert (centre - width, centre + width) == pytest.approx(tuple(paired))
    assert bj.load_sweep(tmp_path).identical(results)
    with open(tmp_path / "results.csv") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["rates_2"], float(rows[-1]["sinr_2"])) == ("", three["sinr"].values[-1, -1, 2])
    again = bj.sweep(given | {"chunk": 1}, scheduler=scheduler)
    assert np.array_equal(again["value"], results["value"])


def test_stacked_samples_are_solved_as_they_would_be_alone(scheduler):
    def varied(rng):
        users = int(rng.integers(1, 3))
        problem = bj.ris.rician(samples=None, elements=4, users=users, seed=rng.integers(99))
        return problem.replace(power=rng.uniform(1, 9))

    given = study(["random"], 12, {"kind": "ris"}, name=varied)
    alone, stacked = (bj.sweep(given | {"chunk": size}, scheduler=scheduler) for size in (1, 12))
    assert stacked["feasible"].all()
    assert stacked["value"].values == pytest.approx(alone["value"].values, rel=1e-12)
    assert set(stacked["rates"].count("user").values.ravel()) == {1, 2}


def test_a_failing_scenario_names_its_point_and_the_rest_is_kept(scheduler, tmp_path):
    def moody(rng, mood):
        if mood == "cross":
            raise ValueError("not today")
        return network(rng) if mood == "fine" else {}

    given = study(name=moody, mood=["cross", "fine", "lazy"])
    results = bj.sweep(given, tmp_path, scheduler=scheduler)
    assert np.isfinite(results["mean"].values[:, 0]).tolist() == [False, True, False]
    cross, lazy = json.loads(results["error"].attrs["messages"])
    assert cross == "The scenario moody failed at mood = cross. ValueError: not today"
    assert "mood = lazy" in lazy
    assert "It returned dict" in lazy
    assert results["value"].attrs["units"] == "bit/s/Hz"


def test_a_study_in_which_nothing_can_be_drawn_still_writes_its_files(scheduler, tmp_path):
    given = study(keys={"metrics": [sinr]}, name=lambda rng: None, p_max=[1, 2])
    bj.sweep(given, tmp_path, scheduler=scheduler)
    assert (bj.load_sweep(tmp_path)["status"] == -1).all()


MINE = """
import jax.numpy as jnp
def loss(design):
    return -SCALE * jnp.sum(design.power) - design.extras["offset"]
def modest(design):
    return 1.5 - design.power
SCALE = 1
"""
OWN_GOALS = """
kind = "power"
methods = ["other:half"]
samples = 4
[scenario]
{}
p_max = [1, 4]
objective = ["mine:loss", "sum-rate"]
constraints = ["mine:modest"]
extras = {{ offset = [0, 1, 2, 3] }}
"""


@pytest.mark.parametrize("origin", ['name = "multicell"', 'file = "gains.npz"'])
def test_own_objectives_are_labelled_by_point_and_an_edit_outdates_them(
    scheduler, tmp_path, origin
):
    bj.power.multicell(samples=4).save(tmp_path / "gains.npz")
    (tmp_path / "study.toml").write_text(OWN_GOALS.format(origin))
    (tmp_path / "other.py").write_text("def half(problem):\n    return problem.p_max / 2")
    for scale, reused in ((1, 0), (1, 16), (3, 0)):
        (tmp_path / "mine.py").write_text(MINE.replace("SCALE = 1", f"SCALE = {scale}"))
        results = bj.sweep(
            tmp_path / "study.toml", tmp_path / "out", scheduler=scheduler, figures=False
        )
        own = results.sel(objective="mine:loss", algorithm="half")
        assert own["value"].values[0] == pytest.approx(-2 * scale - np.arange(4))
        assert own["feasible_share"].values.tolist() == [1, 0]
        assert results.attrs["reused"] == reused
    labels = [axes.get_ylabel() for axes in bj.plots.sweep(results).axes]
    assert labels == ["loss", "Sum rate (Mbit/s)"]
    with pytest.raises(bj.InputError, match="cannot share a plot"):
        bj.plots.sweep(results, "p_max", hue="objective")


def test_least_power_is_shown_in_dbm_with_the_feasible_share(scheduler, tmp_path, capsys):
    gains = np.array([1, 0.5, 0.25, 1e-3])[:, None, None]
    bj.power.Problem(gains=gains, p_max=50).save(tmp_path / "gains.npz")
    (tmp_path / "study.toml").write_text(
        'kind = "power"\nmethods = ["default", "full-power"]\n[scenario]\nfile = "gains.npz"\n'
        'objective = "least-power"\nmin_sinr = ["0dB", "10dB"]\n'
    )
    command(tmp_path / "study.toml", tmp_path / "out", scheduler, None, False)
    lines = capsys.readouterr().out.splitlines()
    least = 10 * np.log10(7 / 3) + 30
    assert "mean (dBm)" in lines[0]
    assert float(lines[2].split()[2]) == pytest.approx(least, abs=1e-3)
    assert "75%" in lines[2]
    results = bj.load_sweep(tmp_path / "out")
    assert results["mean"].values[:, 0] == pytest.approx([7 / 3, 70 / 3], rel=1e-5)
    with open(tmp_path / "out" / "value-vs-min_sinr.csv") as file:
        first, _ = csv.DictReader(file)
    assert (float(first["min_sinr_dB"]), first["unit"]) == (0, "dBm")
    assert float(first["default"]) == pytest.approx(least, abs=1e-3)
    assert r"(75\% feasible)" in (tmp_path / "out" / "means.tex").read_text()
    assert bj.plots.sweep(results, of="feasible").axes[0].lines[0].get_ydata().tolist() == [75, 75]


def test_a_list_of_files_is_an_axis(scheduler, tmp_path):
    problems = [bj.power.multicell(samples=3, users=2), bj.power.multicell(samples=5, users=3)]
    paths = [tmp_path / "a.npz", tmp_path / "b.mat"]
    for problem, path in zip(problems, paths, strict=True):
        problem.save(path)
    with pytest.raises(bj.InputError, match="Give samples = 3"):
        bj.sweep(study(samples=None, file=paths))
    results = bj.sweep(study(samples=3, file=paths), scheduler=scheduler)
    expected = [bj.power.solve(each[:3], "full-power").value for each in problems]
    assert np.array_equal(results["value"].values[:, 0], expected)


def test_each_surface_takes_its_own_keywords_and_some_lists_are_one_value():
    kinds = {"surface": ["passive", "star", "beyond-diagonal"], "sides": [0, 1, 0, 1], "group": 4}
    lists = {"antenna_power": [1, 2, 3, 4], "weights": [1, 2, 1, 2]}
    given = study(["default"], 2, {"kind": "ris"}, name="rician", **kinds, **lists)
    plan = Plan(read_study(given))
    assert list(plan.study.axes) == ["surface"]
    taken = [point.parameters.keys() & {"sides", "group"} for point in plan.study.points]
    assert taken == [set(), {"sides"}, {"group"}]
    given["scenario"]["surface"] = "star"
    with pytest.raises(bj.InputError, match="group belongs to"):
        bj.sweep(given)


@pytest.mark.parametrize("origin", [origins.BuiltIn, origins.Files])
def test_planning_a_large_study_tries_few_points(origin, tmp_path, monkeypatch):
    bj.power.multicell(samples=2).save(tmp_path / "gains.npz")
    where = {"file": tmp_path / "gains.npz"} if origin is origins.Files else {"name": "multicell"}
    tried, first_sample = [], origin.first_sample
    monkeypatch.setattr(
        origin, "first_sample", lambda *each: tried.append(1) or first_sample(*each)
    )
    plan = Plan(read_study(study(samples=2, **where, p_max=range(1, 101), mu=range(1, 101))))
    assert len({cells[0].key for cells in plan.rows}) == 10_000
    assert len(tried) < 300
    with pytest.raises(bj.InputError, match="mu"):
        Plan(
            read_study(study(samples=2, **where, p_max=range(1, 101), mu=[*range(1, 99), -1, 0.5]))
        )


def unseeded(rng):
    return network(np.random.default_rng())


@pytest.mark.parametrize(
    ("keys", "scenario", "words"),
    [
        ({}, {"name": unseeded}, "from its rng"),
        ({}, {"name": network, "linsk": [1]}, "Did you mean 'links'"),
        ({}, {"name": lambda rng, distance: None}, "distance"),
        ({}, {"name": lambda rng, value: None, "value": [1, 2]}, "already use the name"),
        ({}, {"name": "multicell", "constraints": ["lit"]}, "module:function"),
        ({"metrics": {"mean": sinr}}, {"name": network}, "already use the name"),
        ({"reference": "full"}, {"name": network}, "Did you mean 'full-power'"),
        ({"style": "iee"}, {"name": network}, "Did you mean 'ieee'"),
        ({"figures": [{"x": "link"}]}, {"name": network, "links": [1, 2]}, "Did you mean 'links'"),
        ({"figures": [{"file": "../a.pdf"}]}, {"name": network}, "plain name"),
        ({"figures": [{"select": {"links": 3}}]}, {"name": network, "links": [1, 2]}, "links"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, keys, scenario, words):
    with pytest.raises(bj.InputError, match=words):
        bj.sweep(study(keys=keys, **scenario), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_sets_its_figures_and_those_of_an_earlier_one_go(scheduler, tmp_path):
    def files(figures):
        given = study(keys={"figures": figures}, name=network, links=[1, 2], p_max=[1, 2])
        bj.sweep(given, tmp_path, scheduler=scheduler)
        names = {path.name for path in tmp_path.glob("*.*")}
        return {
            name for name in names if not name.startswith((".", "results", "means", "bitjoule"))
        }

    assert files([{"file": "a.eps", "x": "p_max", "hue": "links"}]) == {"a.eps", "a.csv"}
    assert files({"plot": "cdf", "file": "b.svg", "select": {"links": 2}}) == {"b.svg", "b.csv"}


def test_the_default_method_solves_an_own_objective_and_its_values_are_reused(scheduler, tmp_path):
    def near(design):
        return -((design.power - design.extras["target"]) ** 2).sum() - 1

    extras = [{"target": 0.25}, {"target": 0.5}]
    given = study(["default"], 2, name=network, links=2, objective=near, extras=extras)
    for reused in (0, 4):
        results = bj.sweep(given, tmp_path, scheduler=scheduler, figures=False)
        assert results["spent"].sel(extras=0.25).values == pytest.approx(0.5, rel=1e-3)
        assert results["mean"].values == pytest.approx(-1)
        assert results.attrs["reused"] == reused
    assert not any(".xla" in str(np.load(path)["notes"]) for path in tmp_path.rglob("*.npz"))


def test_tables_of_states_are_read_beside_the_study(tmp_path):
    for name, amplitude in (("a.csv", 1), ("b.csv", 0.5)):
        (tmp_path / name).write_text(f"amplitude,phase_deg\n{amplitude},0\n1,180\n")
    (tmp_path / "study.toml").write_text(
        'kind = "ris"\nmethods = ["default"]\n[scenario]\nname = "geometric"\n'
        'states = ["a.csv", "b.csv"]\nexponents = [2, 2, 3]\nris_position = [40, 10, 5]'
    )
    plan = Plan(read_study(tmp_path / "study.toml"))
    assert plan.study.axes == {"states": ["a.csv", "b.csv"]}
    assert plan.study.points[1].parameters["states"] == pytest.approx([0.5, -1])
