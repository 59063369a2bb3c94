import csv
import dataclasses

import numpy as np
import pytest
from scipy import stats

import bitjoule as bj

PROBLEM = bj.power.multicell(samples=12)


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


def test_figures_show_the_data_and_keep_labels_as_text(tmp_path):
    compared = bj.power.compare(PROBLEM, {r"$\bad{": "selfish", "_sca": "sca"}, history=True)
    bars = compared.plot(tmp_path / "table.pdf").axes[0].patches
    assert [bar.get_width() * 1e6 for bar in bars] == pytest.approx(
        [row.mean for row in compared.rows]
    )
    figure = bj.plots.convergence(compared, tmp_path / "steps.png")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [r"$\bad{", "_sca"]
    powers = bj.plots.links(PROBLEM, compared.results["_sca"], sample=3).axes[0].patches
    assert [bar.get_height() for bar in powers] == pytest.approx(compared.results["_sca"].power[3])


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
