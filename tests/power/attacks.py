"""Random networks with side conditions, and searches for points that would beat a bound."""

import itertools

import numpy as np
from scipy.optimize import minimize

import bitjoule as bj
from tests.truth import power_feasible, power_floors, power_rates, power_value

SEARCHED = ("wsee", "gee", "sum-rate")
OBJECTIVES = (*SEARCHED, "wmee", "max-min", "proportional-fair", "least-power")
DECADES = [(-1, 4), (-1, 2), (4, 9), (-6, 6), (-9, -6)]


def constrained_network(seed, size, objective, decades=(-1, 4), twins=False, reach=None):
    """With the powers whose rates, times `reach`, are its floors. Some links have none."""
    rng = np.random.default_rng(seed)

    def each(low, high, present=1.0):
        values = 10 ** rng.uniform(low, high, size) * (rng.random(size) < present)
        return np.r_[values[-1], values[1:]] if twins else values

    gains = 10 ** rng.uniform(*decades, (size, size)) * (rng.random((size, size)) < 0.9)
    gains *= 10 ** rng.uniform(-2, 0)
    if twins:  # the first link and the last
        order = np.r_[size - 1, 1 : size - 1, 0] if size > 1 else [0]
        gains = gains + gains[order][:, order]
    np.fill_diagonal(gains, each(*decades))
    weights = each(-0.7, 0.5, 0.85)
    problem = bj.power.Problem(
        gains=gains,
        p_max=each(-2, 1),
        mu=each(-1, 1, 0.9),
        p_circuit=each(-2, 1),
        weights=weights if weights.any() else 1,
        noise=each(-0.3, 0.3),
        self_interference=gains.diagonal() * each(-4, 0.5, 0.8) if rng.random() < 0.5 else None,
    )
    if seed % 5 == 0:
        problem = problem.replace(snr_gap=1 + problem.p_circuit, pre_log=0.6)
    known = problem.p_max * each(-3, 0)
    if rng.random() < 0.5:
        problem = problem.replace(p_total=known.sum() * 10 ** rng.uniform(1e-9, 1))
    if reach or objective == "least-power" or rng.random() < 0.7:
        share = reach or rng.choice([0.1, 0.7, 0.99, 0.999999])
        problem = problem.replace(min_rate=share * power_rates(problem, known) * each(0, 0, 0.7))
    return problem.replace(objective=objective), known


def best_attack(problem, *known):
    """The best value at which the floors hold exactly, with less as better for `least-power`.

    It tries a grid, random points, points near and between the known ones, and climbs.
    None if it finds no such point.
    """
    rng, size = np.random.default_rng(0), problem.users
    sign = -1 if problem.objective == "least-power" else 1
    levels = np.r_[0, np.geomspace(1e-4, 1, int(2000 ** (1 / size)))]
    grid = np.array(list(itertools.product(levels, repeat=size)))
    points = [np.r_[grid, 10 ** rng.uniform(-12, 0, (1000, size))] * problem.p_max, known]
    for centre in known:
        spread = rng.normal(size=(500, size)) * 10 ** rng.uniform(-6, 0, (500, 1))
        points.append(np.minimum(centre * np.exp(spread), problem.p_max))
    points = np.concatenate(points)
    points = points[power_feasible(problem, points)]
    if not len(points):
        return None
    values = sign * power_value(problem, points)
    starts = points[[values.argmax(), *rng.integers(len(points), size=2)]]
    ends = [_climb(problem, start, sign / (abs(values.max()) + 1e-300)) for start in starts]
    shares = np.r_[0, np.geomspace(1e-12, 1, 25)][:, None, None]
    points = ((1 - shares) * np.array(ends) + shares * starts).reshape(-1, size)
    points = points[power_feasible(problem, points)]
    return sign * np.r_[values, sign * power_value(problem, points)].max()


def _climb(problem, start, factor):
    floors = power_floors(problem)

    def slacks(x):
        power = np.exp(x)
        over = power_rates(problem, power)[floors > 0] / floors[floors > 0]
        spare = 1 if problem.p_total is None else 1 - power.sum() / problem.p_total
        return np.r_[np.log(over + 1e-300), spare] - 1e-10

    found = minimize(
        lambda x: -factor * power_value(problem, np.exp(x)),
        np.log(start + 1e-9 * problem.p_max),
        method="SLSQP",
        bounds=[(-70, top) for top in np.log(problem.p_max)],
        constraints={"type": "ineq", "fun": slacks},
        options={"maxiter": 25, "ftol": 1e-12},
    )
    return np.minimum(np.exp(found.x), problem.p_max)
