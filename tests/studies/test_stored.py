"""Sweeps of every format version."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray

import bitjoule as bj

STORED = Path(__file__).parents[1] / "stored"
STUDY = {
    "kind": "power",
    "methods": ["global", "selfish"],
    "samples": 4,
    "scenario": {"name": "multicell", "users": 2, "p_max": ["-20dBW", "0dBW"]},
}


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_a_stored_sweep_opens_whole(version):
    path = STORED / version / "sweep.nc"
    raw, results = xarray.load_dataset(path, decode_timedelta=False), bj.load_sweep(path)
    for name in raw.data_vars:
        assert np.array_equal(results[name], raw[name], equal_nan=True)
        assert results[name].attrs == raw[name].attrs
    selfish = results.sel(algorithm="selfish")
    assert selfish["mean"].values == pytest.approx(raw["value"].values[:, 1].mean(-1))
    assert selfish["own_mean"].values == pytest.approx(selfish["mean"].values)
    line = bj.plots.sweep(results).axes[0].lines[1]
    assert line.get_ydata() * 1e6 == pytest.approx(selfish["mean"].values)


def test_a_weighted_rate_of_format_1_gets_its_name(tmp_path):
    raw = xarray.load_dataset(STORED / "1" / "sweep.nc", decode_timedelta=False)
    raw["value"].attrs["long_name"] = "Sum rate"
    for weights, title in (([1, 1], "Sum rate"), ([1, 2], "Weighted sum rate")):
        raw.attrs["settings"] = json.dumps({"fixed": {"weights": weights}})
        raw.to_netcdf(tmp_path / "results.nc", engine="h5netcdf")
        assert bj.load_sweep(tmp_path)["value"].attrs["long_name"] == title


def test_a_folder_of_format_1_can_be_run_in_again(scheduler, tmp_path):
    shutil.copy(STORED / "1" / "sweep.nc", tmp_path / "results.nc")
    marker = {"format": "bitjoule-sweep", "format_version": 1, "version": "0.1.0"}
    (tmp_path / "bitjoule.json").write_text(json.dumps(marker))
    before = bj.load_sweep(tmp_path)
    after = bj.sweep(STUDY, tmp_path, scheduler=scheduler, figures=False)
    assert after["value"].values == pytest.approx(before["value"].values, rel=1e-6)
    assert json.loads((tmp_path / "bitjoule.json").read_text())["format_version"] == 3
    assert xarray.load_dataset(tmp_path / "results.nc").attrs["format_version"] == 3
    with open(tmp_path / "means.csv") as file:
        *_, certain, selfish = csv.DictReader(file)
    direct = bj.power.solve(bj.power.multicell(samples=4, users=2))
    assert float(certain["mean"]) == pytest.approx(direct.value.mean())
    assert float(certain["gap"]) == pytest.approx((direct.upper_bound / direct.value - 1).max())
    assert (certain["certified"], selfish["certified"], selfish["converged"]) == ("4", "", "4")
