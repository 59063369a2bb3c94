import math
import tracemalloc

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.core.family import parse_options
from bitjoule.ris import geometric, moving, rician

LIGHT = 299_792_458
LINKS = ("bs_ris", "ris_user", "direct")
STATIONS, SURFACES = [(0, 0, 10), (100, -5, 8)], [(50, 10, 5), (30, 12, 4), (60, -20, 6)]
OFDM = {"carriers": 4, "bandwidth": 1e7}
WIDE = [
    (rician, {"stations": 2, "surfaces": 3, "taps": 2, "direct_db": 0}),
    (moving, {"stations": 2, "surfaces": 3, "taps": [1, 0.5]}),
    (geometric, {"bs_positions": STATIONS, "ris_positions": SURFACES}),
    (
        geometric,
        {"bs_positions": STATIONS, "ris_positions": SURFACES, "delay_spread_ns": 50} | OFDM,
    ),
]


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
        (geometric, {"user_centre": (50, 30, 1.5), "behind": "blocked"}, "same side"),
        (geometric, {"behind": "reach"}, "Did you mean 'reached'"),
        (geometric, {"element_grid": "4x16"}, 'elements="2x4"'),
        (geometric, {"snr_db": 3}, "snr_db"),
        (rician, {"taps": 2}, "without carriers"),
        (rician, {"taps": 8, "carriers": 4}, "no more taps"),
        (rician, {"taps": [0, 0], "carriers": 4}, "list of powers"),
        (rician, {"taps": 2, "carriers": 4, "kappa": math.inf}, "infinite kappa"),
        (rician, {"kappa": -3}, '"-3dB"'),
        (rician, {"streams": 1}, "user_antennas"),
        (rician, {"carriers": 60_000, "elements": 100_000}, "past the limit"),
        (moving, {"kappa": "inf", "correlation": 0.5}, "infinite kappa"),
        (geometric, {"delay_spread_ns": 50, "carriers": 4}, "bandwidth"),
        (geometric, {"delay_spread_ns": 50, "taps": 2} | OFDM, "either"),
        (geometric, {"delay_spread_ns": 1e-7} | OFDM, "delay_spread_ns"),
        (geometric, {"delay_spread_ns": 50, "kappas": "inf"} | OFDM, "infinite kappa"),
        (geometric, {"bandwidth": 1e6, "noise": 1}, "beside noise"),
        (geometric, {"noise_figure_db": 5, "noise": 1} | OFDM, "beside noise"),
        (geometric, {"noise_figure_db": 5}, "without bandwidth"),
        (geometric, {"noise_density": -174, "bandwidth": 1e6}, "-174dBm/Hz"),
        (geometric, {"kappas": (1, 2)}, "one for each"),
        (geometric, {"bs_position": STATIONS}, "bs_positions"),
        (geometric, {"bs_position": (0, 0, 1), "bs_positions": STATIONS}, "either"),
        (geometric, {"stations": 2, "station_power": 1}, "bs_positions"),
        (geometric, {"users": 3, "user_positions": STATIONS}, "user_positions"),
        (geometric, {"surface": "star", "sides": [0, 0, 1, 1]}, "draws sides"),
        (geometric, {"surface": "star", "ris_positions": SURFACES}, "same y"),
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
        problem = geometric(
            samples=None, users=3, user_positions=places, bs_position=station, behind="blocked"
        )
        assert problem.ris_user.any(-1).tolist() == reached
        assert problem.direct.all()


