import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

import bitjoule as bj
from tests.truth import channels

WEIGHTS = np.array([1, 2, 0.5])
GOALS = {
    "sum-rate": lambda rates, watts: WEIGHTS @ rates,
    "energy-efficiency": lambda rates, watts: WEIGHTS @ rates / (3 * watts + 1),
    "proportional-fair": lambda rates, watts: np.prod(rates ** (WEIGHTS / WEIGHTS.sum())),
    "max-min": lambda rates, watts: (WEIGHTS * rates).min(),
    "least-power": lambda rates, watts: watts,
}


def posed(objective, fields, **more):
    drawn = {"mu": 3, "p_circuit": 1} if objective == "energy-efficiency" else {}
    settings = {"power": 4, "noise": [1, 0.5, 2], "weights": WEIGHTS} | drawn | more
    return bj.ris.Problem(**fields, objective=objective, **settings)


def snr_costs(problem, phases):
    return problem.noise * (abs(np.linalg.pinv(problem.channel(phases))) ** 2).sum(-2)


def climbed(problem, result, floors):
    """By SLSQP over the phases and the rates, from even rates and the result's phases."""
    objective, elements = problem.objective, problem.elements

    def watts(x):
        return snr_costs(problem, x[:elements]) @ (2 ** x[elements:-1] - 1)

    def loss(x):  # the last number stands for the least weighted rate
        value = x[-1] if objective == "max-min" else GOALS[objective](x[elements:-1], watts(x))
        return value if objective == "least-power" else -value

    limits = [lambda x: problem.power - watts(x), lambda x: WEIGHTS * x[elements:-1] - x[-1]]
    found = minimize(
        loss,
        np.r_[result.phases, np.maximum(floors, 0.1), 0],
        method="SLSQP",
        bounds=[(None, None)] * elements + [(max(each, 1e-9), 30) for each in floors] + [(0, None)],
        constraints=[{"type": "ineq", "fun": each} for each in limits],
        tol=1e-11,
    )
    return abs(found.fun)


@pytest.mark.parametrize("elements", [0, 5])
@pytest.mark.parametrize(
    ("objective", "floors"),
    [(each, [0, 0.2, 1.2]) for each in GOALS] + [(each, None) for each in list(GOALS)[:-1]],
)
def test_nobody_interferes_and_no_other_powers_or_nearby_phases_do_better(
    objective, floors, elements
):
    problem = posed(objective, channels(0, None, 3, elements, 4), min_rate=floors)
    result = bj.ris.solve(problem, "zf", history=True)
    assert result.converged
    heard = problem.channel(result.phases) @ result.precoder
    assert heard == pytest.approx(np.diag(heard.diagonal()), abs=1e-10)
    assert result.history[-1] == pytest.approx(result.value)
    assert result.value == pytest.approx(GOALS[objective](result.rates, result.spent))
    assert result.value == pytest.approx(climbed(problem, result, floors or [0, 0, 0]), rel=1e-5)


def test_a_budget_that_only_good_phases_can_keep_is_kept():
    least = posed("least-power", channels(1, 8, 3, 6, 3), min_rate=2, power=None)
    needed = bj.ris.solve(least, "zf").value
    for objective in ("sum-rate", "max-min", "proportional-fair"):
        tight = least.replace(objective=objective, power=1.05 * needed)
        assert bj.ris.solve(tight, "zf").converged.all()
        short = bj.ris.solve(tight.replace(power=0.5 * needed), "zf")
        assert (short.status == bj.Status.INFEASIBLE).all()
        assert short.rates == pytest.approx(np.log2(1 + 3 / 2), rel=1e-4)


@pytest.mark.parametrize("hardware", [{"phase_bits": 1}, {"states": [0.9j, -0.6, 0.8]}])
def test_discrete_phases_reach_the_best_of_all_settings(hardware):
    problem = posed("least-power", channels(2, None, 3, 6, 3), min_sinr=2, power=None, **hardware)
    settings = np.array(list(itertools.product(problem.levels(), repeat=6)))
    best = 2 * snr_costs(problem, settings).sum(-1).min()
    assert bj.ris.solve(problem, "zf").value == pytest.approx(best)


def test_lossy_elements_and_a_cascade_are_climbed_as_they_are():
    fields = channels(3, None, 3, 5, 3)
    cascade = np.einsum("nm,kn->nmk", fields.pop("bs_ris"), fields.pop("ris_user"))
    problem = posed("sum-rate", fields, cascade=cascade, min_amplitude=0.3)
    result = bj.ris.solve(problem, "zf")
    assert result.value == pytest.approx(climbed(problem, result, [0, 0, 0]), rel=1e-5)


@pytest.mark.parametrize("objective", list(GOALS)[:-1])
@pytest.mark.parametrize("snr_db", [-200, 160])
def test_one_user_gets_all_paths_in_phase_at_any_snr(objective, snr_db):
    fields = channels(4, None, 1, 6, 1)
    paths = abs(fields["ris_user"][0] * fields["bs_ris"][:, 0]).sum() + abs(fields["direct"][0, 0])
    noise = 10 ** (-snr_db / 10)
    problem = posed(objective, fields, power=1e-3, noise=noise, weights=1)
    rate = np.log1p(1e-3 * paths**2 / noise) / np.log(2)
    assert bj.ris.solve(problem, "zf").rates == pytest.approx([rate], rel=1e-5, abs=0)


@pytest.mark.parametrize("objective", GOALS)
def test_silent_and_twin_users_and_empty_budgets_leave_finite_answers(objective):
    fields = channels(5, 4, 3, 4, 3)
    for name in ("ris_user", "direct"):
        fields[name][0, 0] = 0
        fields[name][1, 0] = fields[name][1, 1]
    weights = np.array([[1], [1], [1], [0]])
    problem = posed(objective, fields, power=[4, 4, 0, 4], weights=weights, min_rate=[0, 0, 0.1])
    result = bj.ris.solve(problem, "zf")
    assert np.isfinite(result.precoder).all()
    assert result.feasible.tolist() == [True, True, False, True]
    assert result.rates[:2, 0] == pytest.approx(0, abs=1e-9)


def test_a_sample_is_solved_alike_in_any_batch_and_a_cut_is_no_convergence():
    problem = bj.ris.rician(samples=6, elements=8)
    assert np.array_equal(
        bj.ris.solve(problem, "zf").phases[4:], bj.ris.solve(problem[4:], "zf").phases
    )
    assert (bj.ris.solve(problem, bj.ris.ZF(steps=3)).status == bj.Status.BUDGET).all()


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ({"users": 5}, "5 users apart with 4 antennas"),
        ({"elements": 3}, "4 users apart with 3 elements"),
        ({"user_antennas": 2}, "user_antennas"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(sizes, words):
    with pytest.raises(bj.InputError, match=f"zf.*{words}"):
        bj.ris.solve(bj.ris.rician(samples=1, **sizes), "zf")
