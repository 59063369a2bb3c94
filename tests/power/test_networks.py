"""The units of floors, the scenarios, and the baselines that go with them."""

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.power.api import FAMILY
from bitjoule.power.scenarios.cell_free import matched_filter_gains
from bitjoule.power.scenarios.cell_free import path_gain as three_slopes
from bitjoule.power.scenarios.d2d import path_gain as line_of_sight
from tests.truth import gaussian


def least_rates(problem):
    return bj.power.solve(problem.replace(objective="least-power")).rates


@pytest.mark.parametrize(
    ("floor", "at_twice_the_bandwidth"),
    [
        ({"min_rate": "18kbit/s"}, 18e3),
        ({"min_rate": "0.018 Mbps,18kbps"}, 18e3),
        ({"min_rate": [18e3, 18e3], "min_rate_unit": "bit/s"}, 18e3),
        ({"min_rate": "0.1bit/s/Hz"}, 36e3),
        ({"min_sinr": 2**0.1 - 1}, 36e3),
    ],
)
def test_a_floor_keeps_its_meaning(floor, at_twice_the_bandwidth, tmp_path):
    problem = bj.power.multicell(samples=3, users=2, **floor)
    copies = [problem, problem[1], problem[[0, 2]], problem.at_each_p_max([1, 2])]
    for suffix in ("npz", "mat", "h5"):
        problem.save(tmp_path / f"saved.{suffix}")
        copies.append(bj.power.load(tmp_path / f"saved.{suffix}"))
    for copy in copies:
        assert least_rates(copy) == pytest.approx(18e3)
        assert least_rates(copy.replace(bandwidth="360kHz")) == pytest.approx(
            at_twice_the_bandwidth
        )


