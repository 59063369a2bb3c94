import numpy as np
import pytest

import bitjoule as bj
from tests.truth import channels

GOOD = channels(0, 5, 3, 4, 2) | {"power": 1, "noise": 1}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bs_ris": np.full((4, 2), np.nan)}, r"bs_ris\[0, 0\] is nan"),
        ({"direct": np.full((3, 2), 1j * np.inf)}, "direct"),
        ({"ris_user": np.ones((3, 7))}, "7 elements"),
        ({"direct": np.ones((6, 3, 2))}, "6 samples"),
        ({"ris_user": None}, "ris_user is missing"),
        ({"cascade": np.ones((4, 2, 3))}, "not both"),
        ({"power": -1}, "negative"),
        ({"power": "3dB"}, "unknown unit"),
        ({"noise": 0}, "noise"),
        ({"noise": None}, "noise is missing"),
        ({"noise": np.ones(5)}, r"\(S, 1\)"),
        ({"weights": [1, -1, 1]}, r"weights\[1\]"),
        ({"bs_ris": [[1, 2], [3]]}, "unequal"),
        ({"bs_ris": "G"}, "numbers"),
        ({"phase_bits": 1.5}, "whole"),
        ({"states": [1, 2]}, "share a phase"),
        ({"objective": "energy-efficiency"}, "p_circuit"),
        ({"wieghts": 1}, "Did you mean 'weights'"),
        ({"bs_ris": np.ones((4, 9000)), "direct": None}, "limit of 8,192"),
        ({"bs_ris": np.broadcast_to(1.0, (10**6, 10**4, 10**3))}, "limit"),
    ],
)
def test_bad_input_names_its_cause(change, words):
    with pytest.raises(bj.InputError, match=words):
        bj.ris.Problem(**GOOD | change)


def test_a_vector_is_per_user_and_a_column_per_sample():
    problem = bj.ris.Problem(
        **channels(0, 3, 3, 4, 2), power="20dBm", noise=[1, 2, 3], weights=[[4], [5], [6]]
    )
    assert problem[1].noise.tolist() == [1, 2, 3]
    assert problem[1].weights.tolist() == [5, 5, 5]
    assert problem.power == pytest.approx(0.1)


def test_a_problem_is_frozen_and_keeps_its_own_copy():
    direct = np.ones((2, 2), complex)
    problem = bj.ris.Problem(direct=direct, power=1, noise=1)
    direct[:] = 0
    assert problem.direct.all()
    with pytest.raises(ValueError, match="read-only"):
        problem.direct[0] = 0
    with pytest.raises(AttributeError):
        problem.power = 2


def test_evaluate_names_what_is_broken():
    problem = bj.ris.Problem(**GOOD)
    result = bj.ris.solve(problem, "random")
    scored = bj.ris.evaluate(
        problem, result.precoder * np.array([1, 1, 2, 1, 1])[:, None, None], result.phases
    )
    assert scored.feasible.tolist() == [True, True, False, True, True]
    assert scored.violations == ("the precoder spends more than the power budget (sample 2)",)
    with pytest.raises(bj.InputError, match="radians"):
        bj.ris.evaluate(problem, result.precoder, np.exp(1j * result.phases))
    with pytest.raises(bj.InputError, match="antennas"):
        bj.ris.evaluate(problem, result.precoder.swapaxes(1, 2), result.phases)


@pytest.mark.parametrize("scenario", [bj.ris.rician, bj.ris.geometric, bj.ris.moving])
def test_a_sample_depends_only_on_its_seed_and_number(scenario):
    whole = scenario(samples=70, seed=4)
    assert np.array_equal(whole.ris_user[33:40], scenario(samples=7, first=33, seed=4).ris_user)
    assert not np.array_equal(whole.ris_user, scenario(samples=70, seed=5).ris_user)


def test_rician_statistics():
    problem = bj.ris.rician(samples=500, snr_db=10)
    assert problem.power / problem.noise == pytest.approx(10)
    assert np.mean(abs(problem.bs_ris) ** 2) == pytest.approx(1, rel=0.01)
    assert abs(problem.ris_user[..., 0].mean()) ** 2 == pytest.approx(10 / 11, rel=0.03)


def test_geometric_follows_friis_and_the_path_length():
    wavelength = 299_792_458 / 1e9
    problem = bj.ris.geometric(
        samples=None,
        antennas=1,
        elements="1x1",
        frequency="1GHz",
        bs_position=(0, 0, 0),
        ris_position=(30, 40, 0),
        kappas=(1e9, 0, 0),
    )
    assert problem.bs_ris[0, 0] == pytest.approx(
        wavelength / (4 * np.pi * 50) * np.exp(-100j * np.pi / wavelength), rel=1e-3
    )


def test_moving_has_its_correlation():
    fading = bj.ris.moving(samples=400, kappa=0, correlation=0.9).ris_user
    assert np.mean(fading[1:] * fading[:-1].conj()).real == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("phases", "words"),
    [([1, -1, 1], "coefficients"), ([0, 180, 90], "degrees"), ([0, 1, 1], "bits")],
)
def test_phases_in_another_convention_are_questioned(phases, words):
    problem, precoder = bj.ris.rician(samples=None, elements=3), np.eye(4)
    with pytest.raises(bj.InputError, match=words):
        bj.ris.evaluate(problem, precoder, phases)
    with pytest.raises(bj.InputError, match=words):
        bj.ris.solve(problem, lambda _: (precoder, phases))
    assert bj.ris.evaluate(problem, precoder, np.add(phases, 2 * np.pi)).feasible
