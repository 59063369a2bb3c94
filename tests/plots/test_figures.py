import dataclasses

import numpy as np
import pytest
import xarray

import bitjoule as bj

PROBLEM = bj.power.multicell(samples=12)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tired(bj.Method):
    name = "tired"
    honours = frozenset({"wsee"})

    def __call__(self, problem, run):
        numbers = problem.first + np.arange(len(problem))
        return bj.Answer((problem.caps(),), np.where(numbers < 3, bj.Status.BUDGET, 0))


def picky(problem):
    return problem.p_max if problem.first % 2 else None


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_figures_show_the_data_and_keep_labels_as_text(tmp_path):
    compared = bj.power.compare(PROBLEM, {r"$\bad{": "selfish", "_local": "local"}, history=True)
    bars = compared.plot(tmp_path / "table.pdf").axes[0].patches
    assert [bar.get_width() * 1e6 for bar in bars] == pytest.approx(
        [row.mean for row in compared.rows]
    )
    assert legend(bj.plots.convergence(compared, tmp_path / "steps.png")) == [r"$\bad{", "_local"]
    result = compared.results["_local"]
    powers = bj.plots.links(PROBLEM, result, sample=3).axes[0].patches
    assert [bar.get_height() for bar in powers] == pytest.approx(result.power[3])


def test_unconverged_bars_and_curves_are_marked_and_share_their_samples():
    compared = bj.power.compare(PROBLEM, ["selfish", Tired(), picky], history=True)
    names = ["selfish", "tired (9/12 converged)", "picky (6/12 converged, 6 failed)"]
    bars = compared.plot().axes[0]
    assert [each.get_text() for each in bars.get_yticklabels()] == names
    assert [bool(bar.get_hatch()) for bar in bars.patches] == [False, True, True]
    assert bars.get_title() == "6 of 12 samples left out"
    curves = bj.plots.convergence(compared)
    assert legend(curves) == names
    odd = bj.power.solve(PROBLEM, "selfish").value[1::2]
    assert curves.axes[0].lines[0].get_ydata()[-1] * 1e6 == pytest.approx(odd.mean())
    alone = compared.results["tired"]
    assert legend(bj.plots.convergence([alone, alone])) == [names[1], "tired #2 (9/12 converged)"]


def test_a_sweep_compares_on_common_samples_and_crosses_unconverged_points():
    value = np.array([[[1, 9], [np.nan, 8]], [[2, 4], [1, 2]]])
    status = np.array([[[0, 0], [-1, 0]], [[0, 3], [0, 0]]])
    axes = ("snr_db", "algorithm", "sample")
    results = xarray.Dataset(
        {
            "value": (axes, value, {"long_name": "Sum rate", "units": "bit/s/Hz"}),
            "status": (axes, status),
            "gap": (axes, value * np.nan),
        },
        {"snr_db": [0, 10], "algorithm": ["good", "weak"]},
    )
    figure = bj.plots.sweep(results)
    good, good_crosses, weak, weak_crosses = figure.axes[0].lines
    assert (good.get_ydata().tolist(), weak.get_ydata().tolist()) == ([9, 3], [8, 1.5])
    assert (good_crosses.get_xdata().tolist(), weak_crosses.get_xdata().tolist()) == ([10], [0])
    assert figure.axes[0].get_title() == "1 of 4 samples left out"
    assert legend(figure)[0] == "good (3/4 converged, 1 out of range)"
    alone = bj.plots.sweep(results.sel(algorithm="good")).axes[0].lines[0]
    assert alone.get_ydata().tolist() == [5, 3]
    bars = bj.plots.sweep(results.sel(snr_db=10)).axes[0].patches
    assert [(bar.get_width(), bool(bar.get_hatch())) for bar in bars] == [(3, True), (1.5, False)]


@pytest.mark.parametrize(
    ("weights", "title"), [(1, "Sum rate"), ([1, 2, 1, 3], "Weighted sum rate")]
)
def test_a_weighted_rate_is_called_so(weights, title):
    compared = bj.ris.compare(bj.ris.rician(samples=2, weights=weights), "random", history=True)
    assert compared.plot().axes[0].get_xlabel() == f"{title} (bit/s/Hz)"
    assert bj.plots.convergence(compared).axes[0].get_ylabel().startswith(f"{title},")


@pytest.mark.parametrize(
    ("objective", "title", "heights"),
    [("sum-rate", "Rate (bit/s/Hz)", [2, 3]), ("wsee", "Efficiency (bit/J/Hz)", [0.4, 0.6])],
)
def test_links_show_what_the_objective_sums(objective, title, heights):
    problem = bj.power.Problem(gains=np.diag([3.0, 7.0]), objective=objective)
    axes = bj.plots.links(problem, np.ones(2)).axes[1]
    assert axes.get_ylabel() == title
    assert [bar.get_height() for bar in axes.patches] == pytest.approx(heights)


def test_the_beam_points_at_the_user():
    angle = np.radians(25)
    problem = bj.ris.Problem(
        bs_ris=np.ones((32, 1)),
        ris_user=np.exp(1j * np.pi * np.sin(angle) * np.arange(32))[None],
        power=1,
        noise=1,
    )
    (line,) = bj.plots.surface(problem, bj.ris.solve(problem)).axes[1].lines
    assert line.get_xdata()[line.get_ydata().argmax()] == pytest.approx(25, abs=0.3)
