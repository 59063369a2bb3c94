"""`wmmse` and `ao` with user antennas and carriers."""

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

import bitjoule as bj
from bitjoule.compiled.jit import entry
from bitjoule.compiled.lbfgs import GRADIENT, POINT
from bitjoule.ris.kernels.paths import pack
from bitjoule.ris.methods.alternating.precoder import rate_at_full_power
from bitjoule.ris.methods.alternating.rounds import set_channel, set_gradients
from bitjoule.ris.methods.alternating.turns import new_turns
from tests.truth import gaussian

METHODS = ["wmmse", "ao"]


def wide_links(seed, carriers, users, user_antennas, elements, antennas):
    rng = np.random.default_rng(seed)
    return {
        "bs_ris": gaussian(rng, carriers, elements, antennas),
        "ris_user": gaussian(rng, carriers, users, user_antennas, elements),
        "direct": gaussian(rng, carriers, users, user_antennas, antennas),
        "carriers": carriers,
        "user_antennas": user_antennas,
    }


def weighted_rate(problem, precoder, phases):
    """By determinants, for a precoder (F, M, K, D)."""
    total = 0
    for f, k in np.ndindex(problem.carriers, problem.users):
        channel = (
            problem.direct[f, k] + problem.ris_user[f, k] * np.exp(1j * phases) @ problem.bs_ris[f]
        )
        heard = [channel @ precoder[f, :, i] for i in range(problem.users)]
        covariances = [each @ each.conj().T for each in heard]
        everything = problem.noise[k] * np.eye(len(channel)) + sum(covariances)
        ratio = np.linalg.det(everything) / np.linalg.det(everything - covariances[k])
        total += problem.weights[k] * np.log2(ratio.real) / problem.carriers
    return total


@entry
def rate_with_gradients(turns, links):
    pack(turns.paths, links, 0, turns.reach)
    set_channel(turns)
    rate = rate_at_full_power(turns)
    set_gradients(turns, rate)
    return rate


@pytest.mark.parametrize(
    ("carriers", "user_antennas", "streams"), [(1, 1, 1), (2, 3, 2), (1, 3, 3)]
)
def test_the_gradient_matches_finite_differences(carriers, user_antennas, streams):
    fields = wide_links(0, carriers, 2, user_antennas, 5, 3)
    problem = bj.ris.Problem(**fields, streams=streams, power=1, noise=[0.3, 2], weights=[1, 3])
    rng, links = np.random.default_rng(1), problem.links()
    precoder, move = gaussian(rng, 2, carriers, 3, 2, streams)
    precoder /= np.linalg.norm(precoder)
    phases, turn = rng.normal(size=(2, 5))

    def as_beams(array):
        return np.moveaxis(array, 1, -1).reshape(-1, 3)

    turns = new_turns(problem.shape, 5, carriers)
    turns.beams[:, 0, :3], turns.beams[:, 1, :3] = as_beams(precoder).real, as_beams(precoder).imag
    turns.phases[POINT, :5] = phases
    turns.receivers.weights[:] = np.tile(links.weights[0], carriers) / carriers
    assert rate_with_gradients(turns, links) == pytest.approx(
        weighted_rate(problem, precoder, phases)
    )

    def slope(move, turn):
        ahead, behind = (
            weighted_rate(problem, precoder + step * move, phases + step * turn)
            for step in (1e-6, -1e-6)
        )
        return np.log(ahead / behind) / 2e-6

    by_beams = turns.by_beams[:, 0, :3] + 1j * turns.by_beams[:, 1, :3]
    assert 2 * (by_beams * as_beams(move)).sum().real == pytest.approx(slope(move, 0), rel=1e-6)
    assert turns.phases[GRADIENT, :5] @ turn == pytest.approx(slope(0, turn), rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_one_user_water_fills_its_modes_and_carriers(method):
    direct = wide_links(2, 4, 1, 3, 0, 3)["direct"]
    problem = bj.ris.Problem(direct=direct, carriers=4, user_antennas=3, power=5, noise=1)
    gains = np.linalg.svd(direct, compute_uv=False).ravel() ** 2
    level = brentq(lambda level: np.maximum(level - 1 / gains, 0).sum() - 5, 0, 1e3)
    assert (level * gains < 1).any()
    capacity = np.log2(np.maximum(level * gains, 1)).sum() / 4
    assert bj.ris.solve(problem, method).value == pytest.approx(capacity, rel=1e-5)


@pytest.mark.parametrize("sizes", [(2, 2, 3, 4, 3, 2), (3, 3, 1, 4, 2, 1)])
@pytest.mark.parametrize("method", METHODS)
def test_they_end_where_an_independent_climb_gains_nothing(method, sizes):
    fields = wide_links(3, *sizes[:-1])
    weights = np.arange(1, sizes[1] + 1)
    problem = bj.ris.Problem(
        **fields, streams=sizes[-1], power=2, noise=1 / weights, weights=weights
    )
    result = bj.ris.solve(problem, method, history=True)
    assert result.converged
    assert result.history[-1] == pytest.approx(result.value)

    def loss(x):
        precoder = x[4:].view(complex).reshape(result.precoder.shape)
        return -weighted_rate(problem, precoder * np.sqrt(2) / np.linalg.norm(precoder), x[:4])

    start = np.r_[result.phases, result.precoder.ravel().view(float)]
    assert -minimize(loss, start, options={"maxiter": 20}).fun == pytest.approx(
        result.value, rel=1e-5
    )
    assert bj.ris.solve(problem, f"{method}(iterations=1)").status == bj.Status.BUDGET


@pytest.mark.parametrize("method", METHODS)
def test_a_cascade_gives_what_its_two_links_give(method):
    fields = wide_links(4, 2, 2, 2, 4, 3)
    two = bj.ris.Problem(**fields, power=1, noise=1)
    cascade = np.einsum("fnm,fkrn->fnmkr", fields["bs_ris"], fields["ris_user"])
    one = two.replace(bs_ris=None, ris_user=None, cascade=cascade)
    values = [bj.ris.solve(each, f"{method}(iterations=3)").value for each in (one, two)]
    assert values[0] == pytest.approx(values[1], rel=1e-6)


@pytest.mark.parametrize("snr_db", [-100, 160])
@pytest.mark.parametrize("method", METHODS)
def test_extreme_snr_and_silent_antennas_leave_finite_answers(method, snr_db):
    fields = wide_links(5, 2, 3, 2, 4, 3)
    for name in ("ris_user", "direct"):
        fields[name][0, 0] = fields[name][:, 1, 0] = 0
    problem = bj.ris.Problem(**fields, power=10 ** (snr_db / 10), noise=1, weights=[1, 1, 0])
    result = bj.ris.solve(problem, f"{method}(iterations=200)", history=True)
    assert result.value > 0
    assert result.history[-1] == pytest.approx(result.value, rel=1e-6, abs=0)
    assert result.rates[2] == 0