@pytest.mark.parametrize(
    ("places", "words"),
    [
        ({"ris_position": (50, 2, 5), "user_radius": 5}, "y = 2, and users can be behind"),
        ({"user_radius": 10.001}, "users can be behind"),
        ({"user_centre": (50, 30, 1.5)}, "users can be behind"),
        ({"user_positions": [(50, 9, 1), (50, 11, 1)]}, "users can be behind"),
        ({"ris_positions": [(50, 10, 5), (50, -3, 5)]}, "y = -3, and users"),
        ({"bs_positions": [(0, 0, 10), (0, 15, 10)]}, "a station is behind"),
    ],
)
def test_it_asks_about_what_can_be_behind_and_reached_ignores_the_side(places, words):
    for kind in ({}, {"surface": "beyond-diagonal"}):
        with pytest.raises(bj.InputError, match=f'{words}.*behind="reached".*behind="blocked"'):
            geometric(samples=1, **places, **kind)
    reached = geometric(samples=50, elements=2, behind="Reached", **places)
    assert reached.ris_user.all()
    assert reached.bs_ris.all()


def test_reached_users_have_the_gain_of_their_distance():
    mirrored = [(53, 6, 5), (53, 14, 5)]
    problem = geometric(
        samples=None,
        elements=1,
        user_positions=mirrored,
        kappas="inf",
        exponents=2,
        behind="reached",
    )
    assert abs(problem.ris_user[:, 0]) == pytest.approx(LIGHT / 3.5e9 / (4 * np.pi * 5))


@pytest.mark.parametrize("places", [{}, {"user_radius": 10}, {"user_positions": [(40, 10, 1)]}])
def test_with_nothing_behind_there_is_no_question(places):
    digests = {
        geometric(samples=3, behind=behind, **places).digest()
        for behind in (None, "reached", "blocked")
    }
    assert len(digests) == 1


def test_users_fall_uniformly_in_their_disc():
    problem = geometric(
        samples=2000, elements=1, antennas=1, user_centre=(50, 6, 1.5), behind="blocked"
    )
    segment = 1 / 3 - np.sqrt(3) / (4 * np.pi)  # of a disc, beyond half its radius
    assert np.mean(problem.ris_user == 0) == pytest.approx(segment, abs=0.015)


@pytest.mark.parametrize(("scenario", "wide"), WIDE)
def test_wide_draws_have_their_axes_and_depend_on_the_sample_alone(scenario, wide):
    sizes = {"antennas": 2, "elements": 5, "users": 3, "user_antennas": 2, "carriers": 4} | wide
    problem = scenario(samples=70, station_power=[1, 2], streams=1, **sizes)
    assert problem.bs_ris.shape[-3:] == (4, 15, 4)
    assert problem.ris_user.shape == (70, 4, 3, 2, 15)
    assert (problem.stations, problem.streams, problem.power) == (2, 1, None)
    part = scenario(samples=5, first=61, **sizes)
    for name in LINKS:
        assert np.array_equal(getattr(problem[61:66], name), getattr(part, name))


@pytest.mark.parametrize("scenario", [rician, moving, geometric])
def test_one_antenna_and_one_carrier_are_the_plain_draw(scenario):
    plain, declared = scenario(samples=3), scenario(samples=3, user_antennas=1, carriers=1)
    for name in (*LINKS, "noise"):
        assert np.array_equal(getattr(plain, name).ravel(), getattr(declared, name).ravel())


def correlation_by_lag(link):
    """E[h(f + lag) · conj(h(f))] / E|h|², of a link whose axis 1 holds the carriers."""
    products = link * link[:, :1].conj()
    return np.moveaxis(products, 1, 0).reshape(link.shape[1], -1).mean(1) / np.mean(abs(link) ** 2)


@pytest.mark.parametrize(("scenario", "fresh"), [(rician, {}), (moving, {"correlation": 0})])
def test_carriers_correlate_as_the_transform_of_the_taps(scenario, fresh):
    taps = ["0dB", "-3dB", "-10dB"]
    link = scenario(samples=300, carriers=8, taps=taps, kappa="0dB", **fresh).ris_user
    powers = 10 ** np.array([0, -0.3, -1])
    assert np.mean(abs(link) ** 2) == pytest.approx(1, abs=0.02)
    expected = (1 + np.fft.fft(powers / powers.sum(), 8)) / 2
    assert correlation_by_lag(link) == pytest.approx(expected, abs=0.02)


