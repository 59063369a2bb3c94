"""The manual's tables say what the code does."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import bitjoule as bj
from bitjoule.ris import objectives
from bitjoule.ris.api import FAMILY

DOCS = Path(__file__).parents[1] / "docs"
API = (DOCS / "api.md").read_text("utf-8")
FEATURES = {
    "Energy efficiency": {"objective": "energy-efficiency", "p_circuit": 1},
    "Max-min": {"objective": "max-min"},
    "Proportional-fair": {"objective": "proportional-fair"},
    "Least power": {"objective": "least-power", "min_rate": 1},
    "Floors": {"min_rate": 1},
    "Your own": {"objective": lambda design: design.rates[0]},
    "User antennas, carriers": {"user_antennas": 2, "carriers": 2},
    "Antenna or station limits": {"antenna_power": 1},
    "Active, STAR, blocks": {"surface": "beyond-diagonal"},
    "Discrete": {"phase_bits": 1},
    "Lossy": {"min_amplitude": 0.5},
    "`csi_error`": {"csi_error": 0.1},
}


def honours_table():
    groups = {}
    problems = [bj.ris.rician(samples=1, elements=4, **each) for each in FEATURES.values()]
    for name, method in FAMILY.methods.items():
        cells = tuple("" if method().ignores(problem) else "✓" for problem in problems)
        groups.setdefault(cells, []).append(f"`{name}`")
    rows = [["", *map(", ".join, groups.values())], ["---"] * (len(groups) + 1)]
    rows += zip(FEATURES, *groups, strict=True)
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def test_the_table_of_what_methods_honour():
    table = honours_table()
    assert table in (DOCS / "ris.md").read_text("utf-8"), f"Put this in docs/ris.md:\n{table}"


@pytest.mark.parametrize("package", ["ris", "power", "quantum", "plots", None])
def test_every_public_name_is_listed(package):
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", API))))
    assert set((getattr(bj, package) if package else bj).__all__) - listed <= {"__version__"}


def test_every_listed_name_exists():
    for package, name in re.findall(r"`(ris|power|quantum|plots)\.(\w+)", API):
        assert hasattr(getattr(bj, package), name)


def test_listed_defaults_are_the_real_ones():
    rows = re.findall(r"^\| `(ris|power)\.([A-Z]\w+)`.*?\|(.*)", API, re.M)
    assert len(rows) > 10
    for package, name, options in rows:
        defaults = {f.name: f.default for f in dataclasses.fields(vars(getattr(bj, package))[name])}
        for option, text in re.findall(r"`(\w+)=([^`π]*)`", options):
            assert defaults[option] == eval(text)


def test_listed_arguments_exist():
    for name, arguments in re.findall(r"^\| `(solve|compare|load|sweep)\((.*?)\)`", API, re.M):
        real = inspect.signature(getattr(bj if name == "sweep" else bj.ris, name)).parameters
        assert re.findall(r"(?<!=)\b[a-z_]+", arguments) == list(real)


def test_a_new_objective_is_one_class_and_one_line(monkeypatch):
    names = {}
    exec(
        re.search(r"```python\n(.*?)```", (DOCS / "development.md").read_text("utf-8"), re.S)[1],
        names,
    )
    listed = (*objectives.OBJECTIVES, names["HarmonicMean"]())
    monkeypatch.setattr(bj.ris.Problem, "OBJECTIVES", listed)
    problem = bj.ris.Problem(direct=[[1, 0], [0, 1]], power=6, noise=1, objective="harmonic-mean")
    assert bj.ris.solve(problem).value == pytest.approx(2, rel=1e-6)
