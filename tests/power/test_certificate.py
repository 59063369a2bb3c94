import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import lambertw

import bitjoule as bj
from benchmarks.peers.published import search
from bitjoule.compiled.jit import entry
from bitjoule.core.method import Run
from bitjoule.power.kernels.network import load_sample
from bitjoule.power.kernels.running import run_kernel
from bitjoule.power.methods.certified import branching
from bitjoule.power.methods.certified.pool import new_pool
from bitjoule.power.methods.objectives import TUNED as OBJECTIVES
from tests.truth import power_value


def network(seed, size, objective, decades=(-1, 4)):
    rng = np.random.default_rng(seed)
    return bj.power.Problem(
        gains=10 ** rng.uniform(*decades, (size, size))
        * (np.eye(size) + (rng.random((size, size)) < 0.9)),
        p_max=10 ** rng.uniform(-2, 1.5, size),
        mu=rng.uniform(0, 8, size) * (rng.random(size) < 0.9),
        p_circuit=10 ** rng.uniform(-2, 1, size),
        weights=rng.uniform(0.2, 3, size),
        noise=rng.uniform(0.5, 2, size),
        objective=objective,
    )


def best_attack(problem, near):
    """The best of a grid, of random points on a log scale, of points close by, and of climbs."""
    rng, size = np.random.default_rng(0), problem.users
    grid = np.array(
        list(
            itertools.product(np.r_[0, np.geomspace(1e-4, 1, int(3000 ** (1 / size)))], repeat=size)
        )
    )
    points = np.r_[grid, 10 ** rng.uniform(-18, 0, (2000, size))] * problem.p_max
    points = np.minimum(
        np.r_[
            points, near * np.exp(rng.normal(size=(500, size)) * 10 ** rng.uniform(-6, 0, (500, 1)))
        ],
        problem.p_max,
    )
    values = power_value(problem, points)
    scale = values.max()

    def climb(start):
        return (
            -scale
            * minimize(
                lambda x: -power_value(problem, np.exp(x)) / scale,
                np.log(start + 1e-40),
                bounds=[(-95, top) for top in np.log(problem.p_max)],
                options={"maxfun": 150},
            ).fun
        )

    return max(scale, *map(climb, points[[values.argmax(), *rng.integers(len(grid), size=2)]]))


@pytest.mark.parametrize("objective", OBJECTIVES)
@given(
    st.integers(0, 10**6),
    st.integers(1, 4),
    st.sampled_from([(-1, 4), (-1, 4), (-15, 15), (13, 15), (-15, -13)]),
)
def test_nothing_exceeds_the_bound_or_beats_the_value(objective, seed, size, decades):
    problem = network(seed, size, objective, decades)
    result = bj.power.solve(problem)
    assert result.certified
    assert result.value == pytest.approx(power_value(problem, result.power), rel=1e-12, abs=0)
    assert best_attack(problem, result.power) <= result.upper_bound <= result.value * (1 + 1e-6)


@pytest.mark.parametrize("objective", OBJECTIVES)
@given(st.integers(0, 10**6), st.integers(1, 30), st.sampled_from([1e-6, 0.05, 1.0]))
def test_the_bound_holds_when_the_search_is_cut_short(objective, seed, boxes, tol):
    problem = network(seed, 6, objective)
    rough = bj.power.solve(problem, bj.power.Global(max_boxes=boxes, tol=tol))
    assert rough.value * (1 - 1e-6) <= bj.power.solve(problem).value <= rough.upper_bound
    assert rough.certified == (rough.upper_bound <= rough.value * (1 + tol))


@entry
def _search_from_nothing(net, control, samples, pool, limits):
    load_sample(net, samples, 0)
    branching.begin_search(net, None, pool, 1e-30)
    samples.bound[0] = branching.search(net, None, pool, control, limits)[0]


@pytest.mark.parametrize("objective", ["wsee", "gee", "sum-rate"])
@given(st.integers(0, 10**6), st.sampled_from([1, 3, 10**5]))
def test_the_bound_holds_from_a_worthless_incumbent(objective, seed, boxes):
    problem, limits = network(seed, 5, objective), branching.Limits(1e-6, 1e-6, boxes, 10**9)

    def call(net, control, samples):
        _search_from_nothing(net, control, samples, new_pool(net, None, 2**20), limits)

    (bound,) = run_kernel(problem, Run(0, np.zeros(1, np.int64)), 1e-6, call).bound
    assert bj.power.solve(problem).value <= bound


def test_one_link_has_a_closed_form():
    gains = 10.0 ** np.arange(-3, 16)
    problem = bj.power.Problem(gains=gains[:, None, None], p_max=1e6)
    snr = np.exp(1 + lambertw((gains / 4 - 1) / np.e).real) - 1
    assert bj.power.solve(problem).value == pytest.approx(
        np.log2(1 + snr) / (4 * snr / gains + 1), rel=1e-8
    )
    assert bj.power.solve(problem, "selfish").power[:, 0] == pytest.approx(snr / gains, rel=1e-9)


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=15)
@given(st.floats(0, 3), st.floats(-2, 0.3))
def test_ordering_interchangeable_links_loses_nothing(objective, own, cross):
    gains = 10**own * np.where(np.eye(4), 1, 10**cross)
    twins, unequal = (
        bj.power.solve(
            bj.power.Problem(gains=gains, mu=4 + apart * np.arange(4), objective=objective)
        )
        for apart in (0, 1e-12)
    )
    assert twins.certified
    assert twins.value == pytest.approx(unequal.value, rel=1e-6)


def test_seven_symmetric_links_are_certified():
    assert bj.power.solve(
        bj.power.Problem(gains=np.where(np.eye(7), 1200, 150), p_max=0.06)
    ).certified


def test_agrees_with_the_published_algorithm():
    problem = bj.power.multicell(samples=10, users=3, bandwidth=1e5, p_max=0.05)
    ours = bj.power.solve(problem)
    for s in range(10):
        value, finished = search(
            *(
                np.array(getattr(problem[s], name))
                for name in ("gains", "p_max", "mu", "p_circuit")
            ),
            1e-2,
            10**6,
        )
        assert finished
        assert ours.value[s] / 1.01 <= value * 1e5 <= ours.upper_bound[s]


def test_a_huge_network_ends_uncertified_with_a_true_bound():
    problem = bj.power.multicell(samples=None, users=120)
    result = bj.power.solve(problem)
    assert not result.certified
    assert result.status == bj.Status.BUDGET
    assert result.upper_bound > result.value >= (1 - 1e-12) * bj.power.solve(problem, "local").value