def test_a_delay_spread_gives_the_correlation_of_an_exponential_profile():
    sizes = {"samples": 1500, "antennas": 1, "elements": 2, "user_positions": [(30, 0, 10)] * 2}
    link = geometric(carriers=8, bandwidth="20MHz", delay_spread_ns=100, **sizes).direct
    apart = 2j * np.pi * 2.5e6 * np.arange(8)
    expected = np.exp(-apart * 30 / LIGHT) / (1 + apart * 100e-9)
    assert correlation_by_lag(link) == pytest.approx(expected, abs=0.05)


def test_lines_of_sight_join_arrays_and_each_pair_has_its_own():
    problem = rician(samples=None, user_antennas=3, stations=2, surfaces=2, kappa=math.inf)
    assert abs(problem.bs_ris) == pytest.approx(1)
    assert np.linalg.matrix_rank(problem.bs_ris[32:, :4]) == 1
    assert np.linalg.matrix_rank(problem.bs_ris) == 4
    assert np.linalg.matrix_rank(problem.ris_user[0, :, :32]) == 1
    assert np.linalg.matrix_rank(problem.ris_user[0]) == 2


def test_free_space_follows_friis_on_every_carrier():
    half, user = LIGHT / 2e9 / 2, np.array([45, 3, 1.5])
    problem = geometric(
        **{"samples": None, "antennas": 1, "elements": 1, "user_antennas": "1x2"} | OFDM,
        bs_positions=STATIONS,
        ris_positions=SURFACES,
        user_positions=[user],
        frequency="2GHz",
        exponents=2,
        kappas="inf",
        blockage_db=0,
    )
    antennas = user + np.outer([-half / 2, half / 2], [1, 0, 0])
    frequencies = 2e9 + 2.5e6 * np.array([-2, -1, 0, 1])[:, None, None]

    def friis(ends, sources):
        distance = np.linalg.norm(np.array(ends)[:, None] - sources, axis=-1)
        return half / (2 * np.pi * distance) * np.exp(-2j * np.pi * frequencies * distance / LIGHT)

    assert problem.bs_ris == pytest.approx(friis(SURFACES, STATIONS), rel=1e-9)
    assert problem.ris_user[:, 0] == pytest.approx(friis(antennas, SURFACES), rel=1e-9)
    assert problem.direct[:, 0] == pytest.approx(friis(antennas, STATIONS), rel=1e-9)


def test_a_table_of_parameters_is_typed_in_as_it_stands():
    table = parse_options(
        "bs_position=(0,0,0), ris_position=(0,50,0), user_positions=[(30,10,0)], elements=2x2,"
        "reference_loss_db=[-30dB,30,32.6], exponents=(2,2.8,3.5), kappas=[inf,3dB,0],"
        "bandwidth=180kHz, noise_figure_db=9dB, noise_density=-170dBm/Hz, power=0.5 W"
    )
    problem = geometric(samples=4000, antennas=1, **table)
    losses = [30 + 20 * np.log10(50), 30 + 28 * np.log10(50), 32.6 + 35 * np.log10(1000) / 2]
    for name, loss, kappa in zip(LINKS, losses, (1e9, 10**0.3, 0), strict=True):
        link = getattr(problem, name)
        gain = np.mean(abs(link) ** 2)
        assert -10 * np.log10(gain) == pytest.approx(loss, abs=0.2)
        assert np.mean(abs(link.mean(0)) ** 2) / gain == pytest.approx(
            kappa / (1 + kappa), abs=0.02
        )
    assert 10 * np.log10(problem.noise) + 30 == pytest.approx(-170 + 10 * np.log10(180e3) + 9)
    assert problem.power == 0.5
    assert not geometric(samples=1, blockage_db="inf").direct.any()
    assert geometric(samples=1, **OFDM).noise == pytest.approx(10**-20.4 * 2.5e6, rel=1e-9, abs=0)


