"""Timing, and Markdown tables."""

import time

from bitjoule.core.tables import with_prefix


def timed(function, *args, repeats=1, clock=time.process_time, **keywords):
    """The function's result and its median time, CPU by default."""
    times = []
    for _ in range(repeats):
        started = clock()
        result = function(*args, **keywords)
        times.append(clock() - started)
    return result, sorted(times)[repeats // 2]


def wall(function, *args, **keywords):
    return timed(function, *args, clock=time.perf_counter, **keywords)


def duration(seconds):
    return with_prefix(seconds, "s").replace("us", "µs")


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
