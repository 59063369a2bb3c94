import dataclasses
import functools
from unittest import mock

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.power.design import LinksDesign
from bitjoule.power.methods.policies import fitting
from bitjoule.power.methods.policies.marginals import marginals
from bitjoule.power.methods.policies.subnetworks import subnetworks
from tests.truth import power_value

SMOOTH = ["sum-rate", "wsee", "gee", "proportional-fair"]


@functools.cache
def trained():
    return bj.power.train("gnn", bj.power.rayleigh(samples=2000, users=6), epochs=20, layers=4)


def uneven(samples, users, seed, **fields):
    rng = np.random.default_rng(seed)
    names = ("weights", "p_max", "mu", "p_circuit", "self_interference")
    drawn = {name: rng.uniform(0.2, 2, (samples, users)) for name in names}
    return bj.power.Problem(
        gains=20 * rng.exponential(size=(samples, users, users)), **drawn | fields
    )


@pytest.mark.parametrize(("users", "share"), [(1, 0.99), (3, 0.97), (6, 0.97), (15, 0.93)])
def test_one_policy_serves_any_number_of_links(users, share):
    problem = bj.power.rayleigh(samples=200, users=users, seed=1)
    result = bj.power.solve(problem, trained())
    assert result.value.mean() > share * bj.power.solve(problem, "local").value.mean()
    assert (result.status == bj.Status.OUT_OF_RANGE).mean() < 0.02


@functools.cache
def trained_on_d2d():
    """Briefly, and judged by `local`, which is far quicker here than the certified solver."""
    with mock.patch.object(fitting, "solver_for", lambda _: bj.power.Local()):
        return bj.power.train("gnn", bj.power.d2d(samples=2000), epochs=30)


@pytest.mark.parametrize("users", [4, 5, 10])
def test_it_serves_smaller_networks_in_which_one_link_alone_is_best(users):
    problem = bj.power.d2d(samples=500, users=users, seed=1)
    result = bj.power.solve(problem, trained_on_d2d())
    assert result.value.mean() > 0.95 * bj.power.solve(problem, "local").value.mean()
    assert (result.status == bj.Status.OUT_OF_RANGE).mean() < 0.02


def test_sizes_that_training_does_not_vouch_for_are_flagged(tmp_path):
    def flagged(policy, users):
        problem = bj.power.rayleigh(samples=50, users=users, seed=1)
        return (bj.power.solve(problem, policy).status == bj.Status.OUT_OF_RANGE).mean()

    trained().save(tmp_path / "gnn.npz")
    assert np.load(tmp_path / "gnn.npz")["format_version"] == 3
    policy = bj.power.load_policy(tmp_path / "gnn.npz")
    assert (flagged(policy, 3), flagged(policy, 30), flagged(policy, 121)) == (0, 0, 1)
    whole_networks_only = policy.replace(training=policy.training | {"subsets": 0})
    assert (flagged(whole_networks_only, 5), flagged(whole_networks_only, 6)) == (1, 0)
    means = policy.report.means | {"best-link": policy.report.means["optimum"]}
    one_link_would_do = policy.replace(report=dataclasses.replace(policy.report, means=means))
    assert (flagged(one_link_would_do, 9), flagged(one_link_would_do, 10)) == (0, 1)


def test_a_subnetwork_is_worth_what_its_links_are_worth_by_themselves():
    problem = uneven(40, 5, 0, objective="gee")
    cut = subnetworks(problem.links(), 1.0, np.random.default_rng(0))
    values = problem.goal.value(LinksDesign(np, cut, problem.p_max))
    assert set((cut.own > 0).sum(1)) == {1, 2, 3, 4, 5}
    for s, kept in enumerate(cut.own > 0):
        names = ("weights", "p_max", "mu", "p_circuit", "self_interference")
        fields = {name: getattr(problem, name)[s, kept] for name in names}
        alone = problem[s].replace(gains=problem.gains[s][kept][:, kept], noise=1, **fields)
        assert values[s] == pytest.approx(power_value(alone, alone.p_max))


def test_order_idle_links_units_and_batching_make_no_difference():
    def powers(problem):
        return bj.power.solve(problem, trained()).power

    problem, order = uneven(20, 5, 0, objective="sum-rate"), [3, 0, 4, 1, 2]
    power = powers(problem)
    names = ("weights", "p_max", "mu", "p_circuit", "self_interference")

    def of_links(chosen):
        fields = {name: getattr(problem, name)[:, chosen] for name in names}
        return problem.replace(gains=problem.gains[:, chosen][:, :, chosen], **fields)

    assert powers(of_links(order)) == pytest.approx(power[:, order], abs=1e-4)
    idle = powers(problem.replace(p_max=problem.p_max * [1, 1, 1, 1, 0]))
    assert idle[:, :4] == pytest.approx(powers(of_links([0, 1, 2, 3])), abs=1e-4)
    rescaled = problem.replace(p_max=problem.p_max * 1e3, noise=1e3, weights=problem.weights * 7)
    assert powers(rescaled) / 1e3 == pytest.approx(power, abs=1e-4)
    assert np.array_equal(powers(problem[7]), power[7])


def test_extreme_gains_and_self_interference_are_flagged():
    problem = bj.power.rayleigh(samples=4, users=6, seed=1)
    wild = problem.replace(gains=problem.gains * np.array([1, 1e25, 1e-25, 0])[:, None, None])
    assert bj.power.solve(wild, trained()).status.tolist() == [0, 3, 3, 0]
    assert (bj.power.solve(problem.replace(self_interference=100), trained()).status == 3).all()


@pytest.mark.parametrize("objective", SMOOTH)
def test_marginals_are_the_objectives_slopes(objective):
    problem, rng = uneven(1, 3, 1, objective=objective), np.random.default_rng(2)
    links, point = problem.links(), rng.uniform(0.5, 1, (2, 1, 3))

    def value(rates, power):
        design = LinksDesign(np, links, power)
        design.rates = rates
        return problem.goal.value(design)[0]

    nudges = 1e-6 * np.eye(6).reshape(6, 2, 1, 3)
    slopes = np.array([value(*(point + each)) - value(*(point - each)) for each in nudges])
    worth, cost = marginals(np, objective, links, point[1], point[0])
    ours = np.concatenate([worth[0], -cost[0]])
    assert ours / ours[0] == pytest.approx(slopes / slopes[0], rel=1e-4, abs=1e-8)


@pytest.mark.parametrize("objective", ["gee", "proportional-fair"])
def test_it_learns_uneven_networks_with_self_interference(objective):
    problem = uneven(1000, 2, 3, objective=objective)
    dead = np.where(np.arange(1000)[:, None, None] % 10, problem.gains, 0)  # some in every batch
    policy = bj.power.train("gnn", problem.replace(gains=dead), epochs=25, layers=3)
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 41) ** 2] * 2), -1).reshape(-1, 2)
    others = uneven(40, 2, 4, objective=objective)
    best = np.max([others.score(others.p_max * each)["value"] for each in grid], 0)
    assert bj.power.solve(others, policy).value.mean() > 0.99 * best.mean()
    assert bj.power.solve(others, "selfish").value.mean() < 0.98 * best.mean()


def test_a_collapse_in_training_is_undone():
    problem = bj.power.multicell(samples=1000)
    report = bj.power.train("gnn", problem, epochs=25, layers=3, rate=0.5).report
    assert report.history["validation_share"][-1] > 0.98
