"""What is needed is read or named, and what is not needed does no harm."""

import struct

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import bitjoule as bj
from tests.files import writers
from tests.files.writers import cell, write

GAINS = np.array([[4.0, 1], [2, 8]])


def element(data_type, data):
    return struct.pack("<II", data_type, len(data)) + data + bytes(-len(data) % 8)


def append_object(path, name, class_name):
    """As MATLAB stores a string, table or datetime: class 17, three names and a reference."""
    reference = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 1, 1))
    reference += element(1, b"") + element(6, struct.pack("<I", 0xDD000000))
    names = b"".join(element(1, each.encode()) for each in (name, "MCOS", class_name))
    content = path.read_bytes()
    opaque = element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, reference))
    path.write_bytes(content[:128] + opaque + content[128:])


def test_unrelated_variables_do_no_harm(tmp_path):
    path = tmp_path / "a.mat"
    huge = sparse.coo_array(([1.0], ([0], [0])), (10**7, 1000))
    savemat(path, {"huge": huge, "odd": cell(["a", 1, {}]), "run": {"gains": GAINS, "S": huge}})
    append_object(path, "when", "datetime")
    assert bj.power.load(path).gains.tolist() == GAINS.tolist()
    variables = bj.read_variables(path)
    assert variables["run.gains"].tolist() == GAINS.tolist()
    assert {"when", "huge", "run.S"} <= variables.unreadable.keys()
    with pytest.raises(bj.InputError, match="class datetime"):
        variables["when"]


def test_a_needed_matlab_object_is_named(tmp_path):
    path = write(tmp_path, "v7.mat", gains=GAINS)
    append_object(path, "objective", "string")
    with pytest.raises(bj.InputError, match="objective is a MATLAB string"):
        bj.power.load(path)
    assert bj.power.load(path, objective="gee").objective == "gee"

    path = write(tmp_path, "v73.mat", gains=GAINS, noise=np.uint32([[7, 1]]))
    with h5py.File(path, "a") as file:
        file["noise"].attrs["MATLAB_class"] = np.bytes_("Radio.Noise")
    with pytest.raises(bj.InputError, match=r"noise is a MATLAB object of class Radio\.Noise"):
        bj.power.load(path)


@pytest.mark.parametrize("name", writers.MATLAB)
def test_a_struct_in_place_of_a_setting_is_named(tmp_path, name):
    with pytest.raises(bj.InputError, match="noise is a struct"):
        bj.power.load(write(tmp_path, name, gains=GAINS, noise={"dBm": -90.0}))


@pytest.mark.parametrize("name", writers.MATLAB)
def test_settings_beside_described_channels_are_taken(tmp_path, name):
    path = write(tmp_path, name, run={"H": GAINS, "noise": 0.5}, other={"mu": 9.0})
    problem = bj.power.load(path, gains="run.H[r,t]")
    assert (problem.noise[0], problem.mu[0], problem.from_file) == (0.5, 4, ("gains", "noise"))


def test_what_octaves_handles_and_text_hold_is_no_variable(tmp_path):
    path = write(
        tmp_path, "octave.mat", gains=GAINS, noise=0.5, text="\n# name: mu\n# type: scalar\n9"
    )
    with path.open("a") as file:
        file.write(
            "# name: snr\n# type: function handle\n@<anonymous>\n@(g) g / noise\n# length: 1\n"
            "# name: noise\n# type: scalar\n7\n\n\n\n\n# name: p_max\n# type: scalar\n3\n\n\n"
        )
    problem = bj.power.load(path)
    assert (problem.noise[0], problem.mu[0], problem.p_max[0]) == (0.5, 4, 3)
    path.write_bytes(path.read_bytes().rstrip())
    with pytest.raises(bj.InputError, match="is cut off"):
        bj.power.load(path)


def test_external_links_are_followed_or_named(tmp_path):
    writers.write_hdf5(tmp_path / "part.h5", {"x": 0.5})
    path = write(tmp_path, "a.h5", gains=GAINS, noise=h5py.ExternalLink("part.h5", "/x"))
    assert bj.power.load(path).noise[0] == 0.5
    (tmp_path / "part.h5").unlink()
    with pytest.raises(bj.InputError, match=r"noise is a link to /x in part\.h5"):
        bj.power.load(path)
    assert bj.power.load(path, noise=2).noise[0] == 2


def test_links_in_a_circle_end(tmp_path):
    path = write(tmp_path, "a.h5", **{"run/gains": GAINS, "run/up": h5py.SoftLink("/")})
    assert list(bj.read_variables(path)) == ["run.gains"]


@pytest.mark.parametrize(
    ("source", "mapped", "lack"),
    [
        ("x", 2, None),
        ("y", 2, "x in part.h5 is missing"),
        (None, 2, "part.h5 is missing"),
        ("x", 1, "no source"),
    ],
)
def test_virtual_data_sets_are_never_filled_in(tmp_path, source, mapped, lack):
    if source:
        writers.write_hdf5(tmp_path / "part.h5", {source: GAINS})
    layout = h5py.VirtualLayout((2, 2, 2), float)
    for sample in range(mapped):
        layout[sample] = h5py.VirtualSource("part.h5", "x", (2, 2))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_virtual_dataset("gains", layout, fillvalue=0)
    if lack:
        with pytest.raises(bj.InputError, match=f"virtual data set.*{lack}"):
            bj.power.load(tmp_path / "a.h5", sample_axis="first")
    else:
        assert (bj.power.load(tmp_path / "a.h5", sample_axis="first").gains == GAINS).all()


