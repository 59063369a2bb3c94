import io
import tracemalloc
import zipfile

import h5py
import hdf5storage
import numpy as np
import pytest
from scipy.io import savemat

import bitjoule as bj
from tests.files.writers import write_hdf5
from tests.truth import channels

FIELDS = channels(0, 5, 3, 7, 2)
G, H, D = FIELDS["bs_ris"], FIELDS["ris_user"], FIELDS["direct"]


WRITERS = {
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "é ü.MAT": lambda path, arrays: savemat(path, arrays, appendmat=False, do_compression=True),
    "v73.mat": lambda path, arrays: hdf5storage.savemat(
        str(path), arrays, store_python_metadata=False
    ),
    "a.h5": write_hdf5,
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(**arrays):
        WRITERS[request.param](
            tmp_path / request.param, {name: np.asarray(each) for name, each in arrays.items()}
        )
        return tmp_path / request.param

    return write


def last(array):
    return np.moveaxis(array, 0, -1)


def assert_same(problem, **fields):
    for name, array in fields.items():
        np.testing.assert_array_equal(getattr(problem, name), array, strict=False)
        assert getattr(problem, name).shape == np.shape(array)


@pytest.mark.parametrize("arrange", [np.asarray, last])
def test_named_variables_need_no_options(write, arrange):
    path = write(
        BS_RIS=arrange(G),
        Ris_User=arrange(H),
        direct=D[0],
        Power=2,
        noise=[1, 2, 3],
        weights=np.uint8([1, 1, 2]),
        other=np.eye(9),
    )
    assert_same(
        bj.ris.load(path),
        bs_ris=G,
        ris_user=H,
        direct=D[0],
        power=2,
        noise=[1, 2, 3],
        weights=[1, 1, 2],
    )
    assert bj.ris.load(path, power="30dBm").power == 1


@pytest.mark.parametrize("shape", [(None, 1, 4, 1), (None, 3, 1, 2), (5, 1, 4, 1), (4, 2, 3, 1)])
def test_axes_of_length_one_are_kept(write, shape):
    fields = channels(1, *shape)
    path = write(**{name: last(each) if shape[0] else each for name, each in fields.items()})
    assert_same(bj.ris.load(path, power=1, noise=1), **fields)


def test_it_asks_when_both_sample_axes_fit(write):
    gains = np.random.default_rng(0).random((3, 3, 3))
    path = write(gains=gains)
    with pytest.raises(bj.InputError, match="first or last"):
        bj.power.load(path)
    assert_same(bj.power.load(path, sample_axis="first"), gains=gains)
    assert_same(bj.power.load(path, sample_axis="last"), gains=np.moveaxis(gains, -1, 0))


def test_described_variables(write):
    path = write(G=last(G).astype(np.complex64), h=H.conj().T, d=D[0].T, w=[[1, 2, 3]], P=4)
    problem = bj.ris.load(
        path,
        bs_ris="G[n,m,s]",
        ris_user=" CONJ( h )[N, k, s]",
        direct="d[m,k]",
        weights="w[k]",
        power="P[]",
        noise=1,
    )
    assert_same(
        problem, bs_ris=G.astype(np.complex64), ris_user=H, direct=D[0], weights=[1, 2, 3], power=4
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, r"It holds: .*G \(7, 2, 5\).*--bs-ris"),
        ({"direct": "X[k,m]"}, "no variable 'X'"),
        ({"direct": "G"}, "with its axes"),
        ({"direct": "G[k,m]"}, "Name every axis"),
        ({"direct": "G[k,k,s]"}, "at most once"),
        ({"direct": "G[k,m,s]", "nosie": 1}, "Did you mean 'noise'"),
    ],
)
def test_it_never_guesses(write, given, words):
    with pytest.raises(bj.InputError, match=words):
        bj.ris.load(write(G=last(G)), power=1, **given)


