"""Parts that are right alone must be right together."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bitjoule as bj
from benchmarks import combinations
from bitjoule.ris import geometric, rician, solve
from tests.ris import wide_truth
from tests.truth import channels

ACTIVE = {"surface": "active", "surface_power": "10dBm"}
GOALS = {
    "max-min": {"objective": "max-min"},
    "fair": {"objective": "proportional-fair"},
    "least-power": {"objective": "least-power", "min_rate": 1, "power": None},
}


def shares(ours, rival):
    assert ours.feasible.all()
    return (ours.value / rival.value) ** (-1 if ours.less_is_better else 1)


def scored(problem, design):
    return bj.ris.evaluate(problem, design.precoder, coefficients=design.coefficients)


@pytest.mark.parametrize("number", range(16))
def test_no_rival_beats_the_default_on_a_random_combination(number):
    combination = combinations.drawn(seed=0, number=number, samples=4)
    assert combinations.check(combination, ["dual(starts=60)"])[1] == [], combination.label


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("users", [4, 6])
def test_discrete_phases_beat_rounding_and_gain_with_each_bit(goal, users):
    problem, fewer_bits = geometric(samples=6, users=users).replace(**GOALS[goal]), None
    for bits in (1, 2, 3):
        found = solve(problem.replace(phase_bits=bits))
        assert shares(found, solve(problem.replace(phase_bits=bits), "rounded")).min() > 0.999
        assert fewer_bits is None or shares(found, fewer_bits).min() > 1
        fewer_bits = found


def test_one_bit_reaches_the_max_min_of_exhaustive_search():
    """With one antenna, the SINR that all K users can have is 1 / (K − 1 + Σ 1 / SNR_k)."""
    problem = bj.ris.Problem(**channels(1, 8, 3, 10, 1), power=0.01, noise=1, phase_bits=1)
    signs = np.array(list(itertools.product([1, -1], repeat=10)))
    heard = problem.direct + (problem.ris_user * problem.bs_ris.mT) @ signs.T
    sinr = 1 / (2 + (1 / (0.01 * abs(heard) ** 2)).sum(1))
    found = solve(problem.replace(objective="max-min"))
    assert found.value == pytest.approx(np.log2(1 + sinr.max(1)), rel=1e-4)


def test_no_single_flip_improves_one_bit_on_many_carriers():
    problem = rician(
        samples=2, users=1, antennas=1, elements=64, carriers=32, taps=8, kappa=0, phase_bits=1
    )
    found = solve(problem)
    for n in range(64):
        flipped = (found.phases + np.pi * (np.arange(64) == n)) % (2 * np.pi)
        gains = abs(problem.channel(flipped)[..., 0, 0]) ** 2 / problem.noise[0]
        assert (water_filled(gains, problem.power) < found.value * (1 + 1e-4)).all()


def water_filled(gains, power):
    """The mean rate of parallel channels, which lie along the last axis."""
    floors = np.sort(1 / gains, -1)
    level = ((power + floors.cumsum(-1)) / np.arange(1, gains.shape[-1] + 1)).min(-1, keepdims=True)
    return np.log2(np.maximum(level * gains, 1)).mean(-1)


def test_an_active_surface_is_more_efficient_than_its_sum_rate_design():
    plain = geometric(
        samples=20, elements=16, blockage_db=40, surface="active", surface_power="0dBm"
    )
    problem = plain.replace(
        objective="energy-efficiency", mu=1.2, p_circuit="40dBm", p_element="10mW"
    )
    assert shares(solve(problem), scored(problem, solve(plain))).min() > 1


@pytest.mark.parametrize("parts", [ACTIVE, {"antenna_power": 1e3}], ids=["active", "antennas"])
def test_least_power_comes_down_from_a_start_far_above_the_floors(parts):
    plain = geometric(samples=6, users=1, elements=8, blockage_db=0, **parts)
    problem = plain.replace(objective="least-power", min_rate=2)
    hasty = solve(problem, bj.ris.Dual(starts=1), start=solve(plain))
    assert shares(hasty, solve(problem, "dual(starts=30)")).min() > 0.99


def test_the_last_climb_leaves_the_amplifiers_on():
    problem = geometric(
        samples=12, seed=254, elements=32, users=1, antennas=4, user_antennas=2
    ).replace(surface="active", surface_power="0dBm", surface_noise="-90dBm")
    problem = problem.replace(power=None, antenna_power=0.25)
    assert shares(solve(problem), solve(problem, "dual(starts=40)")).min() > 0.98


def test_floors_out_of_reach_of_the_antennas_cost_no_other_sample():
    floors = np.array([[3, 3, 0, 0], [1, 1, 0, 0]] * 15)
    problem = geometric(
        samples=30, elements=16, objective="least-power", min_rate=floors, antenna_power="20dBm"
    )
    found = solve(problem)
    assert found.feasible.tolist() == [False, True] * 15
    assert np.isfinite(found.value).all()
    assert ((abs(found.precoder) ** 2).sum(2) <= 0.1 * (1 + 1e-6)).all()


@pytest.mark.parametrize(
    ("plain", "share"),
    [
        (lambda: geometric(samples=30, elements=16, **ACTIVE), 0.9),
        (lambda: rician(samples=8, elements=16, users=5, antennas=3, carriers=4, taps=2), 0.99),
        (lambda: rician(samples=6, elements=16).replace(noise=[1e-4, 1, 1, 1e4]), 0.99),
        (lambda: rician(samples=10, elements=8, phase_bits=1, antenna_power=250), 0.999),
    ],
    ids=["active", "carriers", "80 dB apart", "one bit"],
)
@pytest.mark.parametrize("objective", ["least-power", "sum-rate"])
def test_floors_that_a_design_meets_are_met(plain, share, objective):
    fairest = solve(plain().replace(objective="max-min"))
    problem = plain().replace(objective=objective, min_rate=share * fairest.rates)
    found = solve(problem, history=True)
    assert shares(found, scored(problem, fairest)).min() > 0.98
    assert found.history[:, -1] == pytest.approx(found.value)


def test_a_wider_surface_drops_the_user_that_a_narrower_one_drops():
    passive = rician(samples=60, elements=8, kappa=0, snr_db=-10, direct_db=30)
    star = passive.replace(surface="star", sides=[0, 1, 0, 1])
    active = passive.replace(surface="active", surface_power=1, surface_noise=1)
    for wider, narrower in [
        (passive.replace(surface="beyond-diagonal", group=2), passive),
        (star, star.replace(star_mode="coupled")),
        (active, active.without_surface()),
    ]:
        assert shares(solve(wider), solve(narrower)).min() > 0.998


def test_a_wider_surface_is_never_below_a_narrower_one_where_all_are_served():
    passive = rician(samples=12, elements=8, users=5, antennas=3, objective="max-min")
    blocks = passive.replace(surface="beyond-diagonal", group=2)
    hasty = bj.ris.Dual(starts=1, steps=5)
    assert shares(solve(blocks, hasty), solve(passive, hasty)).min() >= 1 - 1e-9


def test_a_nearly_silent_antenna_is_no_worse_than_a_silent_one():
    problem = rician(samples=40, users=5, antennas=2, elements=8, kappa=0, snr_db=0)
    faint, silent = (
        solve(problem.replace(power=None, antenna_power=[1000, least])) for least in (1e-3, 0)
    )
    assert shares(faint, silent).min() > 0.998


def test_one_user_gets_all_the_streams_that_pay():
    problem = rician(samples=40, users=1, user_antennas=4, snr_db=10, direct_db=0)
    found = solve(problem)
    assert shares(found, solve(problem, "wmmse")).min() > 0.99
    modes = np.linalg.svd(problem.channel(found.phases)[:, 0], compute_uv=False)
    capacity = 4 * water_filled(modes**2 / problem.noise[0], problem.power)
    assert found.value == pytest.approx(capacity, rel=1e-4)


def test_of_two_users_with_one_channel_only_one_is_served():
    drawn = rician(samples=100, users=3, elements=6, antennas=5, snr_db=15)
    twins = drawn.replace(ris_user=drawn.ris_user[:, [0, 0, 2]])
    found = solve(twins)
    assert found.rates[:, :2].min(1).max() < 1e-3
    assert shares(found, solve(twins.replace(weights=[1, 0, 1]), "dual(starts=50)")).min() > 0.97


@pytest.mark.parametrize("bits", [None, 1])
def test_no_sample_depends_on_the_one_before(bits):
    sizes = {"samples": 12, "elements": 16, "users": 3, "antennas": 4, "user_antennas": 2}
    parts = {"objective": "max-min", "antenna_power": 0.25, "phase_bits": bits}
    problem = geometric(**sizes, seed=331, blockage_db=0, **parts)
    together = solve(problem, threads=1).value
    assert np.array_equal(together, solve(problem, threads=2).value)
    assert np.array_equal(together, [solve(problem[s]).value for s in range(12)])


@settings(max_examples=8)
@given(st.integers(0, 15))
def test_the_order_of_the_samples_changes_no_answer(number):
    problem = combinations.drawn(seed=0, number=number, samples=3).problem
    forward, backward = (solve(each, threads=1).value for each in (problem, problem[[2, 1, 0]]))
    assert forward == pytest.approx(backward[::-1], rel=1e-9)


def test_max_min_says_that_it_has_converged():
    problem = rician(samples=20, objective="max-min")
    found = solve(problem)
    assert found.converged.all()
    assert shares(found, solve(problem, bj.ris.Dual(steps=20_000), start=found)).mean() > 0.999


def test_a_crowd_on_one_antenna_gets_the_sinr_of_the_closed_form():
    direct = channels(2, 2, 256, 0, 1)["direct"]
    found = solve(bj.ris.Problem(direct=direct, power=1e4, noise=1, objective="max-min"))
    sinr = 1 / (255 + (1 / (1e4 * abs(direct[..., 0]) ** 2)).sum(1))
    assert found.value == pytest.approx(np.log2(1 + sinr), rel=1e-6)


def test_antennas_that_repeat_others_act_as_stronger_ones():
    """Sixty-four copies of each antenna, at an eighth of the amplitude, change no rate."""
    few = rician(samples=2, users=2, antennas=2, elements=4, direct_db=0, kappa=0)
    few = few.replace(surface="active", surface_power=100, surface_noise=0.1)
    many = few.replace(bs_ris=np.tile(few.bs_ris, 64) / 8, direct=np.tile(few.direct, 64) / 8)
    assert solve(many).value == pytest.approx(solve(few).value, rel=1e-3)


@pytest.mark.parametrize("surface", [{}, {"surface": "active", "surface_power": 9}])
def test_users_with_more_antennas_than_sources_are_scored_by_the_determinant(surface):
    one = rician(samples=None, users=2, antennas=2, elements=3, user_antennas=12, direct_db=0)
    one = one.replace(**surface, surface_noise=0.1 if surface else None)
    found = solve(one, "random")
    assert found.rates == pytest.approx(wide_truth.rates(one, found.precoder, found.coefficients))