def test_sparse_matrices(tmp_path):
    matrix = sparse.csc_array([[4.0, 0, 1], [0, 0, 2], [3, 0, 5]])
    savemat(tmp_path / "v5.mat", {"gains": matrix})
    with h5py.File(tmp_path / "v73.mat", "w", userblock_size=512) as file:
        group = file.create_group("gains")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(3))
        group.update(data=matrix.data, ir=np.uint64(matrix.indices), jc=np.uint64(matrix.indptr))
    (tmp_path / "octave.mat").write_text(
        "# name: gains\n# type: sparse matrix\n# nnz: 5\n# rows: 3\n# columns: 3\n"
        "1 1 4\n3 1 3\n1 3 1\n2 3 2\n3 3 5\n\n\n"
    )
    for path in tmp_path.iterdir():
        assert bj.power.load(path).gains.tolist() == matrix.toarray().tolist()


@pytest.mark.parametrize("name", ["v7.mat", "v73.mat"])
def test_arrays_of_structs(tmp_path, name):
    users = np.empty((1, 2), [("h", object)])
    users["h"][0] = list(cell([GAINS[:1], GAINS[1:]])[0])
    path = write(tmp_path, name, user=users)
    assert (bj.ris.load(path, direct="user{k}.h[m]", power=1, noise=1).direct == GAINS).all()
    assert bj.ris.load(path, direct="user.h[k,m]", power=1, noise=1).direct.shape == (2, 1, 2)


@pytest.mark.parametrize("name", writers.MATLAB)
def test_read_variables(tmp_path, name):
    path = write(
        tmp_path,
        name,
        run={"H": GAINS * 1j, "note": "day 2"},
        batch=cell([GAINS, 2 * GAINS, 3 * GAINS]),
        ragged=cell([GAINS, GAINS[:1]]),
    )
    assert {name: array.tolist() for name, array in bj.read_variables(path).items()} == {
        "run.H": (GAINS * 1j).tolist(),
        "run.note": "day 2",
        "batch": [(factor * GAINS).tolist() for factor in (1, 2, 3)],
        "ragged{0}": GAINS.tolist(),
        "ragged{1}": GAINS[:1].tolist(),
    }


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ("C[m,s,k]", r'like --direct "C\{k\}\[m,s\]"'),
        ("C[m,s]", r'like --direct "C\{k\}\[m,s\]"'),
        ("C{3}[k,m]", "has 3 cells.*Count from 0"),
        ("A{k}[m]", "no cell array"),
        ("A[k,m,2]", "no slice 2"),
        ("A[k,c]", "complex already"),
        ("C{s}[k,c]", "its axis has 4"),
        ("complex(C{0},R)[k,m]", "parts differ"),
        ("N[k,m]", "cells within cells"),
        ("C(k)[m,s]", "in braces"),
        ("A.x[k,m]", "no struct"),
        ("gone.npy:array[k,m]", r"gone\.npy does not exist"),
    ],
)
def test_a_description_that_does_not_fit_says_why(tmp_path, description, words):
    wide = np.ones((2, 4))
    path = write(
        tmp_path, "v7.mat", A=GAINS * 1j, R=GAINS, C=cell([wide] * 3), N=cell([cell([wide])] * 2)
    )
    with pytest.raises(bj.InputError, match=words):
        bj.ris.load(path, direct=description, power=1, noise=1)


@pytest.mark.parametrize(
    "form", ["'{}:H[t,r]'", "conj({}:H)[t,r]", "{}:conj(H)[t,r]", "{}:H[(t), r]"]
)
def test_other_files_by_any_path_and_in_the_quotes_of_cmd(tmp_path, form):
    folder = tmp_path / "runs [1] (old), v2"
    folder.mkdir()
    other = write(folder, "a.npz", H=GAINS.T)
    first = write(tmp_path, "a.h5", noise=2.0)
    for name in (other, other.relative_to(tmp_path)):
        assert bj.power.load(first, gains=form.format(name)).gains.tolist() == GAINS.tolist()


def test_path_losses(tmp_path):
    path = write(tmp_path, "a.npz", dB=[[80, np.inf], [110, 90]], x=[[4, np.inf], [2j, 1]])
    decibels = {"gains": "dB[r,t]", "db": True, "noise": "-100dBm"}
    gains = bj.power.load(path, losses=True, **decibels).gains
    np.testing.assert_allclose(gains, [[1e-8, 0], [1e-11, 1e-9]])
    gains = bj.power.load(path, gains="x[r,t]", amplitudes=True, losses=True).gains
    assert gains.tolist() == [[1 / 16, 0], [1 / 4, 1]]


@pytest.mark.parametrize(
    ("number", "options", "words"),
    [
        (90, {"db": True}, "SNR of 220 dB.*add --losses"),
        (-90, {"db": True, "losses": True}, "leave out --losses"),
        (0, {"losses": True}, "loss is 0 or negative"),
    ],
)
def test_losses_and_gains_are_not_confused(tmp_path, number, options, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.load(write(tmp_path, "a.npz", gains=[[number]]), noise=1e-13, **options)
