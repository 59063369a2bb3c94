"""Whatever the text, a parser gives a value or an InputError."""

import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from bitjoule import units
from bitjoule.core.family import parse_options
from bitjoule.files.description import Description
from bitjoule.studies.plan import Plan
from bitjoule.studies.study import read_study


def jumble(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=10).map("".join)


@pytest.mark.parametrize(
    ("text", "watts"),
    [
        ("30dBm", 1),
        ("-90 dBm", 1e-12),
        ("−10DBW", 0.1),
        ("2.5mw", 2.5e-3),
        ("3µW", 3e-6),
        ("1e-3", 1e-3),
        (" .5 W ", 0.5),
    ],
)
def test_units(text, watts):
    assert units.parse(text, "W", "power") == pytest.approx(watts, abs=0)


@pytest.mark.parametrize("text", ["30dB", "1MW", "1GHz", "nan", "", "0,5W", "1e999", "9999dBm"])
def test_doubtful_units(text):
    with pytest.raises(bj.InputError, match="power"):
        units.parse_list(text, "W", "power")


@settings(max_examples=500)
@given(jumble("1", "9999", "e", "-", ".", "dBm", "W", " ", ","))
def test_fuzzed_quantities(text):
    with contextlib.suppress(bj.InputError):
        assert math.isfinite(units.parse(text, "W", "power"))


@settings(max_examples=500)
@given(jumble("conj", "(", ")", "[", "]", "G", "n", "m", "s", ",", " ", "G[", "n,m]"))
def test_fuzzed_descriptions(text):
    with contextlib.suppress(bj.InputError):
        assert set(Description.parse(text, "bs_ris", bj.ris.Problem.FIELDS["bs_ris"]).axes) <= set(
            "snm"
        )


@settings(max_examples=500)
@given(jumble("a", "=", "1", ",", "(", ")", "[", "]", "*", "true", "'", "exit()"))
def test_fuzzed_options(text):
    with contextlib.suppress(bj.InputError):
        assert all(key.isidentifier() for key in parse_options(text))


@settings(max_examples=500)
@given(jumble("1", "2,5", ",", ";", "\n", "\t", '"', " ", ".", "a", "1,2\n"))
def test_fuzzed_tables(tmp_path, text):
    (tmp_path / "gains.csv").write_text(text, encoding="utf-8")
    try:
        assert bj.power.load(tmp_path / "gains.csv").gains.min() >= 0
    except bj.InputError as error:
        assert "damaged" not in str(error)  # that would be a crash in disguise


WORDS = st.sampled_from(
    [
        "ris",
        "power",
        "dual",
        "rician",
        "geometric",
        "moving",
        "multicell",
        "30dBm",
        "2x2",
        "gee",
        "balanced",
        "",
    ]
)
VALUES = st.recursive(
    WORDS | st.integers(-1, 5) | st.floats() | st.booleans() | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "starts", "label", "file"]), inner, max_size=2)
    ),
    max_leaves=4,
)
TOP = st.sampled_from(["kind", "methods", "samples", "seed", "chunk", "scenario"])
INNER = st.sampled_from(
    [
        "name",
        "file",
        "users",
        "elements",
        "snr_db",
        "power",
        "p_max",
        "weights",
        "states",
        "objective",
        "phase_bits",
        "drops",
        "kappas",
        "csi_error",
    ]
)


@settings(max_examples=1000)
@given(
    st.sampled_from(["rician", "geometric", "moving", "multicell"]),
    st.dictionaries(TOP, VALUES, max_size=1),
    st.dictionaries(INNER, VALUES, max_size=2),
)
def test_fuzzed_studies(name, top, inner):
    kind, method = ("power", "global") if name == "multicell" else ("ris", "dual")
    with contextlib.suppress(bj.InputError):
        assert Plan(
            read_study(
                {"kind": kind, "methods": [method], "scenario": {"name": name} | inner} | top
            )
        ).cells
