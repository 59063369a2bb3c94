import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bitjoule as bj
from benchmarks.peers.scripts import joint
from bitjoule.ris.kernels.precoding import precoder_for
from tests.truth import channels, downlink_rates, ris_rates


@pytest.mark.parametrize("snr_db", [-100, -20, 20, 100, 160])
def test_one_user_and_one_antenna_add_all_paths_in_phase(snr_db):
    fields = channels(0, 5, 1, 19, 1)
    result = bj.ris.solve(
        bj.ris.Problem(**fields, power=10 ** (snr_db / 10), noise=1), bj.ris.Dual(tol=1e-9)
    )
    amplitude = abs(fields["direct"][:, 0, 0]) + abs(
        fields["ris_user"][:, 0] * fields["bs_ris"][..., 0]
    ).sum(1)
    assert result.value == pytest.approx(
        np.log1p(10 ** (snr_db / 10) * amplitude**2) / np.log(2), rel=1e-6, abs=0
    )
    assert result.converged.all()


def test_orthogonal_users_get_water_filling():
    result = bj.ris.solve(
        bj.ris.Problem(direct=np.diag([2, 1, 0.1]), power=2, noise=1), bj.ris.Dual(tol=1e-10)
    )
    level = (2 + 1 / 4 + 1) / 2
    assert result.rates == pytest.approx([np.log2(4 * level), np.log2(level), 0], abs=1e-3)


@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 6), st.floats(-100, 160))
def test_downlink_reaches_the_uplink_rates_with_the_same_power(seed, users, antennas, snr_db):
    c = channels(seed, None, users, 0, antennas)["direct"] * 10 ** (snr_db / 20)
    q = np.random.default_rng(seed).dirichlet(np.ones(users))
    (precoder,) = precoder_for(c[None], np.sqrt(q)[None])
    uplink = []
    for k in range(users):  # the MMSE SINR, from the singular vectors of the other users' channels
        _, strengths, directions = np.linalg.svd(c * np.sqrt(q * (np.arange(users) != k))[:, None])
        noise = 1 + np.pad(strengths[: users - 1], (0, max(0, antennas - users + 1))) ** 2
        uplink.append(
            np.log1p(q[k] * (abs(directions.conj() @ c[k]) ** 2 / noise).sum()) / np.log(2)
        )
    assert np.linalg.norm(precoder) == pytest.approx(1, rel=1e-9)
    assert downlink_rates(c, precoder, np.ones(users)) == pytest.approx(
        uplink, rel=1e-9 if snr_db < 60 else 1e-3, abs=0
    )


@pytest.mark.parametrize(
    "settings", [{"elements": 8}, {"users": 6, "antennas": 2, "elements": 12}, {"snr_db": -10}]
)
def test_no_worse_than_an_independent_optimiser(settings):
    problem = bj.ris.rician(samples=4, seed=3, **settings)
    assert (bj.ris.solve(problem).value >= 0.995 * bj.ris.solve(problem, joint).value).all()


@pytest.mark.parametrize(
    ("users", "elements", "antennas", "streams"), [(6, 9, 3, 3), (4, 1, 4, 1), (3, 9, 5, 3)]
)
def test_at_extreme_snr_each_stream_gains_a_bit_per_doubling(users, elements, antennas, streams):
    fields = channels(4, 3, users, elements, antennas) | {"direct": None}
    low, high = (
        bj.ris.solve(bj.ris.Problem(**fields, power=power, noise=1)).value for power in (1e12, 1e16)
    )
    assert high - low == pytest.approx(streams * np.log2(1e4), rel=0.02)


@pytest.mark.parametrize("method", ["dual", "ao", "wmmse", "random-phases"])
def test_physical_magnitudes_change_no_rate(method):
    plain = bj.ris.Problem(**channels(5, 4, 3, 10, 2), power=1, noise=1)
    tiny = plain.replace(ris_user=plain.ris_user * 1e-7, direct=plain.direct * 1e-7, noise=1e-14)
    assert bj.ris.solve(tiny, method).value == pytest.approx(
        bj.ris.solve(plain, method).value, rel=1e-4
    )


def test_a_cascade_gives_what_its_links_give():
    links = bj.ris.Problem(**channels(6, 3, 3, 10, 4), power=10, noise=1)
    cascade = links.replace(
        bs_ris=None, ris_user=None, cascade=np.einsum("skn,snm->snmk", links.ris_user, links.bs_ris)
    )
    for method in ("dual", "ao", "wmmse"):
        result = bj.ris.solve(cascade, method)
        assert bj.ris.evaluate(links, result.precoder, result.phases).value == pytest.approx(
            result.value
        )
        assert result.value == pytest.approx(bj.ris.solve(links, method).value, rel=2e-3)


