import numpy as np
import pytest
from scipy.optimize import minimize

import bitjoule as bj
from bitjoule.ris.api import FAMILY
from tests.truth import channels, ris_rates

CLASSICAL = ["dual", "ao", "wmmse", "random", "random-phases", "no-ris", "rounded", "trusting"]
# samples, users, elements, antennas
SHAPES = [
    (None, 2, 5, 3),
    (1, 1, 1, 1),
    (2, 1, 9, 5),
    (2, 3, 1, 2),
    (2, 3, 4, 1),
    (3, 5, 6, 2),
    (2, 2, 0, 3),
]


def check_answer(problem, result):
    lead = (problem.samples,) if problem.samples else ()
    assert result.precoder.shape == (*lead, problem.antennas, problem.users)
    assert result.phases.shape == (*lead, problem.elements)
    assert np.shape(result.value) == lead
    for s in range(len(problem)):
        precoder, phases, rates, value = (
            each[s] if lead else each
            for each in (result.precoder, result.phases, result.rates, result.value)
        )
        truth = ris_rates(problem[s], precoder, np.exp(1j * phases))
        assert np.linalg.norm(precoder) ** 2 <= problem[s].power * (1 + 1e-9)
        assert rates == pytest.approx(truth, rel=1e-6, abs=1e-25)
        assert value == pytest.approx(problem[s].weights @ truth, rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", CLASSICAL)
def test_every_method_on_every_shape(method, shape):
    users = np.arange(1, shape[1] + 1)
    problem = bj.ris.Problem(**channels(0, *shape), power=3, noise=0.1 * users, weights=users)
    result = bj.ris.solve(problem, method)
    check_answer(problem.without_surface() if method == "no-ris" else problem, result)
    assert np.all(result.value > 0)
    assert np.all(result.value <= bj.ris.solve(problem).value * 1.001) or method == "no-ris"


@pytest.mark.parametrize("snr_db", [-100, 160])
@pytest.mark.parametrize("method", CLASSICAL)
def test_extreme_snr_with_more_users_than_antennas(method, snr_db):
    problem = bj.ris.Problem(**channels(1, 2, 5, 6, 2), power=10 ** (snr_db / 10), noise=1)
    result = bj.ris.solve(problem, method)
    check_answer(problem.without_surface() if method == "no-ris" else problem, result)
    assert (result.value > 0).all()


@pytest.mark.parametrize("method", CLASSICAL)
def test_nothing_to_gain_gives_zero(method):
    fields = channels(2, 4, 3, 5, 3)
    fields["ris_user"][0, 1] = fields["direct"][0, 1] = fields["ris_user"][1] = fields["direct"][
        1
    ] = 0
    weights = np.array([[1], [1], [1], [0]])
    result = bj.ris.solve(
        bj.ris.Problem(**fields, power=[1, 1, 0, 1], noise=1, weights=weights), method
    )
    assert result.rates[0, 1] == 0
    assert result.value[0] > 0
    assert (result.value[1:] == 0).all()
    assert np.isfinite(result.precoder).all()


@pytest.mark.parametrize("method", ["ao", "wmmse"])
def test_baselines_reach_the_single_user_optimum(method):
    fields = channels(3, 4, 1, 8, 1)
    amplitude = abs(fields["direct"][:, 0, 0]) + abs(
        fields["ris_user"][:, 0] * fields["bs_ris"][..., 0]
    ).sum(1)
    result = bj.ris.solve(bj.ris.Problem(**fields, power=0.1, noise=1), method)
    assert result.value == pytest.approx(np.log2(1 + 0.1 * amplitude**2), rel=1e-3)


@pytest.mark.parametrize("method", ["dual", "ao", "wmmse", "random-phases"])
def test_histories_rise_to_the_value(method):
    result = bj.ris.solve(bj.ris.rician(samples=9, elements=8, snr_db=0), method, history=True)
    assert (result.history[:, 0] < result.history[:, -1]).all()
    assert result.history[:, -1] == pytest.approx(result.value, rel=1e-3)


@pytest.mark.parametrize("name", FAMILY.methods)
@pytest.mark.parametrize(
    "setting",
    [
        {"phase_bits": 2},
        {"states": [1, -0.5]},
        {"min_amplitude": 0.5},
        {"csi_error": 0.1},
        {"objective": "energy-efficiency", "p_circuit": 1},
    ],
)
def test_a_setting_is_honoured_or_refused_by_name(name, setting):
    problem, method = (
        bj.ris.rician(samples=1, elements=4, direct_db=0, **setting),
        FAMILY.method(name, {"epochs": 20} if "gm" in name else {}),
    )
    (demand,) = problem.demands()
    if method.ignores(problem.without_surface() if name == "no-ris" else problem):
        with pytest.raises(bj.InputError, match=f"{name}.*{demand}"):
            bj.ris.solve(problem, name)
        return
    result = bj.ris.solve(problem, name)
    scored = bj.ris.evaluate(method.accept(problem), result.precoder, result.phases)
    assert scored.feasible.all()
    assert scored.value == pytest.approx(result.value)


@pytest.mark.parametrize("method", ["ao", "wmmse"])
def test_baselines_converge_by_default_to_where_an_independent_climb_gains_nothing(method):
    problem = bj.ris.rician(samples=20)
    result = bj.ris.solve(problem, method)
    assert result.converged.mean() >= 0.9
    assert result.value.mean() > 0.97 * bj.ris.solve(problem).value.mean()
    for s in range(3):
        one = problem[s]

        def loss(x, one=one):
            precoder = x[32:].view(complex).reshape(4, 4)
            precoder = precoder * np.sqrt(one.power) / np.linalg.norm(precoder)
            return -ris_rates(one, precoder, np.exp(1j * x[:32])).sum()

        start = np.r_[result.phases[s], result.precoder[s].ravel().view(float)]
        assert -minimize(loss, start, options={"maxiter": 60}).fun < result.value[s] * (1 + 1e-5)


def test_a_stall_is_not_convergence():
    problem = bj.ris.rician(samples=1, users=1, elements=256)
    best = bj.ris.solve(problem).value
    textbook = bj.ris.solve(problem, bj.ris.WMMSE(iterations=2000, extrapolate=False))
    assert textbook.value < 0.8 * best
    assert textbook.status == bj.Status.BUDGET
    usual = bj.ris.solve(problem, "wmmse")
    assert usual.converged.all()
    assert usual.value == pytest.approx(best, rel=1e-4)
