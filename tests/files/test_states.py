"""Tables of an element's measured states."""

import itertools

import numpy as np
import pytest

import bitjoule as bj
from tests.files.writers import write_book


@pytest.fixture
def read(tmp_path):
    def read(text, name="states.csv"):
        (tmp_path / name).write_text(text.replace("|", "\n"), encoding="utf-8")
        return bj.ris.load_states(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "amplitude,phase_deg|1,0|0.1,90",
        "Cell A at 5.5 GHz||State;Phase (°);Amplitude [dB]|on;0;0|off;90,0;-20",
        "state,amplitude_db,phase_deg|off,0,0|on,-20,90|Mean,-10,45",
        "state,amplitude_db,phase_deg|0,0,0|1,-20,90|Average value,-10,45|Max,0,90|Std,10,45",
        "state,amplitude_db,phase_deg|min,0,0|max,-20,90",
        "state,Loss (dB),Phase shift (degrees)|0,0,0|1,20,90",
        "state,reflection_loss_db,phase_rad|0,0,0|1,-20,1.5707963268",
        "state,magnitude,phase|,dB,deg|a,0,0|b,-20,90",
        "freq_ghz,state,amplitude,phase_deg|5.5,off,1,0|5.5,on,0.1,90",
        "bias (V),C (pF),amplitude,phase_deg,note|0,2.3,1,0,|3.3,0.6,0.1,90,noisy",
        "amplitude,amplitude_db,amplitude_std,phase_deg|1,0,0.01,0|0.1,-20,0.01,90",
        "# amplitude phase_deg|1 0|0.1 90",
        "state,amplitude,phase_deg|off,1,0|1,0.1,90",
    ],
)
def test_as_people_save_them(read, text):
    assert read(text) == pytest.approx(np.array([1, 0.1j]))


def test_pins_may_repeat(read):
    states = read("pin1,pin2,amplitude,phase_deg|0,0,1,0|0,1,1,90|1,0,1,180|1,1,1,270")
    assert states == pytest.approx(1j ** np.arange(4))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("amplitude,phase|1,0", "phase_deg or phase_rad"),
        ("amplitude,phase_deg", "no table of states"),
        ("freq_ghz,state,amplitude,phase_deg|5,0,1,0|5,1,1,170|6,0,1,20|6,1,1,190", "'freq_ghz'"),
        ("GHz,amplitude_db,phase_deg|5.2,-2,-110|5.5,-2.5,175", "'GHz'"),
        ("pol,amplitude,phase_deg|TE,1,0|TM,1,20", "'pol'"),
        ("cell,state,amplitude,phase_deg|1,a,1,0|1,b,1,170|2,a,1,20|2,b,1,190", "repeats"),
        ("state,x,amplitude,phase_deg|on,1.5,1,0|on,2.5,1,20", "repeats in the column 'state'"),
        ("5 GHz|amplitude,phase_deg|1,0|1,170|6 GHz|1,20|1,190", "'6 GHz' between"),
        ("# 5 GHz|amplitude,phase_deg|1,0|1,170|# 6 GHz|1,20|1,190", "'6 GHz'"),
        ("amplitude_1,phase_deg_1,amplitude_2,phase_deg_2|1,0,0.5,20", "'amplitude_2' differ"),
        ("amplitude_db,phase_deg|1.5,5|2.5,175", "cannot amplify.*loss_db"),
        ("amplitude,phase_deg|90,5|80,175", "cannot amplify"),
        ("amplitude,phase_deg|-1,5|-2,175", "amplitude_db"),
        ("Losses in dB|amplitude,phase_deg|0.5,5|0.9,175", "'Losses in dB'"),
        ("amplitude,phase_rad|1,5|1,175", "phase_deg"),
        ("amplitude,phase_deg|1,0|1,3.1416", "phase_rad"),
        ("state,amplitude,phase_deg|off,.9,5|on,.8,175|Mittel,.85,90", "mean of the others"),
        ("state,amplitude,phase_deg|off,.9,5|on,,175", "line 3: a cell is empty"),
        ("amplitude,phase_deg|1,5|1,nan", "finite"),
        ("amplitude,phase_deg|1,5|1,", "line 3: a cell is empty"),
    ],
)
def test_other_tables_are_refused_by_their_cause(read, text, words):
    with pytest.raises(bj.InputError, match=words):
        read(text)


def test_touchstone_files_list_frequencies(read):
    with pytest.raises(bj.InputError, match="Touchstone"):
        read("# GHz S DB R 50|5.2 -2 -110|5.5 -2.5 175", "on.s1p")


def test_states_among_other_sheets(tmp_path):
    table = [["amplitude", "phase_deg"], [1, 0], [0.5, 180]]
    path = write_book(tmp_path / "a.xlsx", {"Log": [[1, "x", 2], [3]], "States": table})
    assert bj.ris.load_states(path) == pytest.approx(np.array([1, -0.5]))
    with pytest.raises(bj.InputError, match="sheets A and B"):
        bj.ris.load_states(write_book(path, {"A": table, "B": table}))


@pytest.mark.parametrize(
    "text", ["amplitude,phase_deg|0,180|0.9,0|0.8,90", "amplitude_db,phase_deg|-inf,0|-1,0|-2,90"]
)
def test_a_state_may_absorb_everything(read, text):
    states = read(text)
    assert states[0] == 0
    problem = bj.ris.rician(samples=None, elements=5, users=1, antennas=2).replace(states=states)
    assert np.sort_complex(problem.coefficients(problem.levels())) == pytest.approx(
        np.sort_complex(states)
    )
    settings = np.array(list(itertools.product(states, repeat=5)))
    channels = problem.direct + (problem.ris_user * settings) @ problem.bs_ris
    best = np.log2(1 + (np.abs(channels) ** 2).sum(1).max() * problem.power / problem.noise[0])
    assert bj.ris.solve(problem).value == pytest.approx(best)
