import itertools

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.power.api import FAMILY
from bitjoule.power.methods.objectives import TUNED as OBJECTIVES
from tests.truth import gaussian, power_value


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("method", FAMILY.methods)
def test_every_method_is_feasible_and_leaves_dead_links_off(method, objective):
    gains = bj.power.multicell(samples=6, users=6).gains.copy()
    gains[3:, 0, 0] = 0
    p_max = np.where(np.arange(6)[:, None] == 5, [1, 0, 1, 1, 1, 1], 1)
    problem = bj.power.Problem(
        gains=gains, p_max=p_max, weights=[1, 2, 0, 1, 1, 1], bandwidth="1MHz", objective=objective
    )
    if (method, objective) == ("sca", "wmee"):
        with pytest.raises(bj.InputError, match="wmee"):
            bj.power.solve(problem, method)
        return
    result = bj.power.solve(problem, method, history=True)
    assert not (result.power[3:, 0].any() or result.power[:, 2].any() or result.power[5, 1])
    assert result.value == pytest.approx(
        [power_value(problem[s], result.power[s]) for s in range(6)]
    )
    assert (result.value <= bj.power.solve(problem).upper_bound).all()
    assert (result.upper_bound is None) == (method != "global")


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_local_is_all_but_optimal(objective):
    problem = bj.power.multicell(samples=40, users=10, objective=objective)
    assert np.mean(bj.power.solve(problem, "local").value / bj.power.solve(problem).value) > 0.9995


@pytest.mark.parametrize(
    ("method", "objective"),
    [("sca", "wsee"), ("sca", "gee"), ("sca", "sum-rate"), ("wmmse", "sum-rate")],
)
def test_iterative_baselines_find_the_optimum_under_weak_interference(method, objective):
    problem = bj.power.Problem(
        gains=np.diag([30, 80, 5]) + 0.2, p_max=2, weights=[1, 3, 0.2], objective=objective
    )
    assert bj.power.solve(problem, method).value == pytest.approx(
        bj.power.solve(problem).value, rel=1e-4
    )


@pytest.mark.parametrize("objective", ["wsee", "gee", "sum-rate"])
def test_on_off_and_best_link_against_enumeration(objective):
    problem = bj.power.multicell(samples=None, users=5, seed=2, objective=objective)
    patterns = np.array(list(itertools.product([0, 1], repeat=5)))
    values = power_value(problem, patterns * bj.power.solve(problem, "selfish").power)
    assert bj.power.solve(problem, "on-off").value == pytest.approx(values.max())
    assert bj.power.solve(problem, "best-link").value == pytest.approx(
        values[patterns.sum(1) == 1].max()
    )


def test_balanced_drops_give_the_published_means():
    problem = bj.power.multicell(samples=1500, drops="balanced").at_each_p_max(
        ["-30dBW", "-20dBW", "0dBW"]
    )
    assert bj.power.solve(problem).value.reshape(-1, 3).mean(0) / 1e6 == pytest.approx(
        [0.71, 1.67, 2.42], rel=0.04
    )
    assert problem.channel_index[:4].tolist() == [0, 0, 0, 1]


def test_matched_filtering():
    h = gaussian(np.random.default_rng(0), 2, 3, 4)
    gains = bj.power.from_channels(h, stations=[1, 0, 1]).gains
    assert gains[0, 1] == pytest.approx(
        abs(np.vdot(h[1, 0], h[1, 1])) ** 2 / np.linalg.norm(h[1, 0]) ** 2
    )
    assert bj.power.from_channels(h).gains.diagonal() == pytest.approx((abs(h) ** 2).sum(-1).max(0))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bj.power.Problem(gains=-np.eye(2)), "dB"),
        (lambda: bj.power.Problem(gains=1j * np.eye(2)), "from_channels"),
        (lambda: bj.power.Problem(gains=np.ones((2, 3))), "links"),
        (lambda: bj.power.Problem(gains=np.eye(2), p_circuit=0), "p_circuit is 0"),
        (lambda: bj.power.Problem(gains=np.eye(2), objective="wse"), "Did you mean 'wsee'"),
        (lambda: bj.power.multicell(users=20, drops="balanced"), "uniform"),
        (lambda: bj.power.Global(tol=0), "tol"),
        (lambda: bj.power.solve(bj.ris.rician(samples=1)), "power.Problem"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(bj.InputError, match=words):
        make()


def test_evaluate_names_what_is_broken():
    scored = bj.power.evaluate(
        bj.power.multicell(samples=3, users=2), [[0.5, 1], [-0.1, 0], [0, 2]]
    )
    assert scored.violations == (
        "a power is negative (sample 1)",
        "a power exceeds p_max (sample 2)",
    )
    assert np.isfinite(scored.value).all()
