"""The words around a table are honoured, or named in a refusal, or harmless."""

import re
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bitjoule as bj
from tests.files.writers import write, write_book

GAINS = np.array([[1e-8, 1e-11, 1e-12], [1e-10, 1e-7, 1e-13], [1e-14, 1e-15, 1e-9]])
DB = 10 * np.log10(GAINS)
STRONG = GAINS * 1e16  # as if divided by the noise, so that they could be losses too
LINKS = ["Link 1", "Link 2", "Link 3"]


def grid(numbers, corner=None, top=LINKS, left=LINKS):
    return [
        [corner, *top],
        *([name, *row] for name, row in zip(left, numbers.tolist(), strict=True)),
    ]


@pytest.fixture(params=[",", ";", "xlsx"])
def save(request, tmp_path):
    def save(rows):
        rows = [[row] if isinstance(row, str) else row for row in rows]
        if request.param == "xlsx":
            return write_book(tmp_path / "a.xlsx", {"Sheet1": rows})
        lines = (request.param.join("" if c is None else str(c) for c in row) for row in rows)
        (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (["Path loss (dB)", *grid(-DB)], {}),
        (["Path loss (dB)", *grid(-DB)], {"db": True}),
        (["Path loss (dB)", *grid(-DB)], {"db": True, "losses": True}),
        (["Path loss (dB)", *grid(DB)], {}),
        (["Path loss", *grid(GAINS)], {}),
        (["Path loss", *grid(-DB)], {"db": True}),
        (["Pathloss (linear)", *grid(1 / GAINS)], {}),
        (["Table 2: attenuation in decibels at 3.5 GHz", *(-DB).tolist()], {}),
        (["# PL [dB]", *(-DB).tolist()], {}),
        (["Channel gains", *grid(DB), [], "All values are in dB."], {}),
        (grid(-DB, corner="Loss/dB"), {}),
        (grid(DB, top=[f"Tx {each} (dB)" for each in "123"]), {}),
        (grid(-DB, top=[f"loss_db_{each}" for each in "123"]), {}),
        ([*grid(DB)[:1], [None, "dB", "dB", "dB"], *grid(DB)[1:]], {}),
        ([[*row, unit] for row, unit in zip(grid(DB), ["unit", *["dB"] * 3], strict=True)], {}),
        (["Amplitudes", *grid(GAINS**0.5)], {}),
        (["|h|", *grid(GAINS**0.5)], {}),
        (["Magnitude (dB)", *grid(DB)], {}),
        (["Our office: path loss in dB", *grid(-DB)], {"db": True, "losses": True}),
    ],
)
def test_a_stated_form_of_the_gains_is_honoured(save, rows, flags):
    assert_allclose(bj.power.load(save(rows), noise=1e-13, **flags).gains, GAINS)


@pytest.mark.parametrize("gains", [GAINS, STRONG], ids=["raw", "normalised"])
@pytest.mark.parametrize(
    "title",
    [
        "Channel gains",
        "Gains at each receiver",
        "Measured on 3 March 2026 at 3.5 GHz, bandwidth 20 MHz",
        "Gains from Tx to Rx, SNR 10 dB, antennas of 5 dBi",
        "Gains including path loss and shadowing",
        "Path loss exponent 3.7, shadowing (dB): 8",
        "Linear gains (not dB)",
        "Squared magnitudes |h|^2",
        "Gains divided by the noise power, noise figure 7 dB",
        "noise = 1, p_max = 1 W",
        "Columns 1 to 3 of a 10 x 10 matrix, 1000 drops",
        "Rows: receivers, columns: transmitters",
        "Distances up to 100 m, 50% indoors",
        "Tx/Rx gains",
        "Gains, run 7, office",
        "Feedback database, W. Smith",
    ],
)
def test_a_harmless_title_changes_nothing_and_is_listed(save, title, gains):
    problem = bj.power.load(save([title, *grid(gains)]))
    assert_allclose(problem.gains, gains)
    assert [each.replace(",", "") for each in problem.set_aside] == [title.replace(",", "")]


