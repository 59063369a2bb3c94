"""Methods that solve a changed problem, and means that other methods move."""

import csv
import dataclasses

import numpy as np
import pytest

import bitjoule as bj

GAINS = np.array([15.0, 7, 3, 1])
# One link at 1 W has the rates 4, 3, 2 and 1, and at a third of that misses this floor once.
LONE = bj.power.Problem(gains=GAINS[:, None, None], min_rate=0.9, objective="sum-rate")
THIRD = np.log2(1 + GAINS / 3)


def third(problem):
    return problem.p_max / 3


def test_a_baseline_without_the_floor_moves_no_other_mean(tmp_path):
    compared = bj.power.compare(
        LONE, {"ours": "full-power", "theirs": bj.changed(third, min_rate=None)}
    )
    ours, theirs = compared.rows
    assert (ours.mean, theirs.mean) == pytest.approx((2.5, THIRD.mean()))
    assert (theirs.feasible, theirs.left_out, theirs.changes) == (1, 0, "min_rate=none")
    assert "own mean" not in str(compared)
    compared.save(tmp_path / "table.tex")
    for text in (str(compared), (tmp_path / "table.tex").read_text().replace("\\", "")):
        assert "theirs is solved and scored with min_rate=none." in text


def test_a_mean_that_another_method_lifts_is_shown_beside_its_own(tmp_path):
    compared = bj.power.compare(LONE, {"ours": "full-power", "theirs": third})
    ours, theirs = compared.rows
    assert (ours.mean, ours.own_mean) == pytest.approx((3, 2.5))
    assert theirs.own_mean == theirs.mean == pytest.approx(THIRD[:3].mean())
    header, _, first, *_ = str(compared).splitlines()
    assert first[: header.index("own mean") + 8].endswith(" 2.5")
    assert all(each in str(compared) for each in ("theirs missed 1.", "by design"))
    compared.save(tmp_path / "table.tex")
    assert r"& $2.5 \pm 2.1$" in (tmp_path / "table.tex").read_text()
    figure = compared.plot()
    assert figure.axes[0].collections[-1].get_offsets().compressed().tolist() == [2.5, 0]
    assert "all that the method solved" in figure.legends[0].get_texts()[0].get_text()
    assert not compared.plot(notes=False).legends


def test_a_method_that_is_seldom_feasible_is_not_flattered_and_takes_no_samples():
    compared = bj.power.compare(
        LONE.replace(min_rate=3.5), ["full-power", "full-power(min_rate=0)"]
    )
    assert [(row.mean, row.own_mean) for row in compared.rows] == [(None, None), (2.5, 2.5)]
    assert "under half as often" in str(compared)


def test_a_methods_own_misses_move_nothing():
    compared = bj.power.compare(LONE, [third, third])
    assert all(each not in str(compared) for each in ("own mean", "by design"))


@pytest.mark.parametrize(
    ("method", "label", "values"),
    [
        ("full-power(p_max=3W)", "full-power(p_max=3W)", np.log2(1 + 3 * GAINS)),
        ("default(p-max=3, min_sinr=0dB)", "global(p_max=3, min_sinr=0dB)", np.log2(1 + 3 * GAINS)),
        (
            "local(passes=2, noise=3, min_rate=none)",
            "local(passes=2, noise=3, min_rate=none)",
            THIRD,
        ),
        ("mine:third(min_sinr=none)", "third(min_sinr=none)", THIRD),
        (bj.changed(bj.changed(third, p_max=1), p_max=3), "third(p_max=3)", [4, 3, 2, 1]),
    ],
)
def test_every_way_to_name_a_method_takes_changes(method, label, values, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def third(problem):\n    return problem.p_max / 3")
    result = bj.power.compare(LONE, method).results[label]
    assert result.value == pytest.approx(values)
    assert result.feasible.all()


def test_a_constraint_can_be_dropped_added_or_eased(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "def high(design):\n    return design.rates - design.extras['low'] * design.extras['by']"
    (tmp_path / "mine.py").write_text(code)
    free = LONE.replace(min_rate=None, extras={"low": 1.5, "by": 1})
    added = bj.power.compare(free, ["full-power", "full-power(constraints=mine:high)"])
    assert [row.feasible for row in added.rows] == [1, 0.75]
    assert "75%" in str(added)
    bound = list(added.results.values())[1].origin.problem
    methods = ["full-power(constraints=none)", bj.changed("full-power", extras={"low": 0.5})]
    assert [row.mean for row in bj.power.compare(bound, methods).rows] == pytest.approx([2.5, 2.5])


def test_the_samples_stay_where_only_the_dropped_floor_had_them():
    problem = bj.power.Problem(gains=[[3]], min_rate=[[1], [5]], objective="sum-rate")
    (result,) = bj.power.compare(problem, "full-power(min_rate=none)").results.values()
    assert result.value.tolist() == pytest.approx([2, 2])


def test_a_methods_own_option_comes_before_the_problems_keyword():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Fixed(bj.Method):
        name = "fixed"
        noise: float = bj.option(0)

    method, changes = bj.power.api.FAMILY.contender(Fixed, {"noise": 2, "p_max": 3})
    assert (method.noise, changes.values) == (2, {"p_max": 3})


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("default(objective=max-min)", "what the value measures"),
        ("default(bandwidth=1MHz, min_rate=none)", "what the value measures"),
        (bj.changed("default", gains=np.ones((2, 1, 1))), "samples or the users"),
        (bj.changed("default", gains=np.eye(2)), "samples or the users"),
        ("default(p_max=-1)", "For the method with p_max=-1: .*negative"),
        ("local(min_rat=none)", "Did you mean 'min_rate'"),
        ("local(pases=2)", "Did you mean 'passes'"),
        ("default(passes=2)", "takes no option"),
        ("default(users=2)", "axis of a sweep"),
    ],
)
def test_changes_that_make_no_comparison_are_refused(method, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.compare(LONE, [third, method])


@pytest.mark.parametrize("method", ["local(p_max=2)", bj.changed(third, p_max=2)])
def test_solve_says_where_a_change_belongs(method):
    with pytest.raises(bj.InputError, match="give it to the problem itself"):
        bj.power.solve(LONE, method)


def test_other_surfaces_get_the_channels_that_the_scenario_would_draw():
    around = {"samples": 6, "elements": 4, "user_centre": (50, 10, 1.5), "user_antennas": 2}
    star = bj.ris.geometric(surface="star", **around)
    with pytest.raises(bj.InputError, match='behind="reached"'):
        bj.ris.compare(star, "random(surface=passive)")
    for behind in ("reached", "blocked"):
        method = f"random(surface=passive, phase_bits=1, behind={behind})"
        drawn = bj.ris.geometric(phase_bits=1, behind=behind, **around)
        for part in (slice(None), 2):
            found = bj.ris.compare(star[part], method).results[method]
            assert np.array_equal(found.value, bj.ris.solve(drawn[part], "random").value)
    with pytest.raises(bj.InputError, match="to the scenario"):
        bj.ris.compare(drawn, "random(behind=blocked)")


def test_a_table_of_states_is_read_and_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "states.csv").write_text("amplitude,phase_deg\n0.5,0\n0.5,180\n")
    compared = bj.ris.compare(bj.ris.rician(samples=2), {"real": "random(states=states.csv)"})
    assert abs(compared.results["real"].coefficients) == pytest.approx(0.5)
    with pytest.raises(bj.InputError):
        compared.save("states.csv")
    compared.save("table.csv")
    with open("table.csv") as file:
        assert next(csv.DictReader(file))["changes"] == "states=states.csv"
