"""The certified solver against the published one, and as the network grows."""

import numpy as np

import bitjoule as bj
from benchmarks.peers.published import search
from benchmarks.timing import duration, header, row, timed, wall

LIMITS = 10 ** (np.arange(-30, 21) / 10)


def networks(samples, users, **settings):
    """Each at its own limit, from −30 to 20 dBW."""
    limits = np.random.default_rng(1).choice(LIMITS, (samples, 1))
    return bj.power.multicell(samples=samples, users=users, p_max=limits, seed=1, **settings)


def published(problem, most=2_000_000):
    fields = (
        [np.array(getattr(problem[s], name)) for name in ("gains", "p_max", "mu", "p_circuit")]
        for s in range(len(problem))
    )
    fields = list(fields)
    outcomes, seconds = timed(lambda: [search(*each, 1e-2, most) for each in fields])
    return np.array(outcomes), seconds


def against_published():
    header("Balanced drops", "`global`, to 1e-6", "Published, to 1e-2", "It finished", "Ratio")
    published(networks(1, 2), 1)
    for users, samples in ((4, 1000), (7, 30)):
        problem = networks(samples, users, drops="balanced")
        ours, seconds = timed(bj.power.solve, problem, repeats=9)
        outcomes, theirs = published(problem)
        assert ours.certified.all()
        assert (outcomes[:, 0] * problem.bandwidth <= ours.upper_bound).all()
        over = "" if outcomes[:, 1].all() else "over "
        row(
            f"{users} links",
            duration(seconds / samples),
            over + duration(theirs / samples),
            f"{outcomes[:, 1].mean():.0%}",
            f"{over}{theirs / seconds:,.0f}×",
        )


def by_size():
    header(
        "Uniform drops", "Objective", "`global`", "Certified", "`local`", "Its mean gap", "`sca`'s"
    )
    sizes = [
        (4, 5000, "wsee"),
        (7, 1000, "wsee"),
        (12, 200, "wsee"),
        (20, 40, "wsee"),
        (50, 5, "wsee"),
        (200, 5, "wsee"),
    ]
    for users, samples, objective in [
        *sizes,
        *((12, 200, name) for name in ("gee", "wmee", "sum-rate")),
    ]:
        problem = networks(samples, users, objective=objective)
        methods = ["global", "local"] + ["sca"] * (objective != "wmee")
        exact, local, *sca = bj.power.compare(problem, methods).results.values()
        gaps = [f"{max(np.mean(1 - each.value / exact.value), 0):.4%}" for each in (local, *sca)]
        times = [duration(each.cost.cpu_seconds / samples) for each in (exact, local)]
        row(
            f"{users} links",
            objective,
            times[0],
            f"{exact.certified.mean():.0%}",
            times[1],
            *gaps,
            *[""] * (not sca),
        )


def main():
    bj.power.solve(networks(1, 2))
    against_published()
    by_size()
    _, seconds = wall(lambda: bj.power.solve(bj.power.multicell().at_each_p_max(LIMITS)), repeats=3)
    print(
        f"\nDrawing and labelling 102,000 samples of 4 links takes {duration(seconds)} on every "
        "core."
    )