@pytest.mark.parametrize(
    ("title", "flags", "words"),
    [
        ("Our office: path loss in dB", {}, "Our office.*say --db --losses"),
        ("Our office: path loss in dB", {"db": True}, "say --losses"),
        ("Path loss", {}, "say --losses.*add --db"),
        ("Field amplitudes from the sounder", {}, "say --amplitudes"),
        ("Gains (linear)", {"db": True}, "says linear, but --db"),
        ("Received power (dBm)", {"db": True}, "speaks of dBm"),
        ("Received power in mW", {}, "speaks of mW"),
        ("Received power [W]", {}, "speaks of W"),
        ("Gains (%)", {}, "speaks of %"),
        ("Distances (m)", {}, "no gains"),
        ("Gains (x 1e-9)", {}, "scaled"),
        ("Gains × 10^-6", {}, "scaled"),
        ("Gains in units of 1e-12", {}, "scaled"),
        ("Gains multiplied by 1000", {}, "scaled"),
        ("# noise power: -100 dBm", {}, "give noise.*--noise"),
        ("Gains for Pmax = 0.2 W", {}, "give p_max"),
        ("Each row has the gains to all receivers from one transmitter", {}, "leaves open"),
        ("Receiver", {}, "leaves open"),
        ("Gains (Tx x Rx)", {}, "leaves open"),
        ("G[tx][rx]", {}, "leaves open"),
    ],
)
def test_a_title_that_may_change_the_meaning_is_named(save, title, flags, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.load(save([title, *grid(-DB)]), **flags)


@pytest.mark.parametrize("title", ["Path loss (dB)", "Rows are transmitters", "Office, 2nd floor"])
def test_a_title_with_as_many_words_as_columns_is_no_header(tmp_path, title):
    numbers = {"P": -DB, "R": GAINS.T, "O": GAINS}[title[0]]
    np.savetxt(tmp_path / "a.txt", numbers, header=title)
    assert_allclose(bj.power.load(tmp_path / "a.txt").gains, GAINS)


def test_the_users_own_setting_settles_a_note(save):
    path = save([["Noise (dBm)", -100], *grid(GAINS)])
    with pytest.raises(bj.InputError, match="give noise"):
        bj.power.load(path)
    assert bj.power.load(path, noise=2).noise[0] == 2
    assert bj.power.load(path, noise="none").noise[0] == 1


def merged(top, left, numbers):
    """A heading across the columns, and one down the rows, as merged cells leave them."""
    rows = zip([None, left, None, None], grid(numbers), strict=True)
    return [[None, None, top], *([heading, *row] for heading, row in rows)]


@pytest.mark.parametrize(
    "rows",
    [
        merged("Receiver", "Transmitter", GAINS.T),
        merged("Transmitter", "Receiver", GAINS),
        merged("To", "From", GAINS.T),
        merged(None, "Tx index", GAINS.T),
        [[None, "Receivers"], *grid(GAINS.T)],
        [[None, "Rx", "Rx", "Rx"], *grid(GAINS.T)],
        ["Rows are transmitters", *GAINS.T.tolist()],
        ["# gain from transmitter (row) to receiver (column)", *GAINS.T.tolist()],
        [*grid(GAINS.T), "One column for each receiver"],
    ],
)
def test_roles_of_rows_and_columns_are_honoured(save, rows):
    assert_allclose(bj.power.load(save(rows)).gains, GAINS)


def test_a_description_does_not_overrule_a_heading(save):
    with pytest.raises(bj.InputError, match="rows are transmitters"):
        bj.power.load(save(merged("Receiver", "Transmitter", GAINS.T)), gains="table[r,t]")
    with pytest.raises(bj.InputError, match="columns are users"):
        rows = [["User 1", "User 2"], [0.5, 2], [3, 4]]
        bj.ris.load(save(rows), direct="table[k,m]", power=1, noise=1)


@pytest.mark.parametrize(
    ("sheet", "rows", "watts"),
    [
        ("Noise", [["Noise (dBm)", 10]], [0.01] * 3),
        ("Noise", [["in mW"], [1], [2], [4]], [1e-3, 2e-3, 4e-3]),
        ("Noise", [[-20, "dBW"]], [0.01] * 3),
        ("Noise", [["Link", "noise_dbm"], [1, 0], [2, 10], [3, 20]], [1e-3, 1e-2, 1e-1]),
        ("Noise (dBm)", [[0, 10, 20]], [1e-3, 1e-2, 1e-1]),
        ("noise", [["Thermal noise over 20 MHz"], [0.5]], [0.5] * 3),
    ],
)
def test_the_unit_of_a_setting_is_honoured(tmp_path, sheet, rows, watts):
    path = write_book(tmp_path / "a.xlsx", {"Gains": grid(GAINS), sheet: rows})
    assert_allclose(bj.power.load(path).noise, watts)


@pytest.mark.parametrize(
    ("sheet", "rows", "words"),
    [
        ("Noise", [["Noise (dB)", 10]], "unit 'dB'"),
        ("Noise", [["Density (dBm/Hz)", -174]], "dBm/Hz"),
        ("Noise", [["Link 1 (dBm)", 1], ["Link 2 (mW)", 1], ["Link 3 (mW)", 1]], "dBm and mW"),
        ("Noise", [["10 dBm"]], "give noise"),
        ("Noise", [["=1/100"]], "formula"),
        ("Noise power", [[0.01]], "give noise"),
        ("Settings", [["noise (dBm)", 10], ["seed", 3]], "give noise"),
        ("Settings", [["mu", "p_circuit"], [2, 0.5]], "give mu"),
        ("Weights", [["Share (%)"], [20], [30], [50]], "speaks of %"),
        ("Noise", [["Temperature (K)", 290]], "unit 'K'"),
        ("Noise", [["Link 3", 1], ["Link 1", 2], ["Link 2", 3]], "links in different orders"),
        ("Read me", [["The gains are in dB"]], "say --db"),
    ],
)
def test_another_sheet_that_may_change_the_meaning_is_named(tmp_path, sheet, rows, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.load(write_book(tmp_path / "a.xlsx", {"Gains": grid(GAINS), sheet: rows}))


def test_sheets_with_units_in_their_names(tmp_path):
    sheets = {"Gains (dB)": grid(DB), "Gains (linear)": grid(GAINS), "Loss, dB": grid(-DB)}
    path = write_book(tmp_path / "a.xlsx", sheets)
    for sheet in sheets:
        problem = bj.power.load(path, gains=f"{sheet}[r,t]")
        assert_allclose(problem.gains, GAINS)
        assert set(problem.set_aside) == {f"sheet {each}" for each in sheets if each != sheet}
    with pytest.raises(bj.InputError, match=r"could be Gains \(dB\) or Gains \(linear\)"):
        bj.power.load(path)


def test_units_in_the_names_of_variables(tmp_path):
    path = write(tmp_path, "v7.mat", pathLoss_dB=-DB, noise_dBm=-100, H_dB=DB, H_w=GAINS, W=GAINS)
    problem = bj.power.load(path, gains="pathLoss_dB[r,t]", noise="noise_dBm[]")
    assert_allclose(problem.gains, GAINS)
    assert_allclose(problem.noise, 1e-13)
    for name in ("H_w", "W"):
        assert_allclose(bj.ris.load(path, direct=f"{name}[k,m]", power=1, noise=1).direct, GAINS)
    with pytest.raises(bj.InputError, match="speaks of dB, but direct takes linear amplitudes"):
        bj.ris.load(path, direct="H_dB[k,m]", power=1, noise=1)


def test_the_unit_of_an_answer(save):
    problem = bj.power.Problem(gains=GAINS)
    path = save([["Link", "Power (dBm)"], [1, 30], [2, 20], [3, 0]])
    _, answer = bj.power.loading.load_answer(path, problem, {}, None)
    assert_allclose(answer["power"], [1, 0.1, 1e-3])


def with_saved_values(path, value, pending):
    """The workbook as a program leaves it that saves this value for every formula."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            text = re.sub(r"</f><v ?(/>|></v>)", f"</f><v>{value}</v>", text)
            archive.writestr(name, text if pending else text.replace('fullCalcOnLoad="1"', ""))
    return path


@pytest.mark.parametrize(
    ("value", "pending", "is_computed"),
    [("", True, False), ("", False, False), (0, True, False), (0, False, True), (5, True, True)],
)
def test_formulas_count_only_if_they_were_computed(tmp_path, value, pending, is_computed):
    rows = [[4, 1, "=A1"], [2, 8, "=A1"], ["=A1", "=A1", "=A1"]]
    path = with_saved_values(write_book(tmp_path / "a.xlsx", {"S": rows}), value, pending)
    if is_computed:
        assert bj.power.load(path).gains.tolist() == [[4, 1, value], [2, 8, value], [value] * 3]
    else:
        with pytest.raises(bj.InputError, match="row 1: the formula =A1 was never computed"):
            bj.power.load(path)


def test_only_totals_are_taken_for_totals(save):
    rows = [["sum_rate", 1.5, 2], ["Max", 3, 4], ["Sum", 4.5, 6], ["Min", 1.5, 2]]
    assert bj.read_variables(save(rows)).popitem()[1].tolist() == [[1.5, 2], [3, 4]]


def test_totals_need_not_be_computed(save):
    problem = bj.power.load(save([*grid(GAINS), ["Mean gain", *["=SUM(B2:B4)/3"] * 3]]))
    assert_allclose(problem.gains, GAINS)
    assert problem.set_aside == ("Mean gain",)
