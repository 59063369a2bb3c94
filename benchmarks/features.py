"""Each RIS feature's first solve in a new process, and its time at ten times the usual size."""

import multiprocessing
import os
import tempfile
from unittest.mock import patch

import numpy as np

import bitjoule as bj
from benchmarks import wide
from benchmarks.timing import duration, header, row, timed, wall


def harmonic_mean(design):
    return 1 / (1 / (design.rates + 1e-9)).mean()


CASES = {
    "Sum rate": {},
    "Sum rate at 120 dB": {"power": 1e12},
    "Energy efficiency": {"objective": "energy-efficiency", "p_circuit": 1},
    **wide.CASES,
    "2 bits": {"phase_bits": 2},
    "Channel error 0.01": {"csi_error": 0.01},
    "Channel error and 2 bits": {"csi_error": 0.01, "phase_bits": 2},
    "Your own objective": {"objective": harmonic_mean},
}


def drawn(name, samples, factor=1):
    settings = {"power": 1, "users": 4} | CASES[name]
    settings["users"] *= factor
    if "sides" in settings:
        settings["sides"] = np.repeat(settings["sides"], factor)
    return bj.ris.rician(
        samples=samples, seed=2, noise=1, elements=32 * factor, antennas=4 * factor, **settings
    )


def first_solve(name):
    return wall(bj.ris.solve, drawn(name, 1))[1]


def in_new_processes(name):
    """The first solve with empty caches, and then with what that left in them."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"NUMBA_CACHE_DIR": folder, "BITJOULE_CACHE_DIR": folder}
        for _ in range(2):
            with (
                patch.dict(os.environ, caches),
                multiprocessing.get_context("spawn").Pool(1) as pool,
            ):
                yield pool.apply(first_solve, [name])


def sample_seconds(problem):
    bj.ris.solve(problem)
    return timed(bj.ris.solve, problem)[1] / len(problem)


def main():
    header("Feature", "First ever", "In a later process", "Usual size", "Ten times each size")
    for name in CASES:
        times = *in_new_processes(name), *map(sample_seconds, (drawn(name, 20), drawn(name, 1, 10)))
        row(name, *map(duration, times))
