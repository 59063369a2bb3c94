"""What the sweep engine costs, and what a second core gives."""

import tempfile
from pathlib import Path

import numpy as np

import bitjoule as bj
from benchmarks.interfaces import command
from benchmarks.timing import duration, header, row, wall
from bitjoule.studies.plan import Plan
from bitjoule.studies.study import read_study

METHODS, SAMPLES, ELEMENTS, SNRS = ["dual", "ao"], 1500, [16, 32], [0, 10, 20]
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


def rayleigh(rng, elements, snr_db):
    hops = rng.normal(size=(2, elements, 4)) + 1j * rng.normal(size=(2, elements, 4))
    return bj.ris.Problem(bs_ris=hops[0], ris_user=hops[1].T, power=10 ** (snr_db / 10), noise=4)


def own_directly():
    for elements in ELEMENTS:
        for snr_db in SNRS:
            drawn = [rayleigh(np.random.default_rng(i), elements, snr_db) for i in range(SAMPLES)]
            links = {
                name: [getattr(each, name) for each in drawn] for name in ("bs_ris", "ris_user")
            }
            problem = drawn[0].replace(**links)
            for method in METHODS:
                bj.ris.solve(problem, method, threads=1)


def own_scenario(study):
    study = study | {"scenario": study["scenario"] | {"name": rayleigh}}
    with tempfile.TemporaryDirectory() as folder:
        direct = wall(own_directly)[1]
        swept = wall(bj.sweep, study, folder, workers=1)[1]
    header("Own scenario in a loop, one core", "Sweep, one worker")
    row(duration(direct), f"{duration(swept)} ({swept / direct - 1:+.1%})")


def planning(study):
    """All that comes before the first task, for 10,000 points."""

    def seconds(**scenario):
        return wall(lambda: Plan(read_study(study | {"samples": 50, "scenario": scenario})))[1]

    sizes = {"elements": range(1, 101), "snr_db": range(-50, 50)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "channels.npz"
        bj.ris.rician().save(file)
        times = [
            seconds(name="rician", **sizes),
            seconds(name=rayleigh, **sizes),
            seconds(file=file, power=range(1, 101), noise=range(1, 101)),
        ]
    header("Planning 10,000 points of `rician`", "Of one's own scenario", "Of a file")
    row(*map(duration, times))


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
    own_scenario(study)
    planning(study)
