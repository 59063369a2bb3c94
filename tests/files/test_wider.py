"""Declared axes, and the keywords and results of every part, through files."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import bitjoule as bj
from bitjoule.ris.loading import load_answer
from tests.files.writers import as_matlab_saves

STORED = Path(__file__).parents[1] / "stored" / "2"
SUFFIXES = [".mat", ".npz", ".h5"]
SIZES = {
    "distinct": {"s": 5, "f": 6, "k": 3, "r": 2, "n": 8, "m": 4},
    "equal": dict.fromkeys("sfkrnm", 2),
    "ones": dict.fromkeys("sfkrnm", 1),
    "no samples": {"f": 2, "k": 1, "r": 2, "n": 2, "m": 1},
}
AXES = {"bs_ris": "sfnm", "ris_user": "sfkrn", "direct": "sfkrm"}
ACTIVE = {"surface": "active", "surface_power": 2, "surface_noise": 0.1, "max_gain": "20dB"}


def links(sizes, without=""):
    rng = np.random.default_rng(0)
    kept = {axis: size for axis, size in sizes.items() if axis not in without}
    return {
        name: rng.normal(size=(*(kept[axis] for axis in axes if axis in kept), 2)) @ [1, 1j]
        for name, axes in AXES.items()
    }


def variants(sizes):
    """Every part's keywords, each with the axes that its channels lack."""
    wide = {"carriers": sizes["f"], "user_antennas": sizes["r"]}
    each_user = np.arange(sizes["k"])
    blocks = {"surface": "beyond-diagonal"}
    yield "r", {"carriers": sizes["f"], "min_rate": 0.1 + each_user, "objective": "max-min"}
    yield "f", {"user_antennas": sizes["r"], "streams": 1, "objective": "proportional-fair"}
    yield "", wide | {"antenna_power": 1.0 + np.arange(sizes["m"])}
    yield "fr", {"stations": sizes["m"], "station_power": 1.0 + np.arange(sizes["m"])}
    yield "fr", {"min_sinr": "-3dB", "objective": "least-power"}
    yield "fr", ACTIVE
    yield "fr", {"surface": "star", "sides": each_user % 2, "star_mode": "coupled"}
    yield "", wide | blocks
    yield "fr", blocks | {"group": 1, "reciprocal": False}


def wider(sizes):
    for without, keywords in variants(sizes):
        yield bj.ris.Problem(**links(sizes, without), power=2, noise=0.5, **keywords)


def assert_same_result(again, result):
    assert again.arrays().keys() == result.arrays().keys()
    for name, array in result.arrays().items():
        np.testing.assert_array_equal(getattr(again, name), array, strict=True)


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
def test_every_ris_keyword_and_result_round_trips(tmp_path, sizes):
    for problem in wider(sizes):
        result = bj.ris.solve(problem, "random")
        for suffix in SUFFIXES:
            problem.save(tmp_path / f"problem{suffix}")
            again = bj.ris.load(tmp_path / f"problem{suffix}")
            assert again.settings() == problem.settings()
            for name, array in problem.arrays().items():
                np.testing.assert_array_equal(getattr(again, name), array, strict=True)
        for suffix in [*SUFFIXES, ".csv"]:
            result.save(tmp_path / f"result{suffix}")
            assert_same_result(bj.ris.load_result(tmp_path / f"result{suffix}"), result)
        assert np.load(tmp_path / "problem.npz")["format_version"] == 2


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 1), (2, 2, 2), (4, 3, 3)])
def test_every_power_keyword_round_trips(tmp_path, suffix, shape):
    gains = np.random.default_rng(0).random(shape)
    for keywords in [
        {"self_interference": gains[..., 0], "p_total": 0.5, "objective": "max-min"},
        {"bandwidth": 1e5, "min_rate": "9kbit/s", "objective": "least-power"},
        {"bandwidth": 1e5, "min_rate": "0.1bit/s/Hz"},
        {"min_sinr": gains[..., 0]},
    ]:
        problem = bj.power.Problem(gains=gains, **keywords)
        problem.save(tmp_path / f"a{suffix}")
        assert bj.power.load(tmp_path / f"a{suffix}").digest() == problem.digest()


