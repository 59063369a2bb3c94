"""Floors at a pole, at a limit and near saturation, against exact rational arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from bitjoule.power.kernels import poles
from tests.power.attacks import OBJECTIVES
from tests.truth import power_value

POLE = {"gains": np.full((2, 2), 1e-7), "noise": "-120dBm", "min_sinr": "0dB"}
exactly = np.frompyfunc(Fraction, 1, 1)


def rules_of(one):
    """A and b in A·p ≥ b."""
    if one.min_sinr is None:
        sinrs = np.array([Fraction(2 ** int(rate) - 1) for rate in one.min_rate])
    else:
        sinrs = exactly(one.min_sinr)
    gains = exactly(one.gains)
    rules = -sinrs[:, None] * gains
    leaked = 0 if one.self_interference is None else sinrs * exactly(one.self_interference)
    np.fill_diagonal(rules, gains.diagonal() - leaked)
    return rules, sinrs * exactly(one.noise)


def least_powers(one):
    """Whatever the limits are. None if there are none."""
    rows = np.column_stack(rules_of(one))
    for i in range(one.users):
        if rows[i, i] <= 0:
            return None
        pivot_row = rows[i] / rows[i, i]
        rows -= np.outer(rows[:, i], pivot_row)
        rows[i] = pivot_row
    return rows[:, -1]


def round_network(seed):
    """Every receiver hears as much as its floor can bear, or very nearly so."""
    rng = np.random.default_rng(seed)
    size, sinr = rng.integers(1, 5), rng.choice([1, 3, 7, 10, 0.5, 0.1])
    heard = rng.integers(rng.integers(2), 4, (size, size)) * rng.choice([1, 0.1, 1e-7, 1e13])
    if seed % 2 and size > 1:
        np.fill_diagonal(heard, 0)
    own = sinr * heard.sum(1) * (1 + rng.choice([0, 0, 0, 4e-16, -4e-16, 1e-14, 1e-11, 1e-7]))
    floor = {"min_rate": np.log2(1 + sinr)} if sinr in (3, 7) else {"min_sinr": sinr}
    return bj.power.Problem(
        gains=heard * (1 - np.eye(size)) + np.diag(own),
        self_interference=heard.diagonal() if heard.diagonal().any() else None,
        noise=rng.choice([1, 1e-15]),
        p_max=rng.choice([1, 1e9, 1e20]),
        **floor,
    )


@pytest.mark.parametrize("p_max", [1, 1e9])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_pole_is_proved_out_of_reach(objective, p_max):
    problem = bj.power.Problem(**POLE, p_max=p_max, objective=objective)
    result = bj.power.solve(problem)
    assert (result.status, result.certified) == (bj.Status.INFEASIBLE, True)
    for method in ["local"] if objective == "wmee" else ["local", "sca"]:
        assert not bj.power.solve(problem, method).feasible


def test_the_slack_forgives_a_given_answer_but_no_solver():
    problem = bj.power.Problem(**POLE, objective="least-power")
    assert bj.power.evaluate(problem, [1, 1]).feasible
    assert not bj.power.solve(problem, "general(starts=2)").feasible


@settings(max_examples=300)
@given(st.integers(0, 10**6))
def test_least_power_is_that_of_exact_arithmetic(seed):
    problem = round_network(seed).replace(objective="least-power")
    least, result = least_powers(problem), bj.power.solve(problem)
    assert result.certified
    used = np.inf if least is None else (least / exactly(problem.p_max)).max()
    if not 1 < used < 1 + 1e-8:
        assert result.feasible == (used <= 1)
    if result.feasible:
        assert result.power == pytest.approx(least.astype(float), rel=1e-7, abs=0)
        assert Fraction(result.lower_bound) <= least.sum()


@pytest.mark.parametrize("objective", OBJECTIVES[:-1])
@given(st.integers(0, 10**6))
def test_every_objective_keeps_the_exact_floors(objective, seed):
    problem = round_network(seed).replace(objective=objective)
    least = least_powers(problem)
    result = bj.power.solve(problem, bj.power.Global(max_boxes=200))
    used = np.inf if least is None else (least / exactly(problem.p_max)).max()
    if not 1 < used < 1 + 1e-8:
        assert result.feasible == (used <= 1)
    if not result.feasible:
        assert result.certified
    elif used <= 1:
        assert (result.power >= (1 - 1e-6) * least).all()
        for factor in (1, 1 / used):
            assert power_value(problem, (factor * least).astype(float)) <= result.upper_bound


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(("excess", "feasible"), [(0, True), (1e-7, False), (1e-11, False)])
def test_a_floor_that_takes_the_whole_limit(objective, excess, feasible):
    problem = bj.power.Problem(
        gains=[[1e-7, 0], [1e-8, 1e-7]],
        noise="-120dBm",
        p_max=["-40dBm", "-30dBm"],
        min_sinr=[10 * (1 + excess), 1],
        objective=objective,
    )
    result = bj.power.solve(problem)
    assert (result.feasible, result.certified) == (feasible, True)


@pytest.mark.parametrize("noise", [1, 3])
@pytest.mark.parametrize("objective", ["sum-rate", "max-min", "proportional-fair", "wsee", "gee"])
def test_a_floor_that_self_interference_nearly_cancels(objective, noise):
    problem = bj.power.Problem(
        gains=[[1e13, 0], [100, 10]],
        self_interference=[19e13, 0],
        weights=[0, 1],
        min_sinr=[0.052631578947367495, 0],
        noise=noise,
        mu=0,
        objective=objective,
    )
    power = np.array([least_powers(problem)[0], 1], float)
    assert power[0] == pytest.approx(0.2993 * noise, rel=1e-3)
    result = bj.power.solve(problem)
    assert result.certified
    assert result.power == pytest.approx(power, rel=1e-6)
    assert power_value(problem, power) <= result.upper_bound


def test_a_rate_floor_that_self_interference_nearly_cancels():
    """The floor's SINR is √2 − 1."""
    leak, root = 2.414213562373, Fraction(math.isqrt(2 * 10**80), 10**40)
    problem = bj.power.Problem(
        gains=[[1]], self_interference=leak, min_rate=0.5, p_max=1e20, objective="least-power"
    )
    least = (root - 1) / (1 - (root - 1) * Fraction(leak))
    assert bj.power.solve(problem).value == pytest.approx(float(least), rel=1e-12)


