"""Which method may lose to which, and what `converged` promises."""

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.power.methods.baselines import baselines_for
from bitjoule.power.methods.objectives import TUNED as OBJECTIVES
from tests.truth import power_value


def odd_networks(links, objective, samples=12):
    """Crowded, Rayleigh at a high SNR, and sparse over 18 decades, in turn."""
    rng, shape = np.random.default_rng(links), (samples // 3, links, links)
    scale = 10 ** rng.uniform(1, 6, (samples // 3, 1, 1))
    gains = [
        scale * np.where(np.eye(links), 1, 0.4) * rng.lognormal(0, 0.05, shape),
        scale * rng.exponential(size=shape),
        10 ** rng.uniform(-8, 10, shape) * (np.eye(links) + (rng.random(shape) < 0.5)),
    ]
    weights = rng.uniform(0.8, 1.2, links)
    return bj.power.Problem(gains=np.concatenate(gains), weights=weights, objective=objective)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("links", [2, 4, 7, 11, 24])
def test_global_loses_to_no_method_at_any_budget(links, objective):
    problem = odd_networks(links, objective)
    rivals = [bj.power.solve(problem, each).value for each in ["local", *baselines_for(problem)]]
    for boxes in (1, 40):
        result = bj.power.solve(problem, bj.power.Global(max_boxes=boxes), history=True)
        slack = np.where(result.certified, 1e-6, 1e-12)
        assert (result.value >= (1 - slack) * np.max(rivals, 0)).all()
        assert (result.certified == (result.upper_bound <= (1 + 1e-6) * result.value)).all()
        assert result.history[:, -1] == pytest.approx(result.value, rel=1e-6)


def test_eleven_crowded_links_leave_one_on():
    problem = bj.power.Problem(gains=np.where(np.eye(11), 1000, 400))
    alone = bj.power.solve(bj.power.Problem(gains=[[1000]])).value
    assert bj.power.solve(problem, bj.power.Global(max_boxes=100)).value == pytest.approx(alone)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("links", [2, 3, 4, 7, 50])
def test_local_is_never_below_the_best_link(links, objective):
    problem = odd_networks(links, objective, 30 if links < 50 else 6)
    local, single = (bj.power.solve(problem, each).value for each in ("local", "best-link"))
    assert (local >= (1 - 1e-12) * single).all()


@pytest.mark.parametrize(
    ("method", "objective"),
    [("sca", "wsee"), ("sca", "gee"), ("sca", "sum-rate"), ("wmmse", "sum-rate")],
)
def test_baselines_converge_to_points_that_no_small_change_improves(method, objective):
    problem = odd_networks(7, objective, 90)
    result = bj.power.solve(problem, method)
    assert result.converged.mean() >= 0.95
    for s in np.flatnonzero(result.converged):
        one, power = problem[s], result.power[s]
        heard = 1 + one.gains @ power
        nudges = np.diag(1e-4 * (heard[:, None] / np.maximum(one.gains, 1e-30)).min(0))
        nearby = np.clip(power + np.r_[nudges, -nudges], 0, 1)
        assert power_value(one, nearby).max() <= (1 + 1e-7) * result.value[s]


def test_wmmse_does_not_stop_where_its_steps_are_merely_tiny():
    problem = bj.power.Problem(gains=[[1e12, 1e3], [1e3, 1e12]], weights=[1, 0.2])
    problem = problem.replace(objective="sum-rate")
    early = bj.power.solve(problem, bj.power.WMMSE(iterations=10))
    full = bj.power.solve(problem, "wmmse")
    assert not early.converged
    assert full.converged
    assert full.value == pytest.approx(bj.power.solve(problem).value, rel=1e-6)
    assert full.value > 1.01 * early.value
