import itertools
import sys

import cvxpy as cp
import numpy as np
import pytest

import bitjoule as bj
from bitjoule.ris.methods.sdr.relaxation import relax
from tests.truth import channels, gaussian

LEAST = {"objective": "least-power", "noise": 1}


def cone_power(channel, sinr):
    """The least power for these SINRs at unit noise, by a cone solver."""
    precoder = cp.Variable(channel.shape[::-1], complex=True)
    heard = channel @ precoder
    cones = [
        cp.norm(cp.hstack([heard[k], 1])) <= np.sqrt(1 + 1 / target) * cp.real(heard[k, k])
        for k, target in enumerate(sinr)
    ]
    return cp.Problem(cp.Minimize(cp.norm(precoder, "fro")), cones).solve(cp.CLARABEL) ** 2


@pytest.mark.parametrize(("antennas", "sinr"), [(4, [10, 3, 100]), (2, [1, 0.5, 4])])
def test_with_no_surface_the_least_power_is_the_cone_programs(antennas, sinr):
    problem = bj.ris.Problem(**channels(0, 2, 3, 0, antennas), min_sinr=sinr, **LEAST)
    result = bj.ris.solve(problem, "sdr")
    assert result.converged.all()
    assert result.value == pytest.approx([cone_power(c, sinr) for c in problem.direct], rel=1e-6)


def test_with_no_surface_max_min_spends_the_budget_as_the_cone_program_would():
    weights, floors = np.array([1, 2, 0, 1]), np.array([0, 0, 0.5, 3])
    fields = channels(1, None, 4, 0, 4)
    problem = bj.ris.Problem(
        **fields, objective="max-min", weights=weights, min_rate=floors, power=10, noise=1
    )
    result = bj.ris.solve(problem, "sdr")
    rates = [result.value, result.value / 2, 0.5, max(3, result.value)]
    assert result.rates == pytest.approx(rates)
    assert cone_power(fields["direct"], 2**result.rates - 1) == pytest.approx(10, rel=1e-6)


def test_one_user_gets_all_paths_in_phase():
    fields = channels(2, None, 1, 4, 1)
    paths = abs(fields["ris_user"][0] * fields["bs_ris"][:, 0]).sum() + abs(fields["direct"][0, 0])
    least = bj.ris.solve(bj.ris.Problem(**fields, min_sinr=10, **LEAST), "sdr")
    assert least.value == pytest.approx(10 / paths**2, rel=1e-4)
    fair = bj.ris.solve(bj.ris.Problem(**fields, objective="max-min", power=2, noise=1), "sdr")
    assert fair.value == pytest.approx(np.log2(1 + 2 * paths**2), rel=1e-4)


@pytest.mark.parametrize("goal", [LEAST | {"min_sinr": 1}, {"objective": "max-min", "noise": 5}])
def test_rounds_improve_and_a_cut_is_no_convergence(goal):
    problem = bj.ris.Problem(**channels(3, None, 2, 4, 2), power=2, **goal)
    result = bj.ris.solve(problem, "sdr", history=True)
    assert result.converged
    assert result.history[-1] == pytest.approx(result.value)
    assert result.value != pytest.approx(result.history[0], rel=0.1)
    held = problem.without_surface().replace(direct=problem.channel(result.phases))
    assert bj.ris.solve(held, "sdr").value == pytest.approx(result.value)
    assert bj.ris.solve(problem, bj.ris.SDR(iterations=1)).status == bj.Status.BUDGET


@pytest.mark.parametrize("evenly", [False, True])
def test_the_relaxation_bounds_what_any_phases_leave_to_spare(evenly):
    rng = np.random.default_rng(6)
    paths, now = gaussian(rng, 2, 2, 4), np.ones(4)
    own, other = paths[[0, 1], [0, 1]], paths[[0, 1], [1, 0]]
    signals = abs(own @ now) ** 2
    sinr = signals / (1 + abs(other @ now) ** 2)
    matrix, solved = relax(paths, sinr, now, evenly)
    assert solved
    assert matrix.diagonal() == pytest.approx(1, abs=1e-3)

    def score(matrices):
        signal, noise = (
            np.einsum("kn,snm,km->sk", a, matrices, a.conj()).real for a in (own, other)
        )
        spare = signal - sinr * (1 + noise)
        return (spare / signals).min(1) if evenly else spare[spare.min(1) > -1e-2].sum(1)

    drawn = np.exp(2j * np.pi * rng.random((50_000, 4)))
    best = score(drawn[:, :, None] * drawn[:, None].conj()).max()
    assert best < score(matrix[None]).item() < 1.1 * best


def test_a_high_sinr_converges_where_plain_rounds_crawl():
    problem = bj.ris.Problem(**channels(8, None, 2, 4, 2), min_sinr="30dB", **LEAST)
    usual = bj.ris.solve(problem, "sdr", history=True)
    plain = bj.ris.solve(problem, bj.ris.SDR(iterations=len(usual.history), extrapolate=False))
    assert usual.converged
    assert plain.status == bj.Status.BUDGET
    assert usual.value < 0.8 * plain.value


def test_a_cascade_of_one_bit_elements_reaches_the_best_setting():
    fields = channels(4, None, 1, 4, 1)
    cascade = np.einsum("nm,kn->nmk", fields["bs_ris"], fields["ris_user"])
    problem = bj.ris.Problem(
        cascade=cascade, direct=fields["direct"], phase_bits=1, min_sinr=1, **LEAST
    )
    signs = np.array(list(itertools.product([1, -1], repeat=4)))
    best = abs(signs @ cascade.ravel() + fields["direct"].item()).max()
    assert bj.ris.solve(problem, "sdr").value == pytest.approx(1 / best**2)


@pytest.mark.parametrize(
    "goal",
    [
        LEAST | {"min_sinr": 3},
        LEAST | {"min_sinr": 0.5, "power": 1e-3},
        LEAST | {"min_sinr": 0.5, "power": 0},
        {"objective": "max-min", "noise": 1, "power": 1, "min_rate": 900},
    ],
)
def test_floors_out_of_reach_give_a_finite_answer(goal):
    problem = bj.ris.Problem(**channels(5, None, 3, 2, 2), **goal)
    result = bj.ris.solve(problem, bj.ris.SDR(iterations=3))
    assert result.status == bj.Status.INFEASIBLE
    assert np.isfinite(result.precoder).all()
    assert np.isfinite(result.value)


def test_what_it_cannot_do_is_refused_by_name(monkeypatch):
    with pytest.raises(bj.InputError, match=r"sdr.*sum-rate"):
        bj.ris.solve(bj.ris.rician(samples=1), "sdr")
    with pytest.raises(bj.InputError, match="limit of 128"):
        bj.ris.solve(bj.ris.rician(samples=1, elements=300, objective="max-min"), "sdr")
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    with pytest.raises(bj.InputError, match="pip install cvxpy"):
        bj.ris.solve(bj.ris.rician(samples=1, objective="max-min"), "sdr")
