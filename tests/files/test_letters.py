"""Descriptions with an axis of stations or a diagonal, and layouts that none reaches."""

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.ris.loading import load_answer
from tests.files.writers import cell, write
from tests.truth import channels

LINKS = channels(0, 5, 2, 7, 6)
G, H, D = LINKS["bs_ris"], LINKS["ris_user"], LINKS["direct"]
BY_STATION = D.reshape(5, 2, 3, 2)  # samples, users, stations, antennas


@pytest.mark.parametrize(
    ("description", "stored"),
    [
        ("D[m,b,k,s]", BY_STATION.T),
        ("D{b}[s,k,m]", cell(list(np.moveaxis(BY_STATION, 2, 0)))),
        ("D[s,k,(m b)]", BY_STATION.swapaxes(2, 3).reshape(5, 2, 6)),
    ],
)
def test_stations_become_blocks_of_antennas(tmp_path, description, stored):
    path = write(tmp_path, "v7.mat", D=stored, G=G.reshape(5, 7, 3, 2), H=H, noise=1)
    links = {"direct": description, "bs_ris": "G[s,n,b,m]", "ris_user": "H[s,k,n]"}
    problem = bj.ris.load(path, **links, station_power=1)
    assert (problem.direct == D).all()
    assert (problem.bs_ris == G).all()
    assert problem.stations == 3
    assert bj.ris.load(path, **links, power=1).stations is None
    with pytest.raises(bj.InputError, match="2 stations"):
        bj.ris.load(path, **links, stations=2, station_power=1)


def test_stations_of_one_antenna_beside_a_link_without_that_axis(tmp_path):
    path = write(tmp_path, "a.npz", D=D, bs_ris=G, ris_user=H, power=1, noise=1)
    assert (bj.ris.load(path, direct="D[s,k,b]").direct == D).all()


def test_a_diagonal_matrix_of_coefficients(tmp_path):
    problem = bj.ris.Problem(**LINKS, power=1, noise=1)
    result = bj.ris.solve(problem, "random")
    matrices = np.stack([np.diag(each) for each in result.coefficients], -1)
    beams = result.precoder.reshape(5, 3, 2, 2)
    path = write(tmp_path, "v7.mat", W=beams, Theta=matrices, Full=matrices + 0.01)
    described = {"precoder": "W[s,b,m,k]", "coefficients": "Theta[n,n,s]"}
    _, answer = load_answer(path, problem, described, None)
    assert bj.ris.evaluate(problem, **answer).value == pytest.approx(result.value)
    with pytest.raises(bj.InputError, match="off its diagonal"):
        load_answer(path, problem, described | {"coefficients": "Full[n,n,s]"}, None)


@pytest.mark.parametrize("description", [None, "h{k}[m]", "paths[m,p,s]", "paths[m,s]", "h1+h2[m]"])
def test_a_layout_beyond_descriptions_is_sent_to_read_variables(tmp_path, description):
    path = write(tmp_path, "v7.mat", h1=D[0, 0], h2=D[0, 1], paths=np.ones((4, 6, 5)))
    with pytest.raises(bj.InputError, match="read_variables"):
        bj.ris.load(path, direct=description, power=1, noise=1)
