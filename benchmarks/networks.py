"""How far the certificate reaches in each scenario, and what side conditions cost."""

import numpy as np

import bitjoule as bj
from benchmarks.timing import duration, header, row, timed
from bitjoule.power.api import FAMILY

# A scenario, its objective, and pairs of links and samples.
REACH = (
    ("multicell", "wsee", ((12, 50), (20, 6), (28, 3))),
    ("rayleigh", "sum-rate", ((10, 50), (20, 10), (30, 3), (50, 2))),
    ("d2d", "sum-rate", ((10, 20), (13, 4), (20, 3), (50, 2))),
    ("cell_free", "sum-rate", ((8, 20), (16, 4), (30, 2))),
    ("cell_free", "max-min", ((20, 100), (200, 20))),
    ("cell_free", "proportional-fair", ((20, 50), (200, 3))),
)
SIDE_CONDITIONS = (
    {},
    {"min_rate": "0.5bit/s/Hz"},
    {"p_total": 0.1},
    {"min_rate": "0.5bit/s/Hz", "objective": "gee"},
    {"min_rate": "0.5bit/s/Hz", "objective": "sum-rate"},
    {"min_rate": "0.5bit/s/Hz", "objective": "least-power"},
)


def median_gap(result):
    return np.median(np.abs(result.bound / result.value - 1)[result.feasible])


def measure(problem, method="global"):
    """The time for a sample, the share that was certified, and the median gap."""
    FAMILY.method(method).compile(problem)
    result, seconds = timed(bj.power.solve, problem, method, threads=1)
    gap = median_gap(result)
    shown = "≤ 1e-6" if gap <= 1e-6 else f"{gap:.1%}"
    return duration(seconds / len(problem)), f"{result.certified.mean():.0%}", shown


def reach():
    header("Scenario", "Objective", "Links", "Samples", "`global`", "Certified", "Median gap")
    for scenario, objective, sizes in REACH:
        for users, samples in sizes:
            problem = FAMILY.generate(scenario, samples=samples, users=users, objective=objective)
            row(f"`{scenario}`", objective, users, samples, *measure(problem))


def side_conditions():
    header("`multicell`, 7 links", "Feasible", "`global`", "Certified", "Median gap")
    for fields in SIDE_CONDITIONS:
        problem = bj.power.multicell(samples=50, users=7, **fields)
        words = ", ".join(f"{name}={value}" for name, value in fields.items())
        feasible = bj.power.solve(problem, "global(max_boxes=1)").feasible.mean()
        row(words or "wsee alone", f"{feasible:.0%}", *measure(problem))


def by_budget():
    header("Median gap after", "0.03 s", "0.3 s", "1.5 s")
    for scenario, users in (("rayleigh", 30), ("d2d", 20)):
        problem = FAMILY.generate(scenario, samples=3, users=users)
        gaps = [measure(problem, f"global(seconds={each})")[2] for each in (0.03, 0.3, 1.5)]
        row(f"`{scenario}`, {users} links", *gaps)


def many_floors():
    """Each link must get 30% of the SINR that all can have together."""
    header("`d2d` with floors", "`global`", "Certified", "Median gap")
    for users in (100, 500, 1000):
        problem = bj.power.d2d(samples=1, users=users, per_hertz=True)
        common = 2 ** bj.power.solve(problem.replace(objective="max-min")).value[0] - 1
        row(f"{users:,} links", *measure(problem.replace(min_sinr=0.3 * common)))


def main():
    reach()
    side_conditions()
    by_budget()
    many_floors()
