"""What a file gives must be possible, unless bitjoule stored it."""

import numpy as np
import pytest

import bitjoule as bj
from tests.files.writers import write

GAINS = np.array([[1e-8, 1e-11], [1e-12, 1e-9]])


@pytest.mark.parametrize(
    ("kind", "variables", "options", "words"),
    [
        ("power", {"gains": GAINS}, {"losses": True}, "every path amplify.*leave out --losses"),
        ("power", {"gains": 1 / GAINS}, {"noise": 1e-13}, "SNR of 250 dB.*add --losses"),
        ("ris", {"direct": [[1, -1e4j]]}, {"power": 10, "noise": 1e-12}, "SNR of 210 dB"),
        ("ris", {"bs_ris": [[1e3]], "ris_user": [[1e2]]}, {"power": 1, "noise": 1e-12}, "220 dB"),
        ("ris", {"cascade": [[[1]]], "states": [1, -1.2]}, {"power": 1, "noise": 1}, "amplify"),
    ],
)
def test_the_impossible_is_refused(tmp_path, kind, variables, options, words):
    with pytest.raises(bj.InputError, match=words):
        getattr(bj, kind).load(write(tmp_path, "a.npz", **variables), **options)


def test_each_link_is_judged_by_its_own_power_and_noise(tmp_path):
    path = write(tmp_path, "a.npz", gains=[[1e12, 0], [0, 1]], noise=[1, 1e-12])
    assert bj.power.load(path).gains[0, 0] == 1e12


def test_negative_numbers_in_a_table_are_no_amplitudes(tmp_path):
    (tmp_path / "rays.txt").write_text("35.3 -75.6\n-158.7 -74.2")
    with pytest.raises(bj.InputError, match=r"cannot be negative.*--db"):
        bj.power.load(tmp_path / "rays.txt", amplitudes=True)


def test_what_bitjoule_stored_opens_whatever_it_holds(tmp_path):
    problems = {
        bj.power.load: bj.power.Problem(gains=1 / GAINS, noise=1e-20),
        bj.ris.load: bj.ris.Problem(cascade=[[[1e9]]], states=[3, -2], power=1, noise=1e-20),
    }
    for load, problem in problems.items():
        problem.save(tmp_path / "a.mat")
        assert load(tmp_path / "a.mat").settings() == problem.settings()
