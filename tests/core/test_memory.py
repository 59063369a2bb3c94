import tracemalloc

import numpy as np
import pytest

import bitjoule as bj


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("frozen", [False, True])
def test_a_large_array_is_not_shared_with_whoever_can_change_it(frozen):
    given = np.ones((70_000, 8, 4), complex)
    alias = given[:]
    given.flags.writeable = not frozen
    problem = bj.ris.Problem(bs_ris=given, ris_user=np.ones((1, 8)), power=1, noise=1)
    alias *= np.nan
    assert (problem.bs_ris == 1).all()
    assert np.shares_memory(problem.replace(power=2).bs_ris, problem.bs_ris)


def test_a_history_of_many_samples_stays_small_and_ends_at_the_value():
    problem = bj.power.multicell(samples=200_000)
    bj.power.solve(problem[:1])
    result, peak = peak_megabytes(lambda: bj.power.solve(problem, history=True))
    assert peak < 400
    assert np.allclose(result.history[:, -1], result.value, rtol=1e-5)
    assert np.array_equal(
        result.history[:9, :2], bj.power.solve(problem[:9], history=True).history[:, :2]
    )


@pytest.mark.parametrize("sizes", [{"elements": 6000, "users": 1}, {"elements": 4, "users": 200}])
def test_channel_error_takes_little_memory(sizes):
    bj.ris.solve(bj.ris.rician(samples=1, csi_error=0.1))
    problem = bj.ris.rician(samples=1, antennas=1, snr_db=-20, csi_error=0.1, **sizes)
    result, peak = peak_megabytes(lambda: bj.ris.solve(problem))
    assert peak < 80
    assert result.value > 0


@pytest.mark.parametrize(
    "sizes",
    [
        {"user_antennas": 512},
        {"antennas": 2048, "surface": "active", "surface_power": 1, "surface_noise": 1},
        {"antennas": 2048, "antenna_power": 1},
    ],
    ids=["user antennas", "active", "antenna limits"],
)
def test_many_antennas_need_no_square_matrix(sizes):
    problem, hasty = bj.ris.rician(samples=1, elements=8, **sizes), bj.ris.Dual(starts=1, steps=5)
    bj.ris.solve(problem, hasty)
    result, peak = peak_megabytes(lambda: bj.ris.solve(problem, hasty))
    assert peak < 30
    assert result.value > 0
