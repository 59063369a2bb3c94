import numpy as np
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
        "Tx 1,Tx 2,Tx 3\n" + CLEAN,
        "0,1,2\n" + CLEAN,
        labelled("rx/tx,A,B,C", "abc"),
        labelled(",0,1,2", "012"),
        ",Tx3,Tx1,Tx2\nRx1,3,1200.5,0.25\nRx2,6e-3,4,50\nRx3,9,0,8",
        labelled("rx,1,2,3", "123"),
        labelled("Link,1,2,3", "abc"),
        labelled("Title\nrx,A,B,C", "123"),
        labelled("Récepteur,A,B,C", "abc").encode("cp1252"),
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
        "amplitude,phase_deg\n1,0\n0.1,90",
        "Cell A\n\nState;Phase (°);Amplitude [dB]\non;0;0\noff;90,0;-20",
    ],
)
def test_state_tables(tmp_path, text):
    (tmp_path / "states.csv").write_text(text, encoding="utf-8")
    assert bj.ris.load_states(tmp_path / "states.csv") == pytest.approx(np.array([1, 0.1j]))
    (tmp_path / "states.csv").write_text("amplitude,phase\n1,0")
    with pytest.raises(bj.InputError, match="phase_deg or phase_rad"):
        bj.ris.load_states(tmp_path / "states.csv")
