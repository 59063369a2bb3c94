"""Index columns and further columns never pass for data, and offers fit the labels."""

import re

import numpy as np
import pytest

import bitjoule as bj

PARTS = "Tx 1 real,Tx 1 imag,Tx 2 real,Tx 2 imag"
ROWS = ["0.5,1,2,3", "4,5,6,7", "8,9,1,2", "3,4,5,6.5"]
CHANNEL = np.array([row.split(",") for row in ROWS], float).view(complex)


@pytest.fixture
def save(tmp_path):
    def save(*lines):
        (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "a.csv"

    return save


def indexed(*indices):
    return [f"{index},{row}" for index, row in zip(indices, ROWS, strict=True)]


def direct(path, description, **given):
    return bj.ris.load(path, direct=description, power=1, noise=1, **given).direct


@pytest.mark.parametrize(
    "lines",
    [
        [f"<Rx Element>,{PARTS}", *indexed(1, 2, 3, 4)],
        ["# 28 GHz", f"<Rx Point>,<Rx Element>,{PARTS}", *indexed("7,1", "7,2", "7,3", "7,4")],
        [f"user_id,{PARTS}", *indexed(17, 20, 31, 45)],
        [f"cell,name,seed,{PARTS}", *indexed("1,a,9", "1,b,9", "2,c,9", "2,d,9")],
        ["n,h1_re,h1_im,h2_re,h2_im", *indexed(0, 1, 2, 3)],
        [",Ant 1,,Ant 2,", "User,Re,Im,Re,Im", *indexed(1, 2, 3, 4)],
        [f"{PARTS},UE", *(f"{row},{place}" for place, row in enumerate(ROWS))],
    ],
)
def test_index_columns_are_no_antennas(save, lines):
    assert (direct(save(*lines), "table[k,(m c)]") == CHANNEL).all()


def test_an_index_that_groups_the_rows_needs_its_letter(save):
    path = save(f"user,Rx element,{PARTS}", *indexed("1,1", "1,2", "2,1", "2,2"))
    assert (direct(path, "table[(k r),(m c)]", user_antennas=2) == CHANNEL.reshape(2, 2, 2)).all()
    for wrong, given in [
        ("r", {}),
        ("(r k)", {"user_antennas": 2}),
        ("(k r)", {"user_antennas": 4}),
    ]:
        with pytest.raises(bj.InputError, match="puts the rows in groups"):
            direct(path, f"table[{wrong},(m c)]", **given)


@pytest.mark.parametrize(
    ("lines", "description", "words"),
    [
        ([PARTS, *ROWS], "table[k,m]", "real and imaginary"),
        ([PARTS, *ROWS], "table[k,(c m)]", "real and imaginary"),
        (["re1,re2,im1,im2", *ROWS], "table[k,(m c)]", "real and imaginary"),
        (["im1,re1,im2,re2", *ROWS], "table[k,(m c)]", "real and imaginary"),
        (["mag1,phase1,mag2,phase2", *ROWS], "table[k,(m c)]", "'mag1'.*'phase1'"),
        (["magnitude,phase", "0.5,90", "1,45"], "table[m,c]", "speaks of phase"),
        (["x,y,h_re,h_im", *ROWS], "table[k,(m c)]", "'x'"),
        ([f"freq,delay,{PARTS}", *indexed(*["28,0.5"] * 4)], "table[k,(m c)]", "'freq', 'delay'"),
        (indexed("1,1", "1,2", "1,3", "1,4"), "table[k,(m c)]", "second column counts up"),
        (["Gain (dB)", *ROWS], "table[k,m]", "speaks of dB"),
    ],
)
def test_columns_that_the_description_misreads_are_named(save, lines, description, words):
    with pytest.raises(bj.InputError, match=words):
        direct(save(*lines), description)


def test_each_kind_of_column_is_a_variable(save):
    path = save("h11,h12,h21,h22,p1,p2,noise (mW),rate", *(f"{row},1,1,2,5.5" for row in ROWS))
    for given in ({}, {"gains": "table[s,(r t)]"}):
        with pytest.raises(
            bj.InputError, match=r"'p1' and 1 like it.*table\.h\[s,\(r t\)\]|'rate'"
        ):
            bj.power.load(path, **given)
    with pytest.raises(bj.InputError, match=r"give noise.*table\.noise_mw"):
        bj.power.load(path, gains="table.h[s,(r t)]")
    problem = bj.power.load(path, gains="table.h[s,(r t)]", noise="table.noise_mw[s]")
    assert (problem.gains.reshape(4, 4) == CHANNEL.view(float)).all()
    assert (problem.noise == 2e-3).all()
    assert {"table.p", "table.rate"} <= set(problem.set_aside)
    assert bj.read_variables(path)["table.rate"].tolist() == [[5.5]] * 4


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["Tx1,Tx2,Tx3,distance", *ROWS], "'distance'"),
        (["Tx1,Tx2,Tx3,weight", "1.5,2,3,1", "4,5,6,2", "7,8,9,1"], r'"table\.tx\[r,t\]"'),
        (["weight,Tx1,Tx2", "1,2.5,3", "2,5,6"], "give weights"),
        ([",Tx1,Tx2,Tx3", "Rx1,1,2,3", "Rx2,4,5,6", "Limit,7,8,9"], "'Limit'"),
        ([",Tx1,Tx2,noise", "Rx1,1,2,3", "Rx2,4,5,6", "p_max,7,8,9"], "give noise"),
        (["sample,rx,Tx1,Tx2,Tx3,Tx4", *indexed("1,1", "1,2", "2,1", "2,2")], "groups"),
        (["receiver,Tx 1,Tx 2,Tx 3"], "no numbers"),
        (["Gains of run 7"], "no numbers"),
    ],
)
def test_a_square_of_numbers_is_not_always_a_network(save, lines, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.load(save(*lines))


def test_links_of_several_kinds_are_one_network(save):
    path = save(",BS 1,Pico 1,Pico 2", "UE 1,1,2,3", "Sensor 1,4,5,6", "Sensor 2,7,8,9")
    assert bj.power.load(path).gains.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]


