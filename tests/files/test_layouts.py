"""Random problems in every layout, with sizes so small that many are 1 or equal."""

import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from tests.files import writers
from tests.files.writers import cell, write
from tests.truth import channels

SIZE = st.integers(1, 3)
SIZES = st.tuples(SIZE, SIZE, SIZE, SIZE)
ANY_FORMAT = st.sampled_from(list(writers.ALL))
SETTINGS = {"power": 1, "noise": 1}


def holds(problem, fields):
    """A batch of one sample is the same problem as that sample."""
    return all(
        np.array_equal(problem.stacked(name), array) for name, array in fields.items()
    ) and len(problem) == max(map(len, fields.values()))


def assert_loads_or_offers(load, path, fields, **options):
    """The right arrays, or a question among whose offers is the right one."""
    try:
        problem = load(path, **options)
    except bj.InputError as error:
        assert "ambiguous" in str(error)
        offers = [
            {name.replace("-", "_"): text for name, text in re.findall(r'--([\w-]+) "(.*?)"', each)}
            for each in str(error).split("; or ")
        ]
        assert any(holds(load(path, **options | offer), fields) for offer in offers), error
    else:
        assert holds(problem, fields)


def structs(rows):
    return {"user": cell([{"channel": row} for row in rows])}


CELLS = {
    "H[k,m]": lambda h: cell(list(h)),
    "H[k,m,s]": lambda h: cell(list(h)),
    "H{s}[m,k]": lambda h: cell([each.T for each in h], (-1, 1)),
    "H{k}[m,s]": lambda h: cell(list(h.transpose(1, 2, 0))),
    "H{s}{k}[m]": lambda h: cell([cell(list(each)) for each in h]),
    "H{k,s}[m]": lambda h: cell([row for user in h.swapaxes(0, 1) for row in user], h.shape[1::-1]),
    "H{1}[s,k,m]": lambda h: cell([np.eye(7), h]),
    "H{s}.user{k}.channel[m]": lambda h: cell([structs(each) for each in h]),
    "H.run.links[s,k,m]": lambda h: {"run": {"links": h}},
}


@pytest.mark.parametrize("description", CELLS)
@settings(max_examples=15)
@given(sizes=SIZES, name=st.sampled_from(list(writers.MATLAB)))
def test_cells_and_structs(tmp_path, description, sizes, name):
    direct = channels(0, *sizes)["direct"]
    path = write(tmp_path, name, H=CELLS[description](direct))
    assert holds(bj.ris.load(path, direct=description, **SETTINGS), {"direct": direct})


ARRAYS = {
    "conj(H)[m,s,k]": lambda h: {"H": h.conj().transpose(2, 0, 1)},
    "H[s,k,m,1]": lambda h: {"H": np.stack([0 * h, h, 2 * h], -1)},
    "H[0,s,k,m]": lambda h: {"H": h[None]},
    "H[s,k,m,c]": lambda h: {"H": np.stack([h.real, h.imag], -1)},
    "H[s,c,k,m]": lambda h: {"H": np.stack([h.real, h.imag], 1)},
    "H[s,k,(m c)]": lambda h: {"H": np.ascontiguousarray(h).view(float)},
    "complex(A,B)[s,k,m]": lambda h: {"A": h.real, "B": h.imag},
    "conj(complex(A, B))[s,k,m]": lambda h: {"A": h.real, "B": -h.imag},
}


@pytest.mark.parametrize("description", ARRAYS)
@settings(max_examples=20)
@given(sizes=SIZES, name=ANY_FORMAT)
def test_slices_and_parts(tmp_path, description, sizes, name):
    direct = channels(0, *sizes)["direct"]
    path = write(tmp_path, name, **ARRAYS[description](direct))
    assert holds(bj.ris.load(path, direct=description, **SETTINGS), {"direct": direct})


@settings(max_examples=250)
@given(
    SIZES,
    st.sampled_from(["v7.mat", "a.npz"]),
    st.sampled_from([("bs_ris", "ris_user"), ("direct",), ("cascade",), ("cascade", "direct")]),
    st.sampled_from(["first", "last", "none"]),
    st.sampled_from(["one", "row", "column", "sample", "both"]),
)
def test_variables_named_like_fields(tmp_path, sizes, name, names, side, noise_form):
    if side == "first" and name.endswith(".mat"):
        side = "last"  # MATLAB would drop the last axes, and leave a valid file of other sizes
    samples, users = 1 if side == "none" else sizes[0], sizes[1]
    drawn = channels(0, samples, *sizes[1:])
    drawn["cascade"] = np.einsum("snm,skn->snmk", drawn["bs_ris"], drawn["ris_user"])
    fields = {each: drawn[each] for each in names}
    arrange = {"first": np.asarray, "last": lambda a: np.moveaxis(a, 0, -1), "none": lambda a: a[0]}
    stored = {each: arrange[side](array) for each, array in fields.items()}
    shape = {"one": (1, 1), "sample": (samples, 1), "both": (samples, users)}.get(noise_form)
    noise = 1 + np.random.default_rng(0).random(shape or (1, users))
    stored["noise"] = arrange[side](noise) if shape else noise if noise_form == "row" else noise.T
    fields["noise"] = np.broadcast_to(noise, (len(noise), users))
    assert_loads_or_offers(bj.ris.load, write(tmp_path, name, **stored), fields, power=1)


