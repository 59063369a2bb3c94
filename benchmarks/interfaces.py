"""The command from start to finish, and files, scenarios and figures through the library."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import bitjoule as bj
from benchmarks.timing import duration, header, row, wall


def command(line, folder, **environment):
    arguments = [sys.executable, "-m", "bitjoule", *line.split()]
    subprocess.run(
        arguments, cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )


def commands(folder):
    header("Command", "First time", "After that")
    for line in (
        "--help",
        "ris solve --help",
        "ris generate -o channels.mat",
        "ris solve channels.mat -o result.mat",
        "ris evaluate channels.mat result.mat",
        "ris compare channels.mat --plot table.pdf",
        "power generate -o gains.npz",
        "power solve gains.npz -o result.csv",
    ):
        first, later = (
            wall(command, line, folder, repeats=repeats, NUMBA_CACHE_DIR=str(folder / "cache"))[1]
            for repeats in (1, 3)
        )
        row(f"`bitjoule {line}`", duration(first), duration(later))


def files(folder):
    header(
        "100,000 RIS samples, N = 32",
        "Write problem",
        "Read problem",
        "Write result",
        "Read result",
    )
    problem, drawing = wall(bj.ris.rician, samples=100_000)
    result = bj.ris.solve(problem, "random")
    for suffix in (".npz", ".h5", ".mat", ".csv"):
        path = folder / f"large{suffix}"
        cells = (
            ["", ""]
            if suffix == ".csv"
            else [duration(wall(step, path)[1]) for step in (problem.save, bj.ris.load)]
        )
        row(
            suffix,
            *cells,
            *(duration(wall(step, path)[1]) for step in (result.save, bj.ris.load_result)),
        )
    geometric, multicell = (
        wall(scenario, samples=100_000)[1] for scenario in (bj.ris.geometric, bj.power.multicell)
    )
    scoring = wall(bj.ris.evaluate, problem, result.precoder, result.phases)[1]
    print(
        f"\nDrawing 100,000 samples takes {duration(drawing)} for `rician`, {duration(geometric)} "
        "for `geometric` and "
        f"{duration(multicell)} for `multicell`. `evaluate` scores the first in "
        f"{duration(scoring)}."
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
        files(Path(folder))
