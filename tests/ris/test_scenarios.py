import numpy as np
import pytest

import bitjoule as bj
from bitjoule.ris import geometric, moving, rician


@pytest.mark.parametrize("scenario", [rician, moving])
def test_one_thing_sets_the_snr(scenario):
    def budget(**parameters):
        problem = scenario(samples=1, **parameters)
        return float(problem.power), float(problem.noise[0])

    assert budget() == (1000, 10)
    assert budget(snr_db=0) == (1000, 1000)
    assert budget(noise=2) == (1000, 2)
    assert budget(power="30dBm", noise=2) == (1, 2)
    assert budget(power=3, snr_db=0, objective="energy-efficiency", p_circuit=1) == (3, 3)
    for idle in ({"snr_db": 20, "noise": 1}, {"power": 1}, {"power": 1, "snr_db": 5}):
        with pytest.raises(bj.InputError, match="no effect"):
            scenario(**idle)


@pytest.mark.parametrize(
    ("scenario", "parameters", "words"),
    [
        (rician, {"direct_db": 0, "direct": np.ones((4, 4))}, "draws direct"),
        (moving, {"bs_ris": np.ones((32, 4))}, "draws bs_ris"),
        (moving, {"kappa": 0, "drift": 0.1}, "drift"),
        (geometric, {"direct": np.ones((4, 8))}, "draws direct"),
        (geometric, {"user_positions": np.ones((4, 3)), "user_radius": 8}, "user_radius"),
        (geometric, {"user_positions": np.ones((4, 3)), "user_centre": (1, 1, 1)}, "user_centre"),
        (geometric, {"user_centre": (50, 30, 1.5)}, "same side"),
        (geometric, {"snr_db": 3}, "snr_db"),
    ],
)
def test_what_can_have_no_effect_is_refused(scenario, parameters, words):
    with pytest.raises(bj.InputError, match=words):
        scenario(samples=2, **parameters)


@pytest.mark.parametrize(("scenario", "direct"), [(geometric, {}), (rician, {"direct_db": 0})])
def test_the_direct_link_ignores_the_surface(scenario, direct):
    small = scenario(samples=600, elements=1, **direct)
    large = scenario(samples=40, first=550, elements=900, **direct)
    assert np.array_equal(small.direct[550:590], large.direct)


def test_a_user_behind_the_surface_has_the_direct_link_only():
    places = [(50, 9, 1), (50, 11, 1), (40, -5, 1)]
    for station, reached in (
        ((0, 0, 10), [1, 0, 1]),
        ((0, 20, 10), [0, 1, 0]),
        ((0, 10, 10), [1, 0, 1]),
    ):
        problem = geometric(samples=None, users=3, user_positions=places, bs_position=station)
        assert problem.ris_user.any(-1).tolist() == reached
        assert problem.direct.all()


def test_users_fall_uniformly_in_their_disc():
    problem = geometric(samples=2000, elements=1, antennas=1, user_centre=(50, 6, 1.5))
    segment = 1 / 3 - np.sqrt(3) / (4 * np.pi)  # of a disc, beyond half its radius
    assert np.mean(problem.ris_user == 0) == pytest.approx(segment, abs=0.015)