def test_a_cascade_need_not_factor():
    cascade = channels(7, 12, 1, 0, 3)["direct"].reshape(12, 1, 3)
    result = bj.ris.solve(bj.ris.Problem(cascade=cascade, weights=[0, 1, 0], power=1, noise=1))
    assert result.value == pytest.approx(np.log2(1 + abs(cascade[:, 0, 1]).sum() ** 2), rel=1e-5)


def test_answers_do_not_depend_on_threads_or_chunks():
    problem = bj.ris.rician(samples=40, elements=12)
    for method in ("dual", "ao", "random"):
        whole = bj.ris.solve(problem, method, threads=1, seed=5)
        assert np.array_equal(
            whole.precoder, bj.ris.solve(problem, method, threads=3, seed=5).precoder
        )
        assert np.array_equal(whole.phases[17:], bj.ris.solve(problem[17:], method, seed=5).phases)
        assert not np.array_equal(whole.phases, bj.ris.solve(problem, method, seed=6).phases)


def test_too_few_steps_are_reported():
    problem = bj.ris.rician(samples=None)
    result = bj.ris.solve(problem, bj.ris.Dual(steps=3, starts=1))
    assert result.status == bj.Status.BUDGET
    assert result.rates == pytest.approx(
        ris_rates(problem, result.precoder, np.exp(1j * result.phases))
    )


@pytest.mark.parametrize("settings", [{}, {"objective": "energy-efficiency", "p_circuit": 1e3}])
def test_the_history_holds_only_values_of_the_objective(settings):
    problem = bj.ris.rician(samples=3, elements=8, weights=0.01, **settings)
    result = bj.ris.solve(problem, history=True)
    assert result.history[:, -1] == pytest.approx(result.value, rel=1e-4)


def test_starts_that_are_asked_for_are_all_run():
    problem = bj.ris.rician(samples=1, users=1, elements=8)  # where all agree at once
    steps = [
        bj.ris.solve(problem, method, history=True).history.shape[1]
        for method in ("dual", bj.ris.Dual(starts=200))
    ]
    assert steps[0] < 200 < steps[1]


def test_more_users_than_antennas_reach_the_best_of_every_set():
    problem = bj.ris.rician(
        samples=20, users=6, antennas=2, elements=12, snr_db=5, weights=np.linspace(0.6, 1.4, 6)
    )
    pairs = (np.isin(range(6), pair) for pair in itertools.combinations(range(6), 2))
    best = np.max(
        [
            bj.ris.solve(problem.replace(weights=problem.weights * pair), "dual(starts=40)").value
            for pair in pairs
        ],
        0,
    )
    shares = bj.ris.solve(problem).value / best
    assert shares.mean() > 0.998
    assert shares.min() > 0.97


def test_an_answer_that_a_subclass_changes_in_place_is_scored_as_it_is():
    class Flat(bj.ris.Dual):
        def __call__(self, problem, run):
            answer = super().__call__(problem, run)
            answer.variables[1][:] = 0
            return answer

    problem = bj.ris.rician(samples=2, elements=8)
    result = bj.ris.solve(problem, Flat())
    assert result.value == pytest.approx(
        bj.ris.evaluate(problem, result.precoder, np.zeros(8)).value
    )


def test_the_last_climb_follows_a_narrow_ridge_to_its_end():
    problem = bj.ris.rician(samples=10, users=9, antennas=16, elements=64, kappa=100, snr_db=10)
    usual = bj.ris.solve(problem, bj.ris.Dual(starts=1))
    patient = bj.ris.solve(problem, bj.ris.Dual(starts=1, tol=1e-10, steps=20_000))
    assert usual.value.mean() > 0.999 * patient.value.mean()


def test_a_star_surface_keeps_the_users_behind_the_leader():
    problem = bj.ris.rician(samples=60, snr_db=0, surface="star", sides=[0, 0, 1, 1])
    best = bj.ris.solve(problem, bj.ris.Dual(starts=200), seed=1)
    assert bj.ris.solve(problem).value.mean() > 0.998 * best.value.mean()


def test_a_track_moves_on_to_whichever_user_becomes_the_best():
    path = bj.ris.moving(samples=600, correlation=0.99, snr_db=-20, seed=1)
    last, tracked = None, []
    for step in range(len(path)):
        last = bj.ris.solve(path[step], start=last)
        tracked.append(last.value)
    assert np.mean(tracked) > 0.999 * bj.ris.solve(path, bj.ris.Dual(starts=60)).value.mean()
