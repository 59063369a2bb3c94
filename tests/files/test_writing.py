import errno
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import bitjoule as bj
from bitjoule.files.atomic import check_output
from bitjoule.ris.loading import load_answer
from tests.files.writers import as_matlab_saves
from tests.truth import channels

STORED = Path(__file__).parents[1] / "stored" / "1"
BATCHED = ["bs_ris", "ris_user", "direct", "noise"]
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
    (tmp_path / "link.npz").hardlink_to(tmp_path / "in.npz")  # Windows restricts symbolic links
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


def test_a_file_that_another_program_holds_is_named_as_such(tmp_path, monkeypatch):
    def held(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    path = tmp_path / "result.csv"
    path.write_text("old")
    monkeypatch.setattr(Path, "replace", held)
    with pytest.raises(bj.InputError, match="open in another program, such as Excel") as refusal:
        bj.ris.solve(bj.ris.rician(samples=2), "random").save(path)
    assert "space" not in str(refusal.value).replace(str(path), "")
    assert path.read_text() == "old"


@pytest.mark.skipif(os.name != "nt", reason="Only Windows locks a file that is open")
def test_a_locked_file_is_refused_before_the_work(tmp_path):
    import _winapi

    path = tmp_path / "result.csv"
    path.write_text("old")
    share_reading = 1  # as Excel opens a file
    handle = _winapi.CreateFile(
        str(path), _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    try:
        with pytest.raises(bj.InputError, match="open in another program"):
            check_output(path, [".csv"])
    finally:
        _winapi.CloseHandle(handle)


@pytest.mark.parametrize("samples", [None, 3])
@pytest.mark.parametrize("suffix", [".csv", ".mat"])
def test_a_result_that_is_cut_anywhere_is_called_cut_off(tmp_path, suffix, samples):
    problem = bj.ris.Problem(**channels(0, samples, 1, 2, 1), power=1, noise=1)
    path = tmp_path / f"result{suffix}"
    bj.ris.solve(problem, "random").save(path)
    whole = path.read_bytes()
    ends_of_lines = [place + 1 for place, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    step = 8 if suffix == ".mat" else 7  # variables end at multiples of 8
    for length in [*range(0, len(whole) - 2, step), *ends_of_lines]:
        path.write_bytes(whole[:length])
        with pytest.raises(bj.InputError, match="is cut off"):
            bj.ris.load_result(path)
        with pytest.raises(bj.InputError, match="is cut off"):
            load_answer(path, problem, {}, None)


def edited(path, edit):
    variables = {name: each for name, each in loadmat(path).items() if not name.startswith("__")}
    edit(variables)
    savemat(path, {name: as_matlab_saves(each) for name, each in variables.items()})


@pytest.mark.parametrize("samples", [3, 5])  # 3 is also the number of users and of antennas
@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (lambda v: v.update(noise=0.5), lambda p: p.replace(noise=0.5)),
        (lambda v: v.update(noise="-90dBm"), lambda p: p.replace(noise=1e-12)),
        (lambda v: v.update(weights=[[1], [2], [4]]), lambda p: p.replace(weights=[1, 2, 4])),
        (lambda v: v.pop("weights"), lambda p: p),
        (lambda v: v.update(note="x", phase_bits=2), lambda p: p.replace(phase_bits=2)),
        (lambda v: v.pop("format_version"), lambda p: p),
        (
            lambda v: v.update(direct=v["direct"][..., 1]),
            lambda p: p.replace(direct=p.direct[1]),
        ),
        (
            lambda v: v.update(power=1.0 + np.arange(v["direct"].shape[-1])),
            lambda p: p.replace(power=1.0 + np.arange(len(p))),
        ),
        (
            lambda v: v.update({name: v[name][..., :2] for name in BATCHED}),
            lambda p: p[:2].replace(),
        ),
        (
            lambda v: v.update({name: v[name][..., 1:2] for name in BATCHED}),
            lambda p: p[1],
        ),
    ],
)
def test_an_edited_mat_file_loads(tmp_path, samples, edit, change):
    noise = 1.0 + np.arange(3 * samples).reshape(samples, 3)
    problem = bj.ris.Problem(**channels(0, samples, 3, 4, 3), power=2, noise=noise)
    problem.save(tmp_path / "a.mat")
    edited(tmp_path / "a.mat", edit)
    assert bj.ris.load(tmp_path / "a.mat").digest() == change(problem).digest()


def test_an_edited_mat_file_may_lose_its_record_or_gain_a_row(tmp_path):
    problem = bj.ris.Problem(**channels(0, 5, 3, 4, 2), power=2, noise=1)
    problem.save(tmp_path / "a.mat")
    edited(tmp_path / "a.mat", lambda v: v.update(weights=[[1, 2, 4]]))
    assert bj.ris.load(tmp_path / "a.mat").weights.tolist() == [1, 2, 4]
    edited(tmp_path / "a.mat", lambda v: v.pop("batched"))
    assert bj.ris.load(tmp_path / "a.mat").digest() == problem.replace(weights=[1, 2, 4]).digest()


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
    assert swept.sel(algorithm="global").values.T.ravel() == pytest.approx(result.value)
