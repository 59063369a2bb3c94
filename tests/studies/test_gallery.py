"""The quick form of each example."""

import csv
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import bitjoule as bj

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def drawn(name, figure, scheduler, folder):
    bj.sweep(EXAMPLES / name, folder, samples=3, scheduler=scheduler)
    assert (folder / f"{figure}.pdf").exists()
    with open(folder / f"{figure}.csv") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array([row[:-1] for row in rows], float).T, strict=False))


@pytest.mark.parametrize(
    "name", ["power_law.py", "position.toml", "surfaces.toml", "cell_free.toml"]
)
def test_the_manual_shows_each_as_it_is(name):
    text = (EXAMPLES / name).read_text("utf-8")
    assert len(text.splitlines()) < 30
    assert text in (ROOT / "docs" / "gallery.md").read_text("utf-8")


def test_the_power_follows_the_square_law(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["power_law.py", "4"])
    names = runpy.run_path(str(EXAMPLES / "power_law.py"))
    assert names["figure"].axes[0].lines[0].get_ydata()[-1] == pytest.approx(
        names["law"][-1], abs=1
    )


def test_the_middle_is_the_worst_place(scheduler, tmp_path):
    columns = drawn("position.toml", "position", scheduler, tmp_path)
    rate = dict(zip(columns["ris_position_m"], columns["Optimised_N_256"], strict=True))
    assert rate[25] < min(rate[0], rate[50])


def test_the_other_surfaces_beat_a_passive_one(scheduler, tmp_path):
    columns = drawn("surfaces.toml", "surfaces", scheduler, tmp_path)
    for kind in ("star", "beyond-diagonal", "active"):
        assert (columns[f"default_{kind}"] > 0.99 * columns["default_passive"]).all()


def test_max_min_lifts_the_weakest_user(scheduler, tmp_path):
    columns = drawn("cell_free.toml", "cell-free", scheduler, tmp_path)
    assert columns["default_max-min"][0] > columns["default_sum-rate"][0]
