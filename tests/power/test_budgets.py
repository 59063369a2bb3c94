"""Bounds of searches that do not finish."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from bitjoule.core.method import Run
from bitjoule.power.api import FAMILY
from bitjoule.power.kernels import rows, running, work
from bitjoule.power.kernels.running import run_kernel, sides_unless_plain
from bitjoule.power.methods.certified import budgets, pursuit
from bitjoule.power.methods.certified.clusters import Clusters
from bitjoule.power.methods.certified.searching import Search
from bitjoule.power.methods.local import method as local
from tests.power.attacks import SEARCHED, constrained_network
from tests.truth import power_feasible, power_value


def gaps(problem, **options):
    result = bj.power.solve(problem, bj.power.Global(**options))
    return result.upper_bound / result.value - 1


@pytest.mark.parametrize("objective", SEARCHED)
def test_the_bound_tightens_as_the_budget_grows(objective):
    problem = bj.power.rayleigh(samples=2, users=40, objective=objective)
    found = np.array([gaps(problem, max_boxes=boxes) for boxes in (10, 100, 1000, 10_000)])
    assert (np.diff(found, axis=0) < 0).all()


@pytest.mark.parametrize("objective", SEARCHED)
@pytest.mark.parametrize("boxes", [30, 3000])
def test_a_looser_tol_proves_no_more(objective, boxes):
    problem = bj.power.rayleigh(samples=3, users=14, objective=objective)
    usual = gaps(problem, max_boxes=boxes)
    for tol in (0.01, 0.3, 1):
        assert (gaps(problem, max_boxes=boxes, tol=tol) >= usual).all()


@pytest.mark.parametrize("objective", SEARCHED)
@pytest.mark.parametrize("floor", [None, "0.01bit/s/Hz"])
def test_a_full_pool_costs_boxes_but_not_the_proof(objective, floor, monkeypatch):
    problem = bj.power.d2d(samples=3, users=5, objective=objective, min_rate=floor)
    roomy = bj.power.solve(problem)
    monkeypatch.setattr(budgets, "POOL_BYTES", 2000)
    cramped = bj.power.solve(problem)
    assert cramped.certified.all()
    assert cramped.value == pytest.approx(roomy.value, rel=1e-6)
    cut_short = [bj.power.solve(problem, bj.power.Global(max_boxes=n)) for n in (20, 60, 200)]
    bounds = np.array([each.upper_bound for each in cut_short])
    assert (np.diff(bounds, axis=0) <= 1e-6 * roomy.value).all()
    assert (bounds >= roomy.value).all()


def cluster_bound(problem):
    def call(net, control, samples):
        sides = sides_unless_plain(problem)
        search = Search(net, control, samples, sides, problem.objective, 1e-6, 1, False)
        search.begin(0)
        clusters = Clusters(search, 0)
        while not clusters.finished:
            clusters.step()
        samples.bound[0] = clusters.bound

    return run_kernel(problem, Run(0, np.zeros(1, np.int64)), 1e-6, call).bound[0]


def check_clusters(objective, seed):
    problem, _ = constrained_network(seed, 9, objective, (-3, 5))
    if seed % 3:
        problem = problem.replace(min_rate=None, p_total=None, self_interference=None)
    found = bj.power.solve(problem, bj.power.Global(max_boxes=10_000))
    assert found.value <= cluster_bound(problem)


@pytest.mark.parametrize("objective", ["wsee", "sum-rate"])
@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_clusters_bound_the_optimum(objective, seed):
    check_clusters(objective, seed)


def test_clusters_that_do_not_hear_each_other_are_bounded_tightly():
    three = bj.power.d2d(samples=None, users=3)
    problem = three.replace(gains=np.kron(np.eye(3), three.gains))
    assert 1 <= cluster_bound(problem) / (3 * bj.power.solve(three).value) <= 1.011


def test_twenty_device_to_device_links_get_a_useful_bound():
    assert gaps(bj.power.d2d(samples=None, users=20)) < 0.25


def with_floors(problem, share):
    """Every link gets that share of the SINR that all can have together."""
    rate = bj.power.solve(problem.replace(objective="max-min")).value / problem.bandwidth
    return problem.replace(min_sinr=share * (2**rate - 1))


def test_all_the_work_under_many_floors_is_counted(monkeypatch):
    """Each kernel that counts has a network of its own. The search's passes come on top."""
    problem = with_floors(bj.power.rayleigh(samples=None, users=300), 0.3)
    networks, new_network = [], running.new_network

    def kept(*arguments):
        networks.append(new_network(*arguments))
        return networks[-1]

    monkeypatch.setattr(running, "new_network", kept)
    result = bj.power.solve(problem)
    assert 0.5 < sum(net.state[rows.WORK, work.SPENT] for net in networks) <= budgets.ALL_SECONDS
    assert power_feasible(problem, result.power, 1e-9)
    # The best link at its limit, and the others at their least powers beside it.
    loud, ratios = problem.gains.diagonal().argmax(), problem.min_sinr / problem.gains.diagonal()
    rules = np.eye(300) - ratios[:, None] * problem.gains * (1 - np.eye(300))
    rules[loud], ratios[loud] = np.eye(300)[loud], 1
    assert 0.99 * power_value(problem, np.linalg.solve(rules, ratios)) < result.value
    assert result.value < result.upper_bound


@pytest.mark.parametrize("objective", SEARCHED)
@pytest.mark.parametrize("p_total", [None, 0.5])
def test_the_ascent_by_prices_nears_the_exact_one(objective, p_total, monkeypatch):
    networks = bj.power.cell_free(samples=None, users=40, p_total=p_total, objective=objective)
    problem = with_floors(networks, 0.5)
    exact = bj.power.solve(problem, "sca").value
    monkeypatch.setattr(local, "_COUNTED_SECONDS", 4e-4)  # too little for exact steps
    rough = bj.power.solve(problem, "local")
    assert rough.status == bj.Status.BUDGET
    assert power_feasible(problem, rough.power, 1e-9)
    assert rough.value > 0.995 * exact


def test_seconds_end_the_search_by_the_clock(monkeypatch):
    class Clock:
        perf_counter = itertools.count().__next__

    monkeypatch.setattr(pursuit, "time", Clock)
    problem = bj.power.rayleigh(samples=None, users=40)
    assert gaps(problem, seconds=3) > gaps(problem, seconds=20) > 0


def test_seconds_is_an_option_like_any_other():
    method = FAMILY.method("global(seconds=0.5)")
    assert method == bj.power.Global().replace(seconds=0.5) != bj.power.Global()
    assert method.replace(tol=0.1).label() == "global(tol=0.1, seconds=0.5)"
    with pytest.raises(bj.InputError, match="Did you mean 'seconds'"):
        bj.power.Global(second=1)
    with pytest.raises(bj.InputError, match="seconds is 0"):
        bj.power.Global(seconds=0)
