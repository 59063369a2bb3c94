"""Extras and the names of users' functions in files."""

import sys

import numpy as np
import pytest
from scipy.io import savemat

import bitjoule as bj

GAINS = np.random.default_rng(0).random((4, 3, 3))
TABLE = np.arange(40.0).reshape(4, 2, 5)


def first(design):
    return design.rates[0]


def thrifty(design):
    return 0.5 - design.power[1]


@pytest.mark.parametrize("suffix", [".mat", ".npz", ".h5"])
@pytest.mark.parametrize("gains", [GAINS, GAINS[:1], GAINS[0]], ids=np.shape)
def test_extras_round_trip(tmp_path, suffix, gains):
    lead = gains.shape[:-2]
    shapes = [(), lead, (1,), (*lead, 1), (1, 3), (*lead, 2, 1, 1), (1, 1, 3), (*lead, 4, 4)]
    rng = np.random.default_rng(0)
    extras = {f"x{place}": rng.normal(size=shape) for place, shape in enumerate(shapes)}
    problem = bj.power.Problem(gains=gains, extras=extras | {"z": 1j * extras["x5"]})
    for each in (problem, problem.replace(gains=GAINS[0])):  # then only the extras have samples
        each.save(tmp_path / f"a{suffix}")
        assert bj.power.load(tmp_path / f"a{suffix}").digest() == each.digest()


def test_given_extras_join_or_replace_the_saved_ones(tmp_path):
    bj.power.Problem(gains=GAINS, extras={"a": 1, "b": 2, "c": 3}).save(tmp_path / "a.npz")
    given = {"b": "30dBm", "c": "none", "d": "1,2,3,4", "e": [1, 2, 3, 4]}
    extras = bj.power.load(tmp_path / "a.npz", extras=given)[1].extras
    assert {name: each.tolist() for name, each in extras.items()} == {
        "a": 1,
        "b": 1,
        "d": [1, 2, 3, 4],
        "e": 2,
    }
    assert bj.power.load(tmp_path / "a.npz", extras=["a"]).extras["a"] == 1


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("T", TABLE[1]),
        ("T[s,...]", TABLE[1]),
        ("T[s,x,y]", TABLE[1]),
        ("T[s,1,...]", TABLE[1, 1]),
        ("conj(T)[s,c,x]", TABLE[1, 0] - 1j * TABLE[1, 1]),
        ("T[...]", TABLE),
        ("L", TABLE[1]),
        ("L[...,s]", TABLE[1]),
        ("each", 7),
        ("each[s]", 7),
        ("each[...,s]", 7),
        ("shared", [1, 2, 3]),
        ("one", 9),
    ],
)
def test_an_extra_is_read_from_a_variable(tmp_path, suffix, text, second):
    variables = {"T": TABLE, "L": np.moveaxis(TABLE, 0, -1), "each": [6, 7, 8, 9], "one": 9}
    variables |= {"gains": GAINS, "shared": [1, 2, 3]}
    path = tmp_path / f"a{suffix}"
    savemat(path, variables) if suffix == ".mat" else np.savez(path, **variables)
    read = bj.power.load(path, extras={"x": text})[1].extras["x"]
    assert read.tolist() == np.asarray(second).tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("square", "leaves open"),
        ("short", "leaves open"),
        ("nothing", "Name one of"),
        ("T[x,s,y]", "4 samples"),
        ("T[s,x,x]", "letter of its own"),
        ("T[s,(x y)]", "letter of its own"),
        ("T[...,s,...]", "Cannot read"),
        ("bad", "nan"),
    ],
)
def test_a_doubtful_extra_is_refused(tmp_path, text, words):
    np.savez(tmp_path / "a.npz", gains=GAINS, T=TABLE, short=[1, 2], square=np.eye(4), bad=np.nan)
    with pytest.raises(bj.InputError, match=words):
        bj.power.load(tmp_path / "a.npz", extras={"x": text})


def test_a_vector_as_long_as_both_samples_and_links_must_be_described(tmp_path):
    np.savez(tmp_path / "a.npz", gains=GAINS[:3], x=[1, 2, 3])
    with pytest.raises(bj.InputError, match="leaves open"):
        bj.power.load(tmp_path / "a.npz", gains="gains[s,r,t]", extras=["x"])


@pytest.mark.parametrize("suffix", [".mat", ".npz", ".h5"])
def test_functions_must_be_given_again_or_dropped_by_name(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    problem = bj.power.Problem(gains=GAINS, objective=first, constraints=[thrifty, first])
    problem.save(path)
    for given, words in [
        ({}, "--objective module:function"),
        ({"objective": first}, "--constraints none"),
        ({"objective": first, "constraints": first}, "also has the constraint test_own_parts:thr"),
    ]:
        with pytest.raises(bj.InputError, match=words):
            bj.power.load(path, **given)
    again = bj.power.load(path, objective=first, constraints=[thrifty, first])
    assert again.digest() == problem.digest()
    for given, kept in [([], None), ("none", None), (["none", first], (first,))]:
        assert bj.power.load(path, objective="gee", constraints=given).constraints == kept


def test_a_file_never_imports_what_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "named_module.py").write_text("open('ran', 'w').close()\ndef f(design): return 1\n")
    for name in ("objective", "constraints"):
        np.savez("a.npz", gains=GAINS, **{name: "named_module:f"})
        with pytest.raises(bj.InputError, match="never runs code"):
            bj.power.load("a.npz")
    assert "named_module" not in sys.modules
    assert not (tmp_path / "ran").exists()
