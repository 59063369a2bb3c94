import numpy as np
import pytest

import bitjoule as bj
from tests.ris.test_methods import check_answer
from tests.truth import channels

SHORT = [
    bj.ris.GMLB(epochs=60),
    bj.ris.GMML(epochs=60),
    bj.ris.DualGMLB(epochs=60),
    bj.ris.DNN(steps=60, hidden=(16,)),
]


@pytest.mark.parametrize("shape", [(None, 1, 1, 1), (5, 3, 4, 2), (2, 2, 0, 3)])
@pytest.mark.parametrize("method", SHORT, ids=lambda each: each.name)
def test_every_shape_at_physical_magnitudes(method, shape):
    fields = {
        name: each * (1e-3 if name != "direct" else 1e-6)
        for name, each in channels(0, *shape).items()
    }
    problem = bj.ris.Problem(**fields, power=2, noise=1e-12, weights=np.arange(1, shape[1] + 1))
    result = bj.ris.solve(problem, method, history=True)
    check_answer(problem, result)
    assert result.history[..., -1] == pytest.approx(result.value, rel=1e-2)
    assert np.all(result.status == bj.Status.BUDGET)


def small():
    return bj.ris.Problem(**channels(1, 5, 3, 4, 2), power=2, noise=1)


@pytest.mark.parametrize(
    ("method", "share"),
    [
        ("gmlb", 0.93),
        ("gmlb-unregulated", 0.93),
        ("gmml", 0.85),
        ("gmlb-dual", 0.95),
        ("dnn(steps=500)", 0.8),
    ],
)
def test_they_come_close_to_the_default_method(method, share):
    assert bj.ris.solve(small(), method).value.mean() > share * bj.ris.solve(small()).value.mean()


def test_a_sample_does_not_depend_on_its_batch():
    whole = bj.ris.solve(small(), SHORT[0], threads=1)
    assert np.array_equal(whole.phases[2:], bj.ris.solve(small()[2:], SHORT[0], threads=2).phases)


def test_patience_stops_early():
    result = bj.ris.solve(small(), bj.ris.GMLB(epochs=10**6, patience=50), history=True)
    assert result.converged.all()
    assert result.history.shape[1] < 10_000


def test_inner_steps_and_a_cascade():
    links = small()
    problem = links.replace(
        bs_ris=None, ris_user=None, cascade=np.einsum("skn,snm->snmk", links.ris_user, links.bs_ris)
    )
    result = bj.ris.solve(
        problem, bj.ris.GMLB(epochs=400, inner_steps=2, start="random"), history=True
    )
    check_answer(links, result)
    assert (result.history[:, -1] > 1.2 * result.history[:, 0]).all()


@pytest.mark.filterwarnings("ignore")
def test_a_diverging_sample_spoils_no_other():
    problem = small().replace(noise=np.array([[1], [1e-40], [1], [1], [1]]))
    result = bj.ris.solve(problem, SHORT[0])
    assert list(result.status == bj.Status.DIVERGED) == [False, True, False, False, False]
    assert np.isfinite(result.value).all()
    assert np.array_equal(result.value[2:], bj.ris.solve(small(), SHORT[0]).value[2:])


@pytest.mark.parametrize(
    "option",
    [
        {"epochs": 0},
        {"bf_rate": -1},
        {"hidden": 2.5},
        {"revert": "yes"},
        {"start": "zero"},
        {"amplification": np.nan},
        {"epoch": 5},
    ],
)
def test_bad_settings_are_refused_by_name(option):
    with pytest.raises(bj.InputError, match=next(iter(option))):
        bj.ris.GMLB(**option)