@pytest.mark.parametrize(
    ("lines", "offers"),
    [
        (ROWS * 2, {"s,(r t)", "s,(t r)", "(s r),t", "(s t),r"}),
        (["Tx1,Tx2,Tx3,Tx4", *ROWS * 2], {"(s r),t"}),
        (["g11,g12,g21,g22", *ROWS * 2], {"s,(r t)", "s,(t r)"}),
        (["g11,g12,g21,g22", *ROWS], {"s,(r t)", "s,(t r)"}),
        (["Rx1,Rx2,Rx3,Rx4", *ROWS * 2], {"(s t),r"}),
        (["Tx1,Tx2,Tx3,Tx4", *ROWS[:3]], set()),
        ([*ROWS, "<ue>", *ROWS], {"s,(r t)", "s,(t r)"}),
    ],
)
def test_a_refusal_offers_only_readings_that_fit_the_labels(save, lines, offers):
    with pytest.raises(bj.InputError) as refusal:
        bj.power.load(save(*lines))
    assert set(re.findall(r'"table\[(.*?)\]"', str(refusal.value))) == offers
    assert offers or "read_variables" in str(refusal.value)


def test_what_parts_the_blocks(save):
    for divider in ("Sample 2", "# next", ""):
        path = save(*ROWS, divider, *ROWS)
        assert bj.power.load(path, gains="table[(s r),t]").gains.shape == (2, 4, 4)
    with pytest.raises(bj.InputError, match="'<ue>' between the rows"):
        bj.power.load(save(*ROWS, "<ue>", *ROWS), gains="table[(s r),t]", amplitudes=True)
