"""The default method on real surfaces, beside what one would do without it."""

import itertools

import numpy as np

import bitjoule as bj
from benchmarks.timing import duration, header, row, timed


def solved(problem, method="dual"):
    """The mean value, and the CPU time per sample."""
    (each,) = bj.ris.compare(problem, [method]).rows
    return each.mean, each.cpu_seconds


def exhaustive(problem):
    """The best precoder at every setting of one sample's 1-bit phases."""
    phases = np.array(list(itertools.product([0, np.pi], repeat=problem.elements)))
    every = bj.ris.Problem(direct=problem.channel(phases), power=problem.power, noise=problem.noise)
    return bj.ris.solve(every).value.max()


def discrete():
    small = bj.ris.rician(samples=20, elements=10, phase_bits=1, seed=1)
    best = np.mean([exhaustive(small[s]) for s in range(20)])
    row(
        "1 bit, N = 10",
        "exhaustive search",
        f"{solved(small)[0] / best - 1:+.2%}",
        duration(solved(small)[1]),
        "",
    )
    continuous = solved(bj.ris.rician(elements=64, seed=1))[1]
    for bits, elements in ((1, 64), (2, 64), (3, 64), (1, 1024)):
        problem = bj.ris.rician(elements=elements, phase_bits=bits, seed=1)
        mean, seconds = solved(problem)
        ratio = f"{seconds / continuous:.1f}× continuous" * (elements == 64)
        row(
            f"{bits} bit, N = {elements}",
            "`rounded`",
            f"{mean / solved(problem, 'rounded')[0] - 1:+.1%}",
            duration(seconds),
            ratio,
        )


def imperfect():
    lossy, ideal = bj.ris.rician(min_amplitude=0.2, seed=1), bj.ris.solve(bj.ris.rician(seed=1))
    (mean, seconds) = solved(lossy)
    ignoring = bj.ris.evaluate(lossy, ideal.precoder, ideal.phases).value.mean()
    row(
        "`min_amplitude` 0.2",
        "the ideal design",
        f"{mean / ignoring - 1:+.1%}",
        duration(seconds),
        "",
    )
    for error in (1e-4, 1e-3, 0.01, 0.1, 1):
        problem = bj.ris.rician(csi_error=error, seed=1)
        mean, seconds = solved(problem)
        row(
            f"`csi_error` {error:g}",
            "`trusting`",
            f"{mean / solved(problem, 'trusting')[0] - 1:+.1%}",
            duration(seconds),
            "",
        )


def tracking():
    path = bj.ris.moving(seed=1)
    steps = [path[i] for i in range(len(path))]

    def follow():
        results = [None]
        for step in steps:
            results.append(bj.ris.solve(step, start=results[-1]))
        return results[1:]

    fresh, slow = timed(lambda: [bj.ris.solve(step) for step in steps], repeats=3)
    tracked, fast = timed(follow, repeats=3)
    share = sum(each.value for each in tracked) / sum(each.value for each in fresh)
    row(
        "1,000 steps at correlation 0.99",
        "fresh solves",
        f"{share - 1:+.2%}",
        duration(fast / len(steps)),
        f"{fast / slow:.2f} of theirs",
    )


def efficiency():
    problem, powers = bj.ris.rician(seed=1), np.geomspace(1e-2, 1e3, 101)
    grid, slow = timed(
        lambda: [
            bj.ris.solve(problem.replace(power=each)).value / (1.2 * each + 10.32)
            for each in powers
        ]
    )
    mean, seconds = solved(
        problem.replace(objective="energy-efficiency", mu=1.2, p_circuit=10, p_element=0.01)
    )
    row(
        "energy efficiency",
        "a grid of 101 powers",
        f"{mean / np.max(grid, 0).mean() - 1:+.2%}",
        duration(seconds),
        f"{seconds * len(problem) / slow:.2f} of its",
    )


def main():
    header("Setting", "Against", "Mean value", "CPU time", "Relative time")
    for part in (discrete, imperfect, tracking, efficiency):
        part()
