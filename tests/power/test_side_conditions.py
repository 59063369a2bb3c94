"""The certificates under floors, a budget and self-interference, and for the wider objectives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from bitjoule.power.methods.baselines import baselines_for
from tests.power.attacks import DECADES, OBJECTIVES, best_attack, constrained_network
from tests.truth import power_feasible, power_rates, power_value

SEEDS = st.integers(0, 10**6)


def holds(result, reached):
    """Whether a value that some feasible powers reach respects the result's bound."""
    return reached >= result.bound if result.less_is_better else reached <= result.bound


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=25)
@given(SEEDS, st.integers(1, 4), st.sampled_from(DECADES), st.booleans())
def test_nothing_feasible_beats_the_bound(objective, seed, size, decades, twins):
    problem, known = constrained_network(seed, size, objective, decades, twins)
    result = bj.power.solve(problem)
    assert result.certified
    assert power_feasible(problem, result.power, 1e-6)
    assert result.value == pytest.approx(power_value(problem, result.power), rel=1e-11, abs=0)
    assert result.bound == pytest.approx(result.value, rel=1.001e-6, abs=0)
    assert holds(result, best_attack(problem, known, result.power))


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=15)
@given(SEEDS, st.integers(1, 30), st.sampled_from([1e-6, 0.05]))
def test_a_search_cut_short_is_feasible_and_bounded(objective, seed, boxes, tol):
    problem, _ = constrained_network(seed, 6, objective)
    rough = bj.power.solve(problem, bj.power.Global(max_boxes=boxes, tol=tol))
    assert power_feasible(problem, rough.power, 1e-6)
    assert np.isfinite(rough.bound)
    assert holds(rough, bj.power.solve(problem).value)


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=15)
@given(SEEDS, st.integers(1, 6), st.sampled_from([0.9999, 1.0, 1.0001, 3.0]))
def test_floors_are_out_of_reach_exactly_past_the_edge(objective, seed, size, reach):
    """With a link at its limit, no powers give every link more than these do."""
    problem, known = constrained_network(seed, size, "sum-rate")
    problem = problem.replace(p_total=None, min_rate=None)
    edge = known / (known / problem.p_max).max()
    problem = problem.replace(min_rate=reach * power_rates(problem, edge), objective=objective)
    result = bj.power.solve(problem)
    assert result.feasible == (reach <= 1)
    assert np.isfinite(result.power).all()
    if reach > 1:
        assert result.certified
        assert result.status == bj.Status.INFEASIBLE
        assert result.bound == result.value
        assert (result.rates / problem.min_rate).min() > 1 / reach - 2e-3


def test_floors_that_leave_only_a_sliver_do_not_inflate_the_bound():
    problem, _ = constrained_network(1464, 5, "wsee", (4, 9))
    alone = problem.replace(gains=np.diag(problem.gains.diagonal()), min_rate=None)
    rough = bj.power.solve(problem, bj.power.Global(max_boxes=300))
    assert rough.upper_bound < bj.power.solve(alone).value


def test_least_power_solves_the_linear_system():
    gains, leak = np.array([[9, 1, 0.5], [2, 14, 1], [0.3, 1, 6]]), np.array([0.5, 0, 1])
    problem = bj.power.Problem(
        gains=gains, self_interference=leak, min_sinr="3dB", p_max=9, objective="least-power"
    )
    own = np.diag(gains.diagonal())
    power = np.linalg.solve(own / 10**0.3 - (gains - own) - np.diag(leak), np.ones(3))
    result = bj.power.solve(problem)
    assert result.power == pytest.approx(power, rel=1e-12)
    assert result.upper_bound is None
    assert result.value * (1 - 1e-12) < result.lower_bound < result.value
    assert not bj.power.solve(problem.replace(p_total=0.99 * power.sum())).feasible


def test_max_min_for_many_links_is_a_perron_root():
    problem = bj.power.cell_free(samples=None, users=70, p_total=0.1)
    own = problem.gains.diagonal()
    coupling = problem.gains + np.diag(problem.self_interference - own) + 1 / 0.1
    sinr = 1 / np.abs(np.linalg.eigvals(coupling / own[:, None])).max()
    result = bj.power.solve(problem)
    assert result.certified
    assert result.value == pytest.approx(20e6 * np.log2(1 + sinr), rel=1e-11)
    assert 20e6 * np.log2(1 + sinr) <= result.upper_bound


def test_a_budget_without_interference_is_water_filling():
    gains = np.array([8, 4, 2, 0.1])
    problem = bj.power.Problem(gains=np.diag(gains), p_total=1, objective="sum-rate")
    level = (1 + (1 / gains[:3]).sum()) / 3
    for method in ("global", "local", "sca", "wmmse"):
        power = bj.power.solve(problem, method).power
        assert power == pytest.approx(np.maximum(level - 1 / gains, 0), abs=1e-3)


@pytest.mark.parametrize("objective", OBJECTIVES[:-1])
def test_a_link_of_weight_zero_keeps_a_floor_above_its_cap(objective):
    problem = bj.power.Problem(
        gains=[[100, 1], [1, 100]], weights=[1, 0], min_rate=[0, 5.5], objective=objective
    )
    result = bj.power.solve(problem)
    assert result.certified
    assert result.rates[1] == pytest.approx(5.5, rel=1e-5)
    assert result.power[1] > problem.replace(weights=1, objective="wsee").caps()[0, 1]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_other_methods_keep_the_rules_and_do_not_beat_global(objective):
    floors = np.geomspace(0.1, 10, 8)[:, None]
    problem = bj.power.cell_free(
        samples=8, users=5, p_total=0.2, min_sinr=floors, objective=objective
    )
    best = bj.power.solve(problem)
    assert 0 < best.feasible.sum() < 8
    for method in [bj.power.Local(), *baselines_for(problem)]:
        result = bj.power.solve(problem, method, history=True)
        assert (result.spent <= 0.2 * (1 + 1e-9)).all()
        assert (holds(best, result.value) | ~result.feasible).all()
        assert result.feasible.tolist() == [
            power_feasible(problem[s], result.power[s], 1e-6) for s in range(8)
        ]
        if method.name in ("local", "sca"):
            assert (result.feasible == best.feasible).all()
            assert result.value[best.feasible] == pytest.approx(best.value[best.feasible], rel=1e-4)
            assert result.history[best.feasible, -1] == pytest.approx(result.value[best.feasible])


def test_general_agrees_where_both_the_budget_and_a_limit_are_met():
    problem = bj.power.cell_free(samples=2, users=4, p_total=0.17, objective="proportional-fair")
    best = bj.power.solve(problem)
    assert (best.spent > 0.1699).all()
    assert (best.power.max(1) > 0.0999).any()
    assert bj.power.solve(problem, "general").value == pytest.approx(best.value, rel=1e-5)


def test_a_sample_does_not_depend_on_those_before_it():
    problem = bj.power.multicell(samples=12, users=5, min_rate="1.5bit/s/Hz", p_total=0.3)
    together = bj.power.solve(problem, threads=1)
    assert 0 < together.feasible.sum() < 12
    for s in range(12):
        assert (bj.power.solve(problem[s]).power == together.power[s]).all()
