import numpy as np
import openpyxl
import pytest

import bitjoule as bj

GAINS = [[1200.5, 0.25, 3], [4, 50, 0.006], [0, 8, 9]]
CLEAN = "1200.5,0.25,3\n4,50,6e-3\n0,8,9\n"


def labelled(top, left):
    return (
        top
        + "\n"
        + "".join(f"{name},{line}\n" for name, line in zip(left, CLEAN.split(), strict=True))
    )


@pytest.fixture
def read(tmp_path):
    def read(text, **given):
        (tmp_path / "gains.CSV").write_bytes(text if isinstance(text, bytes) else text.encode())
        return bj.power.load(tmp_path / "gains.CSV", **given).gains.tolist()

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("1200.5", '"1,200.5"'),
        '"1200,5","0,25",3\n4,50,"0,006"\n0,8,9',
        "\ufeff" + CLEAN,
        "Gains of run 7, 2026\n\n" + CLEAN + "\nMeasured at 3.5 GHz",
        "sep=;\nRun;7;\n" + CLEAN.replace(",", ";"),
        "# 1,2,3\n" + CLEAN,
        ",Tx3,Tx1,Tx2\n,W/W,W/W,W/W\nRx1,3,1200.5,0.25\nRx2,6e-3,4,50\nRx3,9,0,8",
        CLEAN + "A long note\n" * 50,
        "Run,7\n" + labelled(",0,1,2", ["Rx1", "Rx2", "Rx3"]),
        'A B C\n"1" 1200.5 0.25 3\n"2" 4 50 6e-3\n"3" 0 8 9',
        "Tx 1,Tx 2,Tx 3\n" + CLEAN,
        "0,1,2\n" + CLEAN,
        labelled("rx/tx,A,B,C", "abc"),
        labelled(",0,1,2", "012"),
        ",Tx3,Tx1,Tx2\nRx1,3,1200.5,0.25\nRx2,6e-3,4,50\nRx3,9,0,8",
        labelled("rx,1,2,3", "123"),
        labelled("Link,1,2,3", "abc"),
        labelled("Title\nrx,A,B,C", "123"),
        labelled("Récepteur,A,B,C", "abc").encode("cp1252"),
        labelled(",Tx 1,Tx 2,Tx 3", ["Rx 1", "Rx 2", "Rx 3"]),
        labelled("", ["User 1", "User 2", "User 3"]),
        labelled("Tx1,Tx2,Tx3", ["Rx1", "Rx2", "Rx3"]).replace(",", " "),
        labelled("", "123"),
        "1,2,3\n" + CLEAN,
        "# Tx1 Tx2 Tx3\n" + CLEAN.replace(",", " "),
        ",3,1,2\n1,3,1200.5,0.25\n2,6e-3,4,50\n3,9,0,8",
        ",Tx B,Tx A,Tx C\nRx A,0.25,1200.5,3\nRx B,50,4,6e-3\nRx C,8,0,9",
        "Rx1,Rx2,Rx3\n1200.5,4,0\n0.25,50,8\n3,6e-3,9",
        CLEAN.replace(",", ";").replace("1200.5", "1 200,5").replace("0.25", "0,25"),
        labelled("rx,A,B,C", "abc") + "Total,1204.5,58.25,12.006\n",
    ],
)
def test_as_people_save_them(read, text):
    assert read(text) == GAINS


@pytest.mark.parametrize(
    ("text", "gains"),
    [
        ("7", [[7]]),
        ("1,2\n3,4", [[1, 2], [3, 4]]),
        ("1,5;2\n3;4,25", [[1.5, 2], [3, 4.25]]),
        ("1,5 2,5\n3,5 4,5", [[1.5, 2.5], [3.5, 4.5]]),
        (",1,2\n1,5,6\n2,7,8", [[5, 6], [7, 8]]),
    ],
)
def test_small_tables(read, text, gains):
    assert read(text) == gains


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no numbers"),
        (CLEAN.replace("50", ""), "line 2: a cell is empty"),
        (CLEAN.replace("50", "n/a"), "line 2: 'n/a'"),
        (CLEAN.replace("1200.5", "#DIV/0!"), "line 1: '#DIV/0!'"),
        (CLEAN.replace("50", "nan"), "NaN"),
        (CLEAN.replace("50", "5+2j"), "complex"),
        (CLEAN.replace("50", "-50"), "dB"),
        (CLEAN + "1,5,3\n", "4 rows and 3 columns"),
        ("1,200\t2\n3\t4", "decimal mark"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN * 2, "blocks"),
        ("1,2\n3,4\n5,6", "3 rows and 2 columns"),
        ("2.5,1,1,3\n4,1,1,5", r'"table\[s,\(r t\)\]".*"table\[s,\(t r\)\]".*side by side'),
        ("N/A,N/A,N/A\nN/A,1,2\nN/A,3,4", "line 1: 'N/A'"),
        ("1,2,\n3,4,\n,,7", "line 1: a cell is empty"),
        (",1,2\n3,4,5\n6,7,8", "line 1: a cell is empty"),
        ("9\n" + CLEAN, "line 1: a cell is empty"),
        (",Tx1,Tx2,Tx3\nRx1,1,2,\nRx2,3,4,\nRx3,,,", "line 2: a cell is empty"),
        ("User 1,5", "ends the label or is a decimal mark"),
        (",A,B,C\nA,1,2,\nB,3,4,\nC,,,7", "line 2: a cell is empty"),
        ("#####,2,3\n" + CLEAN, "line 1: '#####'"),
        ("5 dB,2\n3,4", "line 1: '5 dB'"),
        ("1,2\nfive,six\n3,4", "line 2: 'five'"),
        ("5,1,6\n2,7,9\n7,8,15", "totals"),
        ("Tx2,Tx1\n5,1\n2,7", "different orders"),
        (",Tx1,Tx2\nTx1,5,1\nTx2,2,7", "same side"),
        ("tx/rx,A,B\nA,5,1\nB,2,7", "rows are transmitters"),
        ("rx,tx,gain\n1,1,5\n1,2,1\n2,2,7", "one entry in each row"),
        ("g11,g12,g21,g22\n" + "2.5,1,1,3\n" * 4, "ambiguous"),
        ('1,2\n3,4\n"note\n5,6\n7,8', "quotation mark"),
    ],
)
def test_doubt_gets_a_message(read, text, words):
    with pytest.raises(bj.InputError, match=words):
        read(text)


