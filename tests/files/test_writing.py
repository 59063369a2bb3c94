import errno
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

import bitjoule as bj
from tests.truth import channels

STORED = Path(__file__).parents[1] / "stored" / "1"
SUFFIXES = [".mat", ".npz", ".h5", ".csv"]


@pytest.mark.parametrize(
    "shape", [(None, 2, 3, 4), (1, 1, 1, 1), (3, 3, 3, 3), (2, 2, 0, 1), (None, 1, 0, 2)]
)
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ris_files_round_trip(tmp_path, suffix, shape):
    problem = bj.ris.Problem(
        **channels(0, *shape),
        power=2,
        noise=np.arange(1, shape[1] + 1),
        states=[1, 0.5j],
        objective="energy-efficiency",
        p_circuit=3,
    )
    result = bj.ris.solve(problem, "random", seed=7, history=True)
    result.save(tmp_path / f"result{suffix}")
    again = bj.ris.load_result(tmp_path / f"result{suffix}")
    for name, array in result.arrays().items():
        np.testing.assert_array_equal(getattr(again, name), array, strict=True)
    assert (again.method, again.seed, again.settings, again.costs) == (
        "random",
        7,
        result.settings,
        result.costs,
    )
    if suffix != ".csv":
        problem.save(tmp_path / f"problem{suffix}")
        assert bj.ris.load(tmp_path / f"problem{suffix}").digest() == problem.digest()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_power_files_round_trip(tmp_path, suffix):
    result = bj.power.solve(bj.power.multicell(samples=2).at_each_p_max([0.1, 1]))
    result.save(tmp_path / f"result{suffix}")
    for name, array in bj.power.load_result(tmp_path / f"result{suffix}").arrays().items():
        np.testing.assert_array_equal(array, getattr(result, name), strict=True)
    with pytest.raises(bj.InputError, match="not a bitjoule-ris-result"):
        bj.ris.load_result(tmp_path / f"result{suffix}")


def test_matlab_gets_samples_last_and_the_record(tmp_path):
    result = bj.ris.solve(
        bj.ris.rician(samples=5, antennas=2, users=3, elements=7), "random", seed=4
    )
    result.save(tmp_path / "result.mat")
    saved = loadmat(tmp_path / "result.mat")
    assert np.array_equal(saved["precoder"][:, :, 1], result.precoder[1])
    assert saved["phases"].shape == (7, 5)
    assert [saved[name].item() for name in ("seed", "format_version", "version")] == [
        4,
        1,
        bj.__version__,
    ]


def test_the_input_is_never_replaced(tmp_path):
    bj.ris.rician(samples=2).save(tmp_path / "in.npz")
    (tmp_path / "link.npz").symlink_to(tmp_path / "in.npz")
    result = bj.ris.solve(bj.ris.load(tmp_path / "in.npz")[:1].replace(power=1), "random")
    for name in ("in.npz", "link.npz"):
        with pytest.raises(bj.InputError, match="input file"):
            result.save(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch, suffix):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / f"result{suffix}"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(bj.InputError, match="No space"):
        bj.ris.solve(bj.ris.rician(samples=2), "random").save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_stored_results_of_format_1(suffix):
    result = bj.ris.load_result(STORED / f"ris-result{suffix}")
    scored = bj.ris.evaluate(
        bj.ris.load(STORED / "ris-problem.mat"), result.precoder, result.phases
    )
    assert scored.value == pytest.approx(result.value)
    assert result.settings["options"]["starts"] == 3


def test_stored_data_set_policies_and_sweep_of_format_1():
    problem, result = (
        bj.power.load(STORED / "data-set.npz"),
        bj.power.load_result(STORED / "power-result.h5"),
    )
    assert bj.power.evaluate(
        problem, np.load(STORED / "data-set.npz")["best_power"]
    ).value == pytest.approx(result.value)
    assert result.certified.all()
    for kind, power in np.load(STORED / "policy-powers.npz").items():
        assert bj.power.solve(
            problem, bj.power.load_policy(STORED / f"{kind}.npz")
        ).power == pytest.approx(power)
    swept = bj.load_sweep(STORED / "sweep.nc")["value"]
    assert swept.sel({"method": "global"}).values.T.ravel() == pytest.approx(result.value)
