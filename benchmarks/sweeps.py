"""What the sweep engine costs, and what a second core gives."""

import tempfile
from pathlib import Path

import bitjoule as bj
from benchmarks.interfaces import command
from benchmarks.timing import duration, header, row, wall

METHODS, SAMPLES, ELEMENTS, SNRS = ["dual", "ao"], 3000, [16, 32], [0, 10, 20]
SMALL = """
kind = "ris"
methods = ["dual", "ao"]
[scenario]
name = "rician"
elements = [4, 32]
snr_db = [-20, 0, 20]
"""


def directly():
    for elements in ELEMENTS:
        for snr_db in SNRS:
            problem = bj.ris.rician(samples=SAMPLES, elements=elements, snr_db=snr_db)
            for method in METHODS:
                bj.ris.solve(problem, method, threads=1)


def main():
    bj.ris.compare(bj.ris.rician(samples=1), METHODS)
    study = {
        "kind": "ris",
        "methods": METHODS,
        "samples": SAMPLES,
        "scenario": {"name": "rician", "elements": ELEMENTS, "snr_db": SNRS},
    }
    with tempfile.TemporaryDirectory() as name:
        folder, direct = Path(name), wall(directly)[1]
        one, two = (
            wall(bj.sweep, study, folder / str(workers), workers=workers)[1] for workers in (1, 2)
        )
        (folder / "small.toml").write_text(SMALL)
        small = wall(command, "sweep small.toml -o small", folder)[1]
    header(
        "`solve` in a loop, one core",
        "Sweep, one worker",
        "Sweep, two workers",
        "A small sweep, by the command",
    )
    row(
        duration(direct),
        f"{duration(one)} ({one / direct - 1:+.1%})",
        f"{duration(two)} ({one / two:.2f} times as fast)",
        duration(small),
    )