def test_stacked_samples(read):
    assert read(f"{CLEAN}\n{CLEAN}", gains="blocks[s,r,t]") == [GAINS, GAINS]


@pytest.mark.parametrize(
    "text",
    [
        "g11,g12,g21,g22\n2.5,1,3,4\n5,6,7,8\n9,1,2,3",
        "0,1,2,3\n2.5,1,3,4\n5,6,7,8\n9,1,2,3",
        ",0,1,2,3\n0,2.5,1,3,4\n1,5,6,7,8\n2,9,1,2,3",
        "sample,g11,g12,g21,g22\n1,2.5,1,3,4\n2,5,6,7,8\n3,9,1,2,3\nmean,5.5,2.7,4,5",
        "Rx2_Tx2,Rx1_Tx2,Rx2_Tx1,Rx1_Tx1\n4,1,3,2.5\n8,6,7,5\n3,1,2,9",
    ],
)
def test_a_network_in_each_row(read, text):
    networks = [[[2.5, 1], [3, 4]], [[5, 6], [7, 8]], [[9, 1], [2, 3]]]
    assert read(text, gains="table[s,(r t)]") == networks


@pytest.mark.parametrize(
    ("text", "description", "words"),
    [
        ("1,2,3,4\n2.5,1,3,4", "table[s,(r t)]", "labels or data"),
        ("g22,g12,g21,g11\n2.5,1,3,4", "table[s,(r t)]", "Sort the columns"),
        (",Rx1,Rx2\nTx1,5,1\nTx2,2,7", "table[r,t]", "rows are transmitters"),
        (",Tx1,Tx2\nRx1,5,1\nRx2,2,7\nRx2,2,7\nRx1,5,1", "blocks[s,r,t]", "blocks differ"),
    ],
)
def test_a_description_does_not_overrule_labels(read, text, description, words):
    with pytest.raises(bj.InputError, match=words):
        read(text, gains=description)


def test_a_table_answers_to_the_name_of_its_field(read):
    assert read(CLEAN, gains="gains[t,r]") == np.transpose(GAINS).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "3+4i,-2i\n1,-0.5-0i",
        " (3+4j)  (0+-2j)\n (1+0j)  (-5.0e-01-0j)",
        "3 + 4i;-2i\n0+i;-0,5",
    ],
)
def test_complex_numbers_as_text(read, text):
    assert read(text, amplitudes=True) == [[25, 4], [1, 0.25]]


def test_save_ascii(tmp_path):
    text = "   2.5000000e+00   1.0000000e-01\n   3.0000000e-01   4.0000000e+02\n"
    (tmp_path / "a.mat").write_text(text)
    assert bj.power.load(tmp_path / "a.mat").gains.tolist() == [[2.5, 0.1], [0.3, 400]]
    for lost in (2, 6, 17):
        (tmp_path / "a.mat").write_text(text[:-lost])
        with pytest.raises(bj.InputError, match="is cut off"):
            bj.power.load(tmp_path / "a.mat")


def test_the_sheets_of_a_workbook_are_variables(tmp_path):
    book = openpyxl.Workbook()
    sheets = {"Run 1": GAINS, "Noise": [[1, 2, 3]], "Log": [[1, "x", 2], [3, 4]], "Notes": [["a"]]}
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(bj.InputError, match=r"It holds: Run 1 \(3, 3\), Noise \(1, 3\), Log"):
        bj.power.load(tmp_path / "a.xlsx")
    problem = bj.power.load(tmp_path / "a.xlsx", gains="Run 1[r,t]")
    assert (problem.gains.tolist(), problem.noise.tolist()) == (GAINS, [1, 2, 3])