def test_a_bare_floor_is_per_hertz_and_stays_so():
    problem = bj.power.Problem(gains=9 * np.eye(2), min_rate=[0.5, 0])
    assert least_rates(problem.replace(bandwidth=100)) == pytest.approx([50, 0])
    assert least_rates(problem.replace(bandwidth=100, min_rate=[0, "7bit/s"])) == pytest.approx(
        [0, 7]
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bj.power.multicell(samples=1, min_rate=0.5), "bare number"),
        (lambda: bj.power.multicell(samples=1, min_rate="9kbps").replace(min_rate=1), "bare"),
        (lambda: bj.power.multicell(samples=1, users=2, min_rate="1kbps,1bps/Hz"), "mixes"),
        (lambda: bj.power.multicell(samples=1, min_rate=1, min_rate_unit="baud"), "baud"),
        (lambda: bj.power.rayleigh(samples=1, min_rate="9kbit/s"), "Give a bandwidth"),
        (lambda: bj.power.rayleigh(samples=1, min_rate=1, min_sinr=1), "not both"),
        (lambda: bj.power.rayleigh(samples=1, objective="least-power"), "min_rate"),
        (lambda: bj.power.rayleigh(samples=1, p_total=-1), "p_total"),
        (lambda: bj.power.cell_free(samples=1, self_interference=1), "channels decide"),
        (lambda: bj.power.d2d(samples=1, side=1), "side"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(bj.InputError, match=words):
        make()


def test_a_lower_bound_survives_a_file(tmp_path):
    problem = bj.power.rayleigh(samples=6, users=2, min_rate=0.3, objective="least-power")
    result = bj.power.solve(problem)
    result.save(tmp_path / "result.csv")
    opened = bj.power.load_result(tmp_path / "result.csv")
    assert opened.upper_bound is None
    assert opened.lower_bound == pytest.approx(result.lower_bound, rel=1e-15)
    assert opened.certified.all()
    assert 0 < opened.feasible.sum() < 6


@pytest.mark.parametrize("scenario", FAMILY.scenarios)
def test_a_sample_depends_on_its_number_alone(scenario):
    whole = FAMILY.generate(scenario, samples=9, users=30, seed=4)
    last = FAMILY.generate(scenario, samples=None, first=8, users=30, seed=4)
    assert (whole.gains[8] == last.gains).all()
    assert (whole.gains[7] != last.gains).all()


@pytest.mark.parametrize(("scenario", "noise_dbm"), [("d2d", -102.0103), ("cell_free", -91.9649)])
def test_gains_come_divided_by_the_published_noise(scenario, noise_dbm):
    usual = FAMILY.generate(scenario, samples=2)
    physical = FAMILY.generate(scenario, samples=2, noise=f"{noise_dbm}dBm")
    assert physical.gains / physical.noise[0] == pytest.approx(usual.gains, rel=1e-4)


def test_path_losses():
    free_space = 20 * np.log10(4 * np.pi * 10 * 2.4e9 / 299_792_458)
    assert -10 * np.log10(line_of_sight(np.array(10.0))) == pytest.approx(free_space, abs=0.03)
    assert line_of_sight(np.array(100.0)) / line_of_sight(np.array(1000.0)) == pytest.approx(1e4)
    losses = -10 * np.log10(three_slopes(np.array([1, 10, 50, 1000])))
    assert losses == pytest.approx([81.2, 81.2, 95.18, 140.72], abs=0.01)


def test_wmmse_on_rayleigh_gives_the_published_mean():
    problem = bj.power.rayleigh(samples=2000)
    assert bj.power.solve(problem, "wmmse").value.mean() == pytest.approx(2.83, rel=0.03)


def test_cell_free_terms_against_simulated_channel_estimates():
    rng, pilot_snr, pilot = np.random.default_rng(0), 2.0, np.array([0, 1, 0])
    fading, shares = rng.uniform(0.2, 2, (4, 3)), (pilot[:, None] == pilot) * 1.0
    channels = np.sqrt(fading) * gaussian(rng, 100_000, 4, 3)
    heard = channels @ shares + gaussian(rng, 100_000, 4, 2)[..., pilot] / np.sqrt(pilot_snr)
    estimates = heard * (channels * heard.conj()).mean(0) / (abs(heard) ** 2).mean(0)
    combined = np.einsum("nmk,nmj->nkj", estimates.conj(), channels)
    noise = (abs(estimates) ** 2).mean(0).sum(0)
    terms = matched_filter_gains(fading[None], shares, pilot_snr)
    wanted = abs(combined.mean(0).diagonal()) ** 2 / noise
    everything = (abs(combined) ** 2).mean(0) / noise[:, None]
    assert terms["gains"][0].diagonal() == pytest.approx(wanted, rel=0.03)
    assert terms["gains"][0] + np.diag(terms["self_interference"][0]) == pytest.approx(
        everything, rel=0.03
    )


def test_caps_with_self_interference_are_the_lone_optima():
    problem = bj.power.Problem(gains=np.diag([3, 300, 3e5]), self_interference=[1, 0, 1e4], p_max=9)
    assert problem.caps()[0] == pytest.approx(bj.power.solve(problem).power, rel=1e-3)


def test_fplinq_follows_its_updates_term_by_term():
    problem = bj.power.d2d(samples=10, users=6, weights=[1, 2, 1, 3, 1, 0.5])
    result = bj.power.solve(problem, "fplinq")
    for received, power in zip(10 * problem.gains, result.power, strict=True):
        own, x = received.diagonal(), np.ones(6)
        for _ in range(100):
            z = own * x / (1 + (received - np.diag(own)) @ x)
            amplitude = np.sqrt(problem.weights * (1 + z) * own)
            y = amplitude * np.sqrt(x) / (1 + received @ x)
            x = np.minimum(1, y * amplitude / (y**2 @ received)) ** 2
        assert (power == 10 * (2 * y * amplitude > y**2 @ received)).all()
    assert result.value.mean() > bj.power.solve(problem, "full-power").value.mean()
