"""Time and memory as problems grow, and the cost of one small call."""

import tracemalloc

import bitjoule as bj
from benchmarks.timing import duration, header, row, timed, wall
from bitjoule.power.methods.certified import branching
from bitjoule.ris.kernels import precoding
from bitjoule.ris.methods.dual import search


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


def overhead(family, problem, kernels, calls=3000):
    """The time of one call, and the part of it spent outside the kernels."""
    inside, originals = [], [getattr(module, name) for module, name in kernels]
    for (module, name), kernel in zip(kernels, originals, strict=True):
        setattr(module, name, lambda *args, kernel=kernel: inside.append(wall(kernel, *args)[1]))
    whole = wall(lambda: [family.solve(problem) for _ in range(calls)])[1]
    for (module, name), kernel in zip(kernels, originals, strict=True):
        setattr(module, name, kernel)
    return duration(whole / calls), duration((whole - sum(inside)) / calls)


def main():
    steps()
    batches()
    header("One sample in a loop", "A call", "Outside the kernels")
    row(
        "RIS, N = 32",
        *overhead(
            bj.ris, bj.ris.rician(samples=None), [(search, "race"), (precoding, "_downlink")]
        ),
    )
    row(
        "Power, 4 links",
        *overhead(bj.power, bj.power.multicell(samples=None), [(branching, "certify")]),
    )
