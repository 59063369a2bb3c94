"""Styles, options and tables."""

import csv
import itertools

import matplotlib
import numpy as np
import pytest
import xarray
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import stats

import bitjoule as bj

PROBLEM = bj.power.multicell(samples=12)


def swept(unit="bit/s/Hz", **axes):
    shape = (*(len(each[1]) for each in axes.values()), 2, 5)
    names = (*axes, "algorithm", "sample")
    value = np.random.default_rng(0).uniform(1, 2, shape)
    variables = {
        "value": (names, value, {"long_name": "Rate", "units": unit}),
        "status": (names, np.zeros(shape, int)),
        "gap": (names, value * np.nan),
    }
    return xarray.Dataset(variables, axes | {"algorithm": ["a_1 & 5%", "b"]})


RESULTS = swept(elements=("elements", [4, 8]), snr_db=("snr_db", [0, 10, 20]))


@pytest.mark.parametrize("own_axes", [False, True])
def test_ieee_has_no_type_3_fonts_after_the_users_own_savefig(tmp_path, own_axes, caplog):
    before = dict(matplotlib.rcParams.copy())
    ax = Figure((3.5, 2.5)).subplots() if own_axes else None
    figure = bj.plots.sweep(RESULTS, hue="elements", style="ieee", ax=ax)
    figure.savefig(tmp_path / "a.pdf")
    figure.savefig(tmp_path / "a.eps")
    pdf, eps = ((tmp_path / name).read_bytes() for name in ("a.pdf", "a.eps"))
    assert b"/MediaBox [ 0 0 252 " in pdf
    assert (b"/Type3" in pdf, b"/FontFile2" in pdf, b"DejaVu" in pdf) == (False, True, False)
    assert (b"/FontType 3" in eps, b"/FontType 42" in eps) == (False, True)
    assert "transparency" not in caplog.text
    assert figure.axes[0].collections[0].get_alpha() < 1
    assert matplotlib.rcParams["pdf.fonttype"] == before["pdf.fonttype"]


def test_hue_puts_an_axis_on_one_plot_and_bands_can_go():
    (axes,) = bj.plots.sweep(RESULTS, hue="elements", bands=False).axes
    lines = {line.get_label(): line.get_ydata() for line in axes.lines}
    assert len(lines) == 4
    assert lines["b, N = 8"] == pytest.approx(RESULTS["value"][1, :, 1].mean("sample").values)
    assert not axes.collections
    with pytest.raises(bj.InputError, match="2 panel"):
        bj.plots.sweep(RESULTS, ax=Figure().subplots())


def test_differences_are_drawn_with_their_paired_interval():
    axes = bj.plots.sweep(RESULTS.sel(elements=4), reference="b").axes[0]
    paired = stats.ttest_rel(*RESULTS["value"].values[0, 0]).confidence_interval()
    corners = axes.collections[0].get_paths()[0].vertices
    assert sorted(set(corners[corners[:, 0] == 0, 1])) == pytest.approx(list(paired))


@pytest.mark.parametrize(
    ("points", "places", "title"),
    [
        ([[50, 1, 5], [0, 1, 5], [10, 1, 5]], [0, 10, 50], "Surface position x (m)"),
        ([[0, 0, 5], [3, 4, 5], [9, 12, 5]], [0, 5, 15], "Surface position along the path (m)"),
    ],
)
def test_positions_are_drawn_in_metres(points, places, title):
    results = swept(ris_position=("ris_position", list(map(str, points)), {"units": "m"}))
    axes = bj.plots.sweep(results).axes[0]
    assert (axes.lines[0].get_xdata().tolist(), axes.get_xlabel()) == (places, title)


def test_a_cdf_pools_the_users():
    compared = bj.power.compare(PROBLEM, ["full-power", "best-link"])
    axes = bj.plots.cdf(compared).axes[0]
    truth = stats.ecdf(compared.results["full-power"].rates.ravel()).cdf
    factor = {"kbit/s)": 1e3, "Mbit/s)": 1e6}[axes.get_xlabel().rpartition("(")[2]]
    assert axes.lines[0].get_xdata()[1:] * factor == pytest.approx(truth.quantiles)
    assert axes.lines[0].get_ydata()[1:] == pytest.approx(truth.probabilities)


@pytest.mark.parametrize("style", ["default", "ieee"])
def test_time_labels_do_not_overlap(style):
    figure = bj.power.compare(PROBLEM, ["full-power", "best-link"]).plot(style=style)
    FigureCanvasAgg(figure).draw()
    labels = [each for each in figure.axes[1].get_xticklabels(which="both") if each.get_text()]
    boxes = [each.get_window_extent() for each in labels]
    assert len(boxes) > 1
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_tables_hold_the_plotted_numbers_and_escape_labels(tmp_path):
    results = swept("W", power=("power", [0.1, 1.0], {"units": "W", "written_in": "dBm"}))
    bj.plots.table(results, tmp_path / "a.csv")
    with open(tmp_path / "a.csv") as file:
        rows = list(csv.DictReader(file))
    dbm = 10 * np.log10(results["value"].values.mean(-1)) + 30
    assert [float(row["power_dBm"]) for row in rows] == [20, 30]
    assert [float(row["a_1_5"]) for row in rows] == pytest.approx(dbm[:, 0])
    assert bj.plots.sweep(results).axes[0].lines[0].get_ydata() == pytest.approx(dbm[:, 0])
    bj.plots.table(results, tmp_path / "a.tex")
    assert r"Transmit power (dBm) & a\_1 \& 5\% (dBm) & b (dBm)" in (tmp_path / "a.tex").read_text()


@pytest.mark.parametrize(
    ("keywords", "coefficients", "panel", "shown"),
    [
        (
            {"surface": "active", "surface_power": 1e9, "surface_noise": 1},
            [1, 10, 1, 10],
            1,
            [0, 20, 0, 20],
        ),
        (
            {"surface": "star", "sides": [0, 1]},
            [[0.6, 1, 0, 1], [0.8, 0, 1, 0]],
            2,
            [0.36, 1, 0, 1],
        ),
        (
            {"surface": "beyond-diagonal", "group": 2},
            [[[0, 1], [1, 0]], np.eye(2)],
            0,
            [0, 1, 1, 0, 1, 0, 0, 1],
        ),
    ],
)
def test_each_surface_shows_its_own_settings(keywords, coefficients, panel, shown):
    ones = {"bs_ris": np.ones((3, 4, 2)), "ris_user": np.ones((3, 2, 2, 4))}
    problem = bj.ris.Problem(**ones, carriers=3, user_antennas=2, power=1, noise=1, **keywords)
    result = bj.ris.solve(problem, lambda _: (np.full((3, 2, 2, 2), 0.1), np.array(coefficients)))
    image = bj.plots.surface(problem, result).axes[panel].images[0].get_array()
    assert image.compressed() == pytest.approx(shown)