@given(SIZES, st.booleans())
def test_named_real_and_imaginary_parts_are_never_taken_for_samples(tmp_path, sizes, batch):
    fields = channels(0, sizes[0] if batch else 1, *sizes[1:])
    pairs = {name: np.stack([each.real, each.imag], -1) for name, each in fields.items()}
    path = write(
        tmp_path, "a.npz", **{name: each if batch else each[0] for name, each in pairs.items()}
    )
    assert_loads_or_offers(bj.ris.load, path, fields, **SETTINGS)


@given(SIZES, ANY_FORMAT)
def test_a_ray_tracers_six_axes(tmp_path, sizes, name):
    fields = channels(0, 1, *sizes[1:])
    del fields["direct"]
    path = write(
        tmp_path,
        name,
        G=fields["bs_ris"][:, :, None, :, None, None],
        H=fields["ris_user"][0][:, None, None, :, None, None],
    )
    if name.endswith(".mat") and fields["bs_ris"].shape[2] == 1:
        options = {"bs_ris": "G[0,n,0,m]"}  # MATLAB leaves a row, which is 1 by m as it stands
    else:
        options = {"bs_ris": "G[n,m]"}
    assert_loads_or_offers(bj.ris.load, path, fields, ris_user="H[k,n]", **options, **SETTINGS)


@given(SIZES)
def test_flattened_axes_take_their_lengths_from_other_variables(tmp_path, sizes):
    fields = channels(0, *sizes)
    flat = {name: array.reshape(len(array), -1) for name, array in fields.items()}
    np.save(tmp_path / "other.npy", fields["bs_ris"])
    problem = bj.ris.load(
        write(tmp_path, "a.npz", H=flat["ris_user"], D=flat["direct"]),
        bs_ris="other.npy:array[s,n,m]",
        ris_user="H[s,(k n)]",
        direct="D[s,(k m)]",
        **SETTINGS,
    )
    assert holds(problem, fields)


def test_flattened_axes_are_not_guessed(tmp_path):
    direct = channels(0, 5, 2, 1, 3)["direct"]
    path = write(tmp_path, "a.npz", D=direct.reshape(5, 6))
    with pytest.raises(bj.InputError, match=r"ambiguous.*2 users, 3 antennas.*3 users, 2 antennas"):
        bj.ris.load(path, direct="D[s,(k m)]", **SETTINGS)
    problem = bj.ris.load(path, direct="D[s,(k m)]", weights="1,2", **SETTINGS)
    assert holds(problem, {"direct": direct})


def write_table(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        separator = {".csv": ",", ".tsv": "\t"}.get(path.suffix, "  ")
        path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def random_gains(samples, links):
    return np.random.default_rng(samples).uniform(0.1, 3, (samples, links, links)).round(4)


TABLES = {
    "table[s,(r t)]": lambda g: g.reshape(len(g), -1),
    "table[(t r),s]": lambda g: g.T.reshape(-1, len(g)),
    "table[(s r),t]": lambda g: np.vstack(list(g)),
    "table[r,(s t)]": lambda g: np.hstack(list(g)),
    "blocks[s,t,r]": lambda g: np.vstack([each.T for each in g]),
}
TABLE_FILES = st.sampled_from(["a.csv", "a.tsv", "a.txt", "a.mat", "a.xlsx"])


@given(st.integers(1, 9), SIZE, st.sampled_from(list(TABLES)), TABLE_FILES)
def test_tables_of_several_networks(tmp_path, samples, links, description, name):
    gains = random_gains(samples, links)
    path = write_table(tmp_path / name, TABLES[description](gains).tolist())
    assert holds(bj.power.load(path, gains=description), {"gains": gains})


@settings(max_examples=200)
@given(
    st.integers(1, 4).flatmap(lambda links: st.permutations(range(links))),
    st.sampled_from(["a.csv", "a.tsv", "a.xlsx"]),
    st.sampled_from(["", " ", "_"]),
    st.sampled_from(["", "link"]),
    st.sets(st.sampled_from(["transposed", "totals", "labels last", "title"])),
)
def test_labelled_tables(tmp_path, order, name, space, corner, forms):
    gains = random_gains(1, len(order))
    down, across = ("Tx", "Rx") if "transposed" in forms else ("Rx", "Tx")
    numbers = (gains[0].T if "transposed" in forms else gains[0])[:, order]
    row_labels = [f"{down}{space}{each + 1}" for each in range(len(order))]
    header = [f"{across}{space}{each + 1}" for each in order]
    if "totals" in forms:
        numbers = np.c_[numbers, numbers.sum(1)]
        numbers = np.r_[numbers, numbers.sum(0, keepdims=True)]
        row_labels.append("Total")
        header.append("Sum")
    pairs = zip([corner, *row_labels], [header, *numbers.tolist()], strict=True)
    rows = [[*row, label] if "labels last" in forms else [label, *row] for label, row in pairs]
    title = [["Gains of run 7"], []] if "title" in forms else []
    assert holds(bj.power.load(write_table(tmp_path / name, title + rows)), {"gains": gains})