def test_the_files_unit_is_not_that_of_other_floors(tmp_path):
    bj.power.Problem(gains=np.eye(2), bandwidth=1e5, min_rate="9kbit/s").save(tmp_path / "a.npz")
    with pytest.raises(bj.InputError, match="bare number"):
        bj.power.load(tmp_path / "a.npz", min_rate="0.5")
    assert not bj.power.load(tmp_path / "a.npz", min_rate="none").floors


@pytest.mark.parametrize("sizes", [SIZES["distinct"], SIZES["distinct"] | {"m": 1, "r": 1}])
def test_named_arrays_take_the_axes_that_the_file_or_the_user_declares(tmp_path, sizes):
    arrays = links(sizes)
    counts = {"carriers": sizes["f"], "user_antennas": sizes["r"]}
    truth = bj.ris.Problem(**arrays, **counts, power=1, noise=1).digest()
    last = {name: as_matlab_saves(np.moveaxis(each, 0, -1)) for name, each in arrays.items()}
    savemat(tmp_path / "a.mat", last | counts)
    np.savez(tmp_path / "a.npz", **arrays, F=sizes["f"])
    assert bj.ris.load(tmp_path / "a.mat", power=1, noise=1).digest() == truth
    told = {"carriers": "F[]", "user_antennas": str(sizes["r"])}
    assert bj.ris.load(tmp_path / "a.npz", **told, power=1, noise=1).digest() == truth
    with pytest.raises(bj.InputError, match=r"--carriers.*--user-antennas"):
        bj.ris.load(tmp_path / "a.npz", power=1, noise=1)
    with pytest.raises(bj.InputError, match="7 carriers"):
        bj.ris.load(tmp_path / "a.mat", carriers=7, power=1, noise=1)


def test_letters_declare_axes_also_for_the_named_arrays(tmp_path):
    arrays = links(SIZES["distinct"])
    stored = {"H": arrays["ris_user"].transpose(3, 4, 2, 1, 0), "bs_ris": arrays["bs_ris"]}
    np.savez(tmp_path / "a.npz", **stored, D=arrays["direct"].reshape(5, 6, 6, 4), power=1, noise=1)
    described = {"ris_user": "H[r,n,k,f,s]", "direct": "D[s,f,(k r),m]"}
    truth = bj.ris.Problem(**arrays, carriers=6, user_antennas=2, power=1, noise=1)
    assert bj.ris.load(tmp_path / "a.npz", **described).digest() == truth.digest()
    with pytest.raises(bj.InputError, match="user_antennas"):
        bj.ris.load(tmp_path / "a.npz", **described, user_antennas=3)


@pytest.mark.parametrize("value", [3, np.arange(7), "north", np.eye(9)], ids=repr)
@pytest.mark.parametrize(
    "name", ["group", "streams", "sides", "stations", "carriers", "user_antennas", "surface"]
)
def test_a_variable_named_like_a_keyword_by_chance_has_a_way_out(tmp_path, name, value):
    arrays = links(SIZES["distinct"], "fr") | {"power": 1, "noise": 1}
    np.savez(tmp_path / "a.npz", **arrays, **{name: value})
    if name != "surface" or isinstance(value, str):
        with pytest.raises(bj.InputError, match=f'{name}="none"'):
            bj.ris.load(tmp_path / "a.npz")
    loaded = bj.ris.load(tmp_path / "a.npz", **{name: "none"})
    assert loaded.digest() == bj.ris.Problem(**arrays).digest()


def test_another_surface_takes_the_place_of_the_files(tmp_path):
    arrays = links(SIZES["distinct"], "fr") | {"power": 1, "noise": 1}
    bj.ris.Problem(**arrays, surface="star", sides=[0, 1, 1]).save(tmp_path / "a.npz")
    loaded = bj.ris.load(tmp_path / "a.npz", **ACTIVE)
    assert loaded.digest() == bj.ris.Problem(**arrays, **ACTIVE).digest()


@pytest.mark.parametrize("sizes", [SIZES["distinct"], SIZES["ones"]])
def test_anyones_precoder_and_coefficients_are_read(tmp_path, sizes):
    for problem in wider(sizes):
        result = bj.ris.solve(problem, "random")
        answer = {"precoder": result.precoder, "coefficients": result.coefficients}
        last = {name: as_matlab_saves(np.moveaxis(each, 0, -1)) for name, each in answer.items()}
        savemat(tmp_path / "named.mat", last)
        np.savez(tmp_path / "other.npz", W=result.precoder.T, Phi=result.coefficients.T)
        beams = ",".join(reversed(problem.VARIABLES["precoder"].axes))
        surface = {"star": "n,h", "beyond-diagonal": "j,i,g"}.get(problem.surface, "n")
        described = {"precoder": f"W[{beams},s]", "coefficients": f"Phi[{surface},s]"}
        for name, options in (("named.mat", {}), ("other.npz", described)):
            scored, variables = load_answer(tmp_path / name, problem, options, None)
            assert bj.ris.evaluate(scored, **variables).value == pytest.approx(result.value)


