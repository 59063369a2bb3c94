"""Whatever the text, a parser gives a value or an InputError."""

import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from bitjoule import units
from bitjoule.core.family import parse_options
from bitjoule.studies.plan import Plan
from bitjoule.studies.study import read_study
from tests.files.writers import cell, write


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


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    (folder / "t.csv").write_text("1.5,2,3,4\n5,6,7,8\n")
    row = np.ones((1, 4))
    return write(
        folder,
        "v7.mat",
        A=np.ones((4, 1, 2)),
        C=cell([row] * 4, (2, 2)),
        S={"A": row * 1j, "C": cell([{"A": row}] * 2), "T": "text", "E": np.ones((0, 2))},
    )


def loads_or_refuses(path, kind, name, text):
    options = {"direct": "A[k,0,m]", "power": 1, "noise": 1} if kind == "ris" else {}
    try:
        assert name in getattr(bj, kind).load(path, **options | {name: text}).arrays()
    except bj.InputError as error:
        assert "damaged" not in str(error)  # that would be a crash in disguise


FIELDS = st.sampled_from(
    [("ris", "direct"), ("ris", "noise"), ("ris", "states"), ("ris", "power"), ("power", "gains")]
)
SLOTS = st.lists(
    st.sampled_from([*"skmrtcq019", "(k m)", "(r t)", "(s r)", "(m c)"]), max_size=4
).map(",".join)
PATHS = st.builds(
    str.format,
    st.sampled_from(
        ["A", "C", "C{{{}}}", "S", "S.A", "S.T", "S.E", "S.C.A", "S{{{}}}.C{{{}}}.A", "A{{{}}}"]
    )
    | st.sampled_from(["t.csv:table", "t.csv:blocks", "t.csv:table{{{}}}"]),
    SLOTS,
    SLOTS,
)
FORMS = st.sampled_from(["{0}[{2}]", "{0}[{2}]", "conj({0}[{2}])", "complex({0},{1})[{2}]"])


@settings(max_examples=1000)
@given(FIELDS, st.builds(str.format, FORMS, PATHS, PATHS, SLOTS))
def test_fuzzed_descriptions(workspace, field, text):
    loads_or_refuses(workspace, *field, text)


@settings(max_examples=500)
@given(jumble("conj(", "complex(", *"()[]{}ACSkm0,.:/' ", "A[", "k,m]", "t.csv:"))
def test_fuzzed_text_as_a_description(workspace, text):
    loads_or_refuses(workspace, "ris", "direct", text)


@settings(max_examples=500)
@given(jumble("a", "=", "1", ",", "(", ")", "[", "]", "*", "true", "'", "exit()"))
def test_fuzzed_options(text):
    with contextlib.suppress(bj.InputError):
        assert all(key.isidentifier() for key in parse_options(text))


@settings(max_examples=500)
@given(
    jumble(
        "1",
        "2,5",
        ",",
        ";",
        "\n",
        "\t",
        '"',
        " ",
        ".",
        "a",
        "1,2\n",
        "Rx1,",
        "Tx2",
        "-",
        "#",
        "Total",
        "2i",
        "0,1,2\n",
    )
)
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
        ).rows