def test_stations_and_surfaces_fade_independently_and_leave_the_first_as_it_was():
    sizes = {"samples": 4000, "antennas": 1, "elements": 1, "users": 1, "kappas": 0}
    one = geometric(**sizes)
    twins = geometric(bs_positions=STATIONS[:1] * 2, ris_positions=SURFACES[:1] * 2, **sizes)
    assert np.array_equal(twins.bs_ris[:, :1, :1], one.bs_ris)
    for name in LINKS:
        correlations = np.corrcoef(getattr(twins, name).reshape(4000, -1).T)
        assert correlations == pytest.approx(np.eye(len(correlations)), abs=0.06)


def test_each_surface_is_cut_off_from_what_lies_behind_it():
    problem = geometric(
        samples=None,
        antennas=2,
        elements=2,
        user_antennas=2,
        carriers=2,
        bs_positions=[(0, 0, 10), (0, 15, 10)],
        ris_positions=[(50, 10, 5), (50, 20, 5)],
        user_positions=[(40, -9, 1), (40, 12, 1)],
        behind="blocked",
    )
    assert np.all((problem.bs_ris != 0) == np.kron([[1, 0], [1, 1]], np.ones((2, 2))))
    assert np.all((problem.ris_user != 0) == np.array([[[1, 1, 1, 1]], [[0, 0, 1, 1]]]))


def test_every_kind_of_surface_has_the_same_channels_and_star_reaches_behind():
    around = {"samples": 30, "elements": 4, "user_centre": (50, 10, 1.5), "behind": "blocked"}
    star, passive = geometric(surface="star", **around), geometric(**around)
    assert star.ris_user.all()
    assert 0.3 < star.sides.mean() < 0.7
    assert np.array_equal(star.ris_user * (1 - star.sides[..., None]), passive.ris_user)
    assert np.array_equal(star.bs_ris, passive.bs_ris)
    assert np.array_equal(star.direct, passive.direct)
    for kind in ({"surface": "active", "surface_power": 1}, {"surface": "beyond-diagonal"}):
        assert np.array_equal(geometric(**kind, **around).ris_user, passive.ris_user)
    assert geometric(samples=None, surface="star", user_centre=(50, 30, 1)).sides.all()


def test_the_snr_is_the_whole_budget_over_the_noise_of_all_carriers():
    def noise(**parameters):
        return rician(samples=2, snr_db=10, **parameters).noise[..., 0]

    assert noise(antenna_power=[1, 2, 3, 4]) == pytest.approx(1)
    assert noise(antenna_power=[[1], [2]]) == pytest.approx([0.4, 0.8])
    assert noise(stations=3, station_power="30dBm") == pytest.approx(0.3)
    assert noise(antenna_power=1, power=2) == pytest.approx(0.2)
    assert noise(carriers=4) == pytest.approx(25)
    active = rician(samples=1, power=1, surface="active", surface_power=0.1)
    assert active.surface_noise == active.noise[0] == 0.01


@pytest.mark.parametrize("scenario", [rician, moving, geometric])
def test_no_budget_is_added_to_those_that_were_chosen(scenario):
    least = {"samples": 1, "objective": "least-power", "min_sinr": 1}
    assert scenario(samples=1, antenna_power=50).power is None
    assert scenario(**least).power is None
    assert scenario(power=2, **least).power == 2


@pytest.mark.parametrize("scenario", [rician, geometric])
def test_large_draws_are_not_copied(scenario):
    tracemalloc.start()
    problem = scenario(samples=400, antennas=16, elements=256, users=1, antenna_power=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.6 * problem.bs_ris.nbytes


def test_a_bandwidth_that_leaves_almost_no_noise_is_refused():
    with pytest.raises(bj.InputError, match="bandwidth is 10 Hz"):
        bj.ris.geometric(bandwidth=10)
