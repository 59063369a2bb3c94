"""Time and memory as problems grow, and the cost of one small call."""

import tracemalloc

import bitjoule as bj
from benchmarks.timing import duration, header, row, timed, wall


def steps():
    header("N (M = K = 4)", "Time per step", "Per step and element", "Per sample")
    for elements in (100, 1000, 10_000, 100_000):
        problem = bj.ris.rician(samples=None, elements=elements, snr_db=-10)
        count = len(bj.ris.solve(problem, history=True).history)
        seconds = timed(bj.ris.solve, problem, repeats=3)[1]
        row(
            f"{elements:,}",
            duration(seconds / count),
            duration(seconds / count / elements),
            duration(seconds),
        )


def batches():
    header(
        "100,000 samples",
        "One core",
        "Every core",
        "Speed-up",
        "Input and result",
        "Memory beyond those",
    )
    for name, family, problem in (
        ("RIS, N = 32", bj.ris, bj.ris.rician(samples=100_000)),
        ("Power, 7 links", bj.power, bj.power.multicell(samples=100_000, users=7)),
    ):
        family.solve(problem[:10])
        one, every = (wall(family.solve, problem, threads=threads)[1] for threads in (1, None))
        tracemalloc.start()
        result = family.solve(problem)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        given, kept = (
            sum(array.nbytes for array in each.arrays().values()) for each in (problem, result)
        )
        row(
            name,
            duration(one),
            duration(every),
            f"{one / every:.2f}",
            f"{(given + kept) / 1e6:.0f} MB",
            f"{(peak - kept) / 1e6:.0f} MB",
        )


def calls():
    header("A sample", "In a loop, a call for each", "In one batch")
    for name, family, problem in (
        ("RIS, N = 32", bj.ris, bj.ris.rician(samples=1000)),
        ("Power, 4 links", bj.power, bj.power.multicell(samples=1000)),
    ):
        samples = [problem[index] for index in range(len(problem))]
        looped = timed(list, map(family.solve, samples))[1]
        batched = timed(family.solve, problem, threads=1)[1]
        row(name, duration(looped / len(problem)), duration(batched / len(problem)))


def main():
    steps()
    batches()
    calls()
