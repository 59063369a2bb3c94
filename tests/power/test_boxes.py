"""The cuts and bounds on their own. In a search, an optimal incumbent would hide their faults."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bitjoule as bj
from bitjoule.compiled.jit import entry
from bitjoule.core.method import Run
from bitjoule.power.kernels import rows
from bitjoule.power.kernels.floors import reach_floors
from bitjoule.power.kernels.network import GEE, price_consumption
from bitjoule.power.kernels.running import run_kernel, sides_unless_plain
from bitjoule.power.kernels.sides import load_either
from bitjoule.power.methods.certified import boxes
from bitjoule.power.methods.certified.constrained_bound import upper_bound_within
from bitjoule.power.methods.certified.constrained_cuts import contract_within
from bitjoule.power.methods.certified.twins import find_twins
from tests.power.attacks import DECADES, SEARCHED, constrained_network
from tests.truth import power_feasible, power_rates, power_value

PLAIN = {"min_rate": None, "p_total": None, "self_interference": None}


@entry
def _examine(net, samples, sides, twins, box, rounds, price, surcharge):
    """Contract `box` in place, and return the bound on the priced objective."""
    load_either(net, sides, samples, 0)
    if sides is not None:
        reach_floors(net, sides)
    find_twins(net, twins)
    for i in range(net.size):
        net.state[rows.POWER_MAX, i] = min(box[1, i], net.parameters[rows.P_MAX, i])
        net.state[rows.POWER_MIN, i] = min(box[0, i], net.state[rows.POWER_MAX, i])
        net.state[rows.ANCHOR, i] = box[2, i]
    fixed = price_consumption(net, price) if net.objective == GEE else 0.0
    boxes.bound_interference(net)
    for _ in range(rounds):
        if sides is None:
            contraction = boxes.contract(net, twins, surcharge)
        else:
            contraction = contract_within(net, twins, surcharge)
        if contraction == boxes.Contraction.EMPTY:
            return -np.inf
    upper = np.inf
    for _ in range(3):
        bound = (
            boxes.upper_bound(net) if sides is None else upper_bound_within(net, sides, abs(upper))
        )
        upper = min(upper, bound)
    return upper - fixed


def bound_of(problem, box, rounds=0, price=0.0, surcharge=0.0):
    sides, twins = sides_unless_plain(problem), np.empty(problem.users, np.int64)

    def call(net, _, samples):
        samples.bound[0] = _examine(net, samples, sides, twins, box, rounds, price, surcharge)

    return run_kernel(problem, Run(0, np.zeros(1, np.int64)), 1e-6, call).bound[0]


def priced_value(problem, power, price):
    if problem.objective != "gee":
        return power_value(problem, power)
    drawn = (problem.mu * power + problem.p_circuit).sum(-1)
    return power_rates(problem, power) @ problem.weights - price * drawn


def box_around(rng, problem, centre, least_margin):
    margins = 10 ** rng.uniform(np.log10(least_margin), rng.uniform(-2, 1), (2, problem.users))
    low = centre * np.maximum(1 - margins[0], 0)
    high = np.minimum(centre + margins[1] * (centre + 1e-3 * problem.p_max), problem.p_max)
    return np.array([low, high, rng.uniform(low, high)])


def check_bounds(objective, seed, size, decades):
    problem, known = constrained_network(seed, size, objective, decades)
    problem, rng = problem.replace(**PLAIN) if seed % 4 == 0 else problem, np.random.default_rng(0)
    price = float(power_value(problem, known))
    for _ in range(10):
        box = box_around(rng, problem, known, 1e-5)
        box[:, problem.limits()[0] == 0] = 0
        shares = np.clip(rng.uniform(-0.5, 1.5, (1000, size)), 0, 1)
        points = np.r_[box[0] + shares * (box[1] - box[0]), [np.clip(known, box[0], box[1])]]
        points = points[power_feasible(problem, points)]
        reached = priced_value(problem, points, price).max(initial=-np.inf)
        assert reached <= bound_of(problem, box, price=price)


def check_cuts(objective, seed, size, decades):
    twins = seed % 3 == 0
    problem, _ = constrained_network(seed, size, objective, decades, twins)
    problem, rng = problem.replace(**PLAIN) if seed % 4 == 0 else problem, np.random.default_rng(0)
    best = bj.power.solve(problem, bj.power.Global(tol=1e-10, max_boxes=30_000))
    power, value = best.power.copy(), float(best.value)
    if twins:
        power[[-1, 0]] = np.sort(power[[0, -1]])
    price = value * rng.uniform(0.9, 1)
    slack = 1e-9 * (power_rates(problem, power) @ problem.weights if objective == "gee" else value)
    for _ in range(10 if best.upper_bound <= (1 + 1e-6) * value else 0):
        box = box_around(rng, problem, power, 3e-3)
        box[0, problem.weights == 0] = 0  # of its maximisers, the search keeps the least
        box[0, power < 1e-6 * problem.p_max] = 0  # the exact maximiser may have 0 there
        bound = bound_of(problem, box, 6, price, 1.001 * value - price)
        assert bound >= priced_value(problem, power, price) - 1e3 * slack


@pytest.mark.parametrize("objective", SEARCHED)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from(DECADES))
def test_no_feasible_point_of_a_box_exceeds_its_bound(objective, seed, size, decades):
    check_bounds(objective, seed, size, decades)


@pytest.mark.parametrize("objective", SEARCHED)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from(DECADES))
def test_contraction_keeps_the_maximiser(objective, seed, size, decades):
    check_cuts(objective, seed, size, decades)
