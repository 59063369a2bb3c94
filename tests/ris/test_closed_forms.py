"""The wider models where the optimum is known."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import brentq

import bitjoule as bj
from tests.truth import gaussian


def hops(elements, seed=0):
    return gaussian(np.random.default_rng(seed), 2, elements)


def single_link(h, g, **settings):
    return bj.ris.Problem(bs_ris=g[:, None], ris_user=h[None], **{"noise": 1.0} | settings)


def snr(problem):
    return 2 ** bj.ris.solve(problem).value - 1


def water_filled(gains, power):
    level = brentq(lambda level: np.maximum(level - 1 / gains, 0).sum() - power, 0, 1e9)
    return np.log2(np.maximum(level * gains, 1)).sum()


def least_power_by_cones(channel, targets):
    W = cp.Variable(channel.shape[::-1], complex=True)
    heard = channel @ W
    cones = [
        cp.norm(cp.hstack([heard[k], np.ones(1)])) <= np.sqrt(1 + 1 / target) * cp.real(heard[k, k])
        for k, target in enumerate(targets)
    ]
    return cp.Problem(cp.Minimize(cp.sum_squares(W)), cones).solve(cp.CLARABEL)


@pytest.mark.parametrize("seed", range(3))
def test_without_a_surface_floors_match_a_cone_solver(seed):
    channel, targets = gaussian(np.random.default_rng(seed), 3, 4), np.array([1.0, 10.0, 4.0])
    least = bj.ris.Problem(direct=channel, noise=1, min_sinr=targets, objective="least-power")
    assert bj.ris.solve(least).value == pytest.approx(least_power_by_cones(channel, targets), 1e-5)
    power = least_power_by_cones(channel, [7.0] * 3)
    fair = bj.ris.Problem(direct=channel, noise=1, power=power, objective="max-min")
    assert bj.ris.solve(fair).value == pytest.approx(3, rel=1e-5)


@pytest.mark.parametrize("elements", [4, 64])
def test_one_user_needs_power_by_the_square_of_the_elements(elements):
    h, g = np.exp(1j * np.angle(hops(elements)))
    problem = single_link(h, g, min_sinr="10dB", objective="least-power")
    assert bj.ris.solve(problem).value == pytest.approx(10 / elements**2, rel=1e-4)


def test_targets_that_no_power_meets_are_infeasible():
    problem = bj.ris.rician(samples=3, antennas=2, min_sinr="10dB", objective="least-power")
    result = bj.ris.solve(problem)
    assert (result.status == bj.Status.INFEASIBLE).all()
    assert np.isfinite(result.precoder).all()
    assert np.isfinite(result.value).all()


def test_antennas_and_carriers_are_water_filled():
    channel = gaussian(np.random.default_rng(0), 3, 4)
    array = bj.ris.Problem(direct=channel[None], user_antennas=3, power=2, noise=1)
    modes = np.linalg.svd(channel, compute_uv=False) ** 2
    assert bj.ris.solve(array).value == pytest.approx(water_filled(modes, 2), rel=1e-4)
    band = bj.ris.Problem(direct=channel[:, None], carriers=3, power=2, noise=1)
    gains = (abs(channel) ** 2).sum(1)
    assert bj.ris.solve(band).value == pytest.approx(water_filled(gains, 2) / 3, rel=1e-4)


@pytest.mark.parametrize("limits", [[0.1, 1.0, 2.0, 0.5], [0.0, 1.0, 2.0, 0.5]])
def test_one_user_takes_every_antenna_to_its_limit(limits):
    channel = hops(4)[:1]
    problem = bj.ris.Problem(direct=channel, antenna_power=limits, noise=1)
    assert snr(problem) == pytest.approx((np.sqrt(limits) @ abs(channel[0])) ** 2, rel=1e-4)


def test_one_antenna_and_one_carrier_change_nothing():
    plain = bj.ris.rician(samples=3, elements=8)
    declared = plain.replace(
        carriers=1,
        user_antennas=1,
        bs_ris=plain.bs_ris[:, None],
        ris_user=plain.ris_user[:, None, :, None],
        direct=None,
    )
    assert bj.ris.solve(declared).value == pytest.approx(bj.ris.solve(plain).value, rel=1e-9)


@pytest.mark.parametrize(("elements", "group"), [(12, 2), (12, 12), (200, 200)])
def test_blocks_align_the_norms_of_their_groups(elements, group):
    h, g = hops(elements)
    problem = single_link(h, g, direct=[[0.5j]], power=1, surface="beyond-diagonal", group=group)
    norms = np.linalg.norm(np.reshape([h, g], (2, -1, group)), axis=2)
    assert snr(problem) == pytest.approx((0.5 + norms[0] @ norms[1]) ** 2, rel=1e-4)


def test_an_active_surface_reaches_its_best_snr():
    h, g = hops(8)
    problem = single_link(h, g, power=2, surface="active", surface_power=3, surface_noise=0.1)
    noises = 0.1 * abs(h) ** 2 + (2 * abs(g) ** 2 + 0.1) / 3
    assert snr(problem) == pytest.approx((2 * abs(h * g) ** 2 / noises).sum(), rel=1e-4)


def test_switching_is_near_exhaustive_search():
    """With one antenna and no direct link, each side's phases align, and only the split is free."""
    rng = np.random.default_rng(0)
    G, H = gaussian(rng, 10, 8, 1), gaussian(rng, 10, 2, 8)
    splits = np.array(list(itertools.product([0, 1], repeat=8)))
    paths = abs(H * G.swapaxes(1, 2))
    losses = (
        1 / (paths[:, 0] @ (1 - splits).T + 1e-9) ** 2 + 1 / (paths[:, 1] @ splits.T + 1e-9) ** 2
    )
    best = np.log2(1 + 1 / (1 + losses.min(1)))  # equal SINRs from one watt
    problem = bj.ris.Problem(
        bs_ris=G,
        ris_user=H,
        power=1,
        noise=1,
        objective="max-min",
        surface="star",
        sides=[0, 1],
        star_mode="switch",
    )
    shares = bj.ris.solve(problem).value / best
    assert 0.99 <= shares.min() <= shares.max() <= 1 + 1e-6