def test_a_cut_off_file_is_one_message(write):
    path = write(**FIELDS)
    whole = path.read_bytes()
    for length in (0, 10, 140, len(whole) // 2, len(whole) - 9):
        path.write_bytes(whole[:length])
        with pytest.raises(bj.InputError, match="cut off"):
            bj.ris.load(path, power=1, noise=1)


@pytest.mark.parametrize("name", ["é ü.MAT", "v73.mat"])
def test_structs_and_cells(tmp_path, name):
    cells, uneven = np.empty((1, 5), object), np.empty((1, 2), object)
    cells[0], uneven[0] = list(H), [np.eye(2), np.eye(3)]
    WRITERS[name](tmp_path / name, {"run": {"links": {"G": G[0]}}, "H": cells, "U": uneven})
    problem = bj.ris.load(
        tmp_path / name, bs_ris="run.links.G[n,m]", ris_user="H[k,n]", power=1, noise=1
    )
    assert_same(problem, bs_ris=G[0], ris_user=H)
    with pytest.raises(bj.InputError, match="different sizes"):
        bj.ris.load(tmp_path / name, direct="U[k,m]")


def test_hdf5_paths(tmp_path):
    write_hdf5(tmp_path / "a.h5", {"run 1/direct": D})
    for given in ({"sample_axis": "first"}, {"direct": "/run 1/direct[s,k,m]"}):
        assert_same(bj.ris.load(tmp_path / "a.h5", power=1, noise=1, **given), direct=D)


def test_octaves_text_format(tmp_path):
    (tmp_path / "a.mat").write_text(
        "# Created by Octave 7.3.0\n# name: direct\n# type: complex matrix\n# ndims: 3\n 1 2 3\n "
        "(1,2)\n (3,0)\n (0,1)\n (4,0)\n (5,0)\n (6,-1)\n\n\n"
        "# name: power\n# type: scalar\n2.5\n\n\n# name: s\n# type: scalar struct\n# ndims: 2\n "
        "1 1\n# length: 1\n"
        "# name: h\n# type: matrix\n# rows: 2\n# columns: 2\n 1 2\n 3 4\n\n\n"
    )
    assert_same(
        bj.ris.load(tmp_path / "a.mat", noise=1, sample_axis="last"),
        direct=[[[1 + 2j, 3]], [[1j, 4]], [[5, 6 - 1j]]],
        power=2.5,
    )
    assert_same(bj.power.load(tmp_path / "a.mat", gains="s.h[r,t]"), gains=[[1, 2], [3, 4]])


def test_decibels_and_amplitudes(write):
    path = write(h=[[3j, 0], [1, -2]], d=[[10, -np.inf], [0, -10]])
    assert bj.power.load(path, gains="h[t,r]", amplitudes=True).gains.tolist() == [[9, 1], [0, 4]]
    assert bj.power.load(path, gains="d[r,t]", db=True).gains.tolist() == [[10, 0], [1, 0.1]]


def test_a_declared_giant_is_refused_unread(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 2000, 2000)}
    )
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("gains.npy", header.getvalue())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("gains", (20_000, 20_000), float, compression="gzip")
    for name in ("a.npz", "a.h5"):
        with pytest.raises(bj.InputError, match="limit"):
            bj.power.load(tmp_path / name)


def test_a_large_array_is_held_once(tmp_path):
    gains = np.ones((50_000, 4, 4))
    write_hdf5(tmp_path / "a.h5", {"gains": gains})
    bj.power.load(tmp_path / "a.h5")  # so that imports are not counted
    tracemalloc.start()
    try:
        bj.power.load(tmp_path / "a.h5")
        assert tracemalloc.get_traced_memory()[1] < 1.2 * gains.nbytes
    finally:
        tracemalloc.stop()


def test_pickles_are_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.savez(tmp_path / "a.npz", gains=np.array([Trap()]))
    with pytest.raises(bj.InputError, match="never unpickled"):
        bj.power.load(tmp_path / "a.npz")
    assert not (tmp_path / "sprung").exists()