def test_an_answer_declares_its_streams_unless_the_problem_does(tmp_path):
    problem = bj.ris.Problem(**links(SIZES["distinct"], "f"), user_antennas=2, power=1, noise=1)
    result = bj.ris.solve(problem.replace(streams=1), "random")
    result.save(tmp_path / "a.npz")
    for described in ({}, {"precoder": "precoder[s,m,k,d]"}):
        scored, variables = load_answer(tmp_path / "a.npz", problem, described, None)
        assert bj.ris.evaluate(scored, **variables).value == pytest.approx(result.value)
    with pytest.raises(bj.InputError, match="streams"):
        load_answer(tmp_path / "a.npz", problem.replace(streams=2), described, None)
    with pytest.raises(bj.InputError, match="axis of carriers"):
        load_answer(tmp_path / "a.npz", problem, {"precoder": "precoder[f,m,k,d]"}, None)


def test_two_samples_never_pass_for_a_star_surfaces_sides(tmp_path):
    problem = bj.ris.Problem(**links(SIZES["equal"], "fr"), power=1, noise=1)
    bj.ris.solve(problem, "random").save(tmp_path / "a.npz")
    with pytest.raises(bj.InputError, match="another problem"):
        load_answer(tmp_path / "a.npz", problem.replace(surface="star", sides=[0, 1]), {}, None)


def test_no_file_that_was_read_is_replaced(tmp_path):
    np.savez(tmp_path / "a.npz", power=1, noise=1)
    np.savez(tmp_path / "other.npz", **links(SIZES["distinct"], "fr"))
    (tmp_path / "states.csv").write_text("amplitude,phase_deg\n1,0\n0.5,90\n")
    problem = bj.ris.load(
        tmp_path / "a.npz",
        bs_ris="other.npz:bs_ris[s,n,m]",
        ris_user="other.npz:ris_user[s,k,n]",
        states=tmp_path / "states.csv",
    )[:2].replace(power=2)
    result = bj.ris.solve(problem, "random")
    table = bj.ris.compare(problem, ["random"])
    for saved, name in [(problem, "other.npz"), (result, "other.npz"), (table, "states.csv")]:
        with pytest.raises(bj.InputError, match="input file"):
            saved.save(tmp_path / name)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".csv"])
def test_stored_ris_files_of_format_2(suffix):
    problem = bj.ris.load(STORED / "ris-problem.mat")
    result = bj.ris.load_result(STORED / f"ris-result{suffix}")
    assert (result.precoder.shape, result.coefficients.shape) == ((2, 3, 2, 2, 1), (2, 2, 2, 2))
    assert problem.extras["limit"].tolist() == [[[1], [2], [3]], [[4], [5], [6]]]
    scored = bj.ris.evaluate(problem, result.precoder, coefficients=result.coefficients)
    assert scored.value == pytest.approx(result.value)
    assert not scored.violations


def test_stored_power_files_of_format_2():
    problem = bj.power.load(STORED / "power-problem.npz")
    result = bj.power.load_result(STORED / "power-result.h5")
    scored = bj.power.evaluate(problem, result.power)
    assert scored.value == pytest.approx(result.value)
    assert scored.feasible.tolist() == result.feasible.tolist() == [True, False]
    assert result.less_is_better


def test_stored_files_of_format_3():
    folder = STORED.with_name("3")
    surface = bj.ris.load(folder / "ris-problem.mat")
    assert (surface.antenna_grid, surface.element_grid) == ((1, 2), (2, 3))
    network = bj.power.load(folder / "power-problem.npz")
    assert (network.snr_gap.tolist(), network.pre_log, network.per_hertz) == ([2, 2, 2], 0.9, True)
    found = bj.power.solve(network, bj.power.load_policy(folder / "gnn.npz"))
    assert found.power == pytest.approx(np.load(folder / "policy-powers.npz")["gnn"], rel=1e-4)