def test_a_pole_among_too_many_links_is_not_certified(monkeypatch):
    monkeypatch.setattr(poles, "_MOST_FLOORS", 1)
    result = bj.power.solve(bj.power.Problem(**POLE, p_max=1e9, objective="least-power"))
    assert (result.feasible, result.certified) == (False, False)


def test_the_rates_of_an_answer_can_be_asked_for_as_floors():
    problem = bj.power.multicell(samples=200, objective="least-power", min_sinr=0)
    rates = bj.power.solve(problem, "full-power").rates
    result = bj.power.solve(problem.replace(min_sinr=None, min_rate=rates, min_rate_unit="bit/s"))
    assert result.power == pytest.approx(1, rel=1e-6)


def test_max_min_spends_what_the_optimum_spends():
    """Near the pole, the optimum is the Perron vector for the link that meets its limit."""
    problem = bj.power.d2d(samples=100, objective="max-min")
    result = bj.power.solve(problem)
    assert result.spent.mean() == pytest.approx(23.96, abs=0.01)
    for gains, power in zip(problem.gains[:20], result.power, strict=False):
        own = gains.diagonal()[:, None]
        coupling = (gains * (1 - np.eye(10)) + np.eye(10)[power.argmax()] / 10) / own
        roots, vectors = np.linalg.eig(coupling)
        perron = np.abs(vectors[:, roots.real.argmax()])
        assert power == pytest.approx(10 * perron / perron[power.argmax()], rel=1e-5)


@pytest.mark.parametrize("objective", ["max-min", "wmee", "proportional-fair", "least-power"])
def test_powers_do_not_depend_on_tol(objective):
    problem = bj.power.d2d(samples=20, min_sinr="-30dB", objective=objective)
    usual = bj.power.solve(problem).power
    for method in ("global(tol=0.1)", "global(tol=1e-10)", "local"):
        assert bj.power.solve(problem, method).power == pytest.approx(usual, rel=1e-4, abs=0)


def test_wmee_gives_each_link_the_least_power_for_the_optimum():
    problem = bj.power.Problem(gains=np.diag([3, 300]), objective="wmee")
    result = bj.power.solve(problem)
    assert result.power[0] == pytest.approx(problem.caps()[0, 0], rel=1e-5)
    assert problem.efficiencies(result.power) == pytest.approx(result.value, rel=1e-10)
    assert result.power[1] < problem.caps()[0, 1]
