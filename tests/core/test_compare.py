import csv
import dataclasses

import numpy as np
import pytest
from scipy import stats

import bitjoule as bj

PROBLEM = bj.power.multicell(samples=12)
HALF = bj.power.evaluate(PROBLEM, 0.5).value
WEAK = np.argsort(HALF)[:5]


def half(problem):
    assert problem.gains.ndim == 2
    return problem.p_max / 2


def test_rows_hold_means_intervals_and_shares(tmp_path):
    compared = bj.power.compare(
        PROBLEM,
        {
            "selfish": "selfish",
            "=half()": half,
            "batch": bj.batched(lambda each: np.full((len(each), 4), 0.5)),
        },
    )
    selfish, mine, batch = compared.rows
    values = [each.value for each in compared.results.values()]
    assert mine.mean == batch.mean
    assert mine.mean + mine.half_width == pytest.approx(
        stats.ttest_1samp(values[1], 0).confidence_interval().high
    )
    assert selfish.share == pytest.approx(
        values[0].mean() / np.maximum(values[0], values[1]).mean()
    )
    compared.save(tmp_path / "table.csv")
    with open(tmp_path / "table.csv") as file:
        assert [row["method"] for row in csv.DictReader(file)] == ["selfish", "'=half()", "batch"]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda each: 2 * each.p_max, "exceeds p_max"),
        (lambda each: [np.nan] * 4, "nan"),
        (lambda each: [1, 1], "2 links"),
        (lambda each: None, "NoneType"),
    ],
)
def test_a_bad_answer_fails_alone(function, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.solve(PROBLEM, function)
    compared = bj.power.compare(PROBLEM, [function, "selfish"])
    assert list(compared.results) == ["selfish"]
    assert words in str(compared)


def test_a_method_of_ones_own_with_options():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Share(bj.Method):
        name = "share"
        honours = frozenset({"wsee"})
        share: float = bj.option(0.25, 0, 1)

        def __call__(self, problem, run):
            return bj.Answer((np.ones((len(problem), 4)) * self.share,))

    compared = bj.power.compare(PROBLEM, [Share(share=0.5), half])
    assert [row.method for row in compared.rows] == ["share(share=0.5)", "half"]
    assert compared.rows[0].mean == compared.rows[1].mean


def by_function(problem):
    if problem.first in WEAK:
        raise MemoryError("too weak")
    return problem.p_max / 2


def by_batch(problem):
    return [by_function(problem[i]) for i in range(len(problem))]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ByClass(bj.Method):
    name = "by-class"
    honours = frozenset({"wsee"})

    def __call__(self, problem, run):
        return bj.Answer((np.array(by_batch(problem)),))


@pytest.mark.parametrize("method", [by_function, bj.batched(by_batch), ByClass()])
def test_a_failure_costs_its_sample_and_flatters_nobody(method):
    steps = []
    compared = bj.power.compare(
        PROBLEM,
        {"best": "global", "mine": method},
        history=True,
        progress=lambda *step: steps.append(step),
    )
    kept = np.delete(np.arange(12), WEAK)
    best, mine = compared.rows
    assert best.mean == pytest.approx(bj.power.solve(PROBLEM).value[kept].mean())
    assert mine.mean == pytest.approx(HALF[kept].mean())
    assert (best.share, mine.share) == pytest.approx((1, mine.mean / best.mean))
    assert (best.left_out, best.failed, mine.left_out, mine.failed) == (5, 0, 5, 5)
    assert compared.results["mine"].history[:, -1] == pytest.approx(HALF[kept])
    assert np.flatnonzero(compared.solved["mine"]).tolist() == kept.tolist()
    assert len(compared.results["best"].value) == 12
    assert compared.failures == {"mine": "MemoryError: too weak"}
    assert "leave out 5 of 12 samples" in str(compared)
    assert (steps, steps[-1]) == (sorted(steps), (24, 24))


def test_methods_with_no_sample_in_common_have_no_mean():
    def others(problem):
        return problem.p_max if problem.first in WEAK else None

    compared = bj.power.compare(PROBLEM, [by_function, others], history=True)
    assert [(row.mean, row.share, row.left_out) for row in compared.rows] == [(None, None, 12)] * 2
    assert "nan" not in str(compared)
    assert compared.plot().axes[0].get_title() == "12 of 12 samples left out"
    assert np.isnan(bj.plots.convergence(compared).axes[0].lines[0].get_ydata()).all()


def test_bad_options_are_not_blamed_on_a_users_method():
    with pytest.raises(bj.InputError, match="seed"):
        bj.power.compare(PROBLEM, half, seed=-1)


def test_tables_say_how_samples_ended(tmp_path):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Mixed(ByClass):
        def __call__(self, problem, run):
            status = np.repeat([0, 1, 2, 3], [6, 3, 2, 1])[problem.first :][: len(problem)]
            return bj.Answer((problem.caps(),), status)

    compared = bj.power.compare(PROBLEM, {"short": "global(max_boxes=1)", "mixed": Mixed()})
    short = compared.results["short"]
    certified, gap = short.certified.sum(), (short.upper_bound / short.value - 1).max()
    assert certified < 12
    assert f"{certified}/12 certified, gap {gap:.2g}" in str(compared)
    assert "6/12, 2 diverged, 1 out of range" in str(compared)
    compared.save(tmp_path / "table.csv")
    with open(tmp_path / "table.csv") as file:
        first, second = csv.DictReader(file)
    assert (int(first["certified"]), float(first["gap"])) == pytest.approx((certified, gap))
    columns = ("converged", "budget", "diverged", "out_of_range", "certified", "gap")
    assert [second[name] for name in columns] == ["6", "3", "2", "1", "", ""]


def test_differences_are_paired(tmp_path):
    compared = bj.power.compare(PROBLEM, {"[a]_$": half, "full": "full-power"}, reference="full")
    paired = stats.ttest_rel(HALF, compared.results["full"].value).confidence_interval()
    row = compared.rows[0]
    ends = row.difference - row.difference_half_width, row.difference + row.difference_half_width
    assert ends == pytest.approx(tuple(paired))
    assert compared.against("[a]_$").rows[1].difference == pytest.approx(-row.difference)
    compared.save(tmp_path / "table.tex")
    assert r"{[}a{]}\_\$ & $" in (tmp_path / "table.tex").read_text()


def test_least_power_is_in_dbm_and_infeasible_samples_stay_out():
    gains = np.array([1, 0.5, 0.25, 1e-3])[:, None, None]
    problem = bj.power.Problem(gains=gains, p_max=50, min_sinr=1, objective="least-power")

    def least(one):
        power = np.minimum(1 / one.gains[0], 50)
        return power, [np.inf, 4 * power[0], 2 * power[0], 3 * power[0], power[0]]

    def double(one):
        return np.minimum(2 / one.gains[0], 50)

    compared = bj.power.compare(problem, [least, double], history=True)
    best, worse = compared.rows
    assert (best.mean, best.mean_dbm) == pytest.approx((7 / 3, 10 * np.log10(7000 / 3)))
    assert (best.share, worse.share, worse.feasible) == pytest.approx((1, 0.5, 0.75))
    assert (worse.difference_db, worse.difference_half_width_db) == pytest.approx(
        (3.0103, 0), abs=1e-4
    )
    assert all(words in str(compared) for words in ("mean (dBm)", "75%", "Lower is better"))
    assert compared.results["least"].history[0].tolist() == [4, 4, 2, 2, 1]
    curve = bj.plots.convergence(compared).axes[0].lines[0].get_ydata()
    assert (curve[0], curve[-1]) == pytest.approx((best.mean_dbm + 6.0206, best.mean_dbm))


def test_a_history_is_told_from_an_answer_and_may_be_ragged():
    problem = bj.power.multicell(samples=2, users=2)
    assert bj.power.solve(problem, lambda _: (0.1, 0.2)).power[0].tolist() == [0.1, 0.2]
    ragged = bj.batched(lambda _: (np.ones((2, 2)), [[-1, 0, 3], [5]]))
    history = bj.power.solve(problem, ragged, history=True).history
    assert history == pytest.approx(np.array([[-1, 0, 3], [5, 5, 5]]))
    with pytest.raises(bj.InputError, match="history"):
        bj.power.solve(problem, lambda _: (np.ones(2), ["fast"]), history=True)
