import itertools

import numpy as np
import pytest

import bitjoule as bj
from tests.truth import channels, downlink_rates, gaussian, ris_rates


@pytest.mark.parametrize(
    "setting", [{"phase_bits": 1}, {"phase_bits": 2}, {"states": [0.9, 0.4j, -0.7 - 0.2j]}]
)
def test_discrete_search_finds_the_exhaustive_optimum(setting):
    problem = bj.ris.Problem(**channels(0, 4, 3, 5, 3), power=10, noise=1, **setting)
    states = setting.get("states") or np.exp(
        2j * np.pi * np.arange(2 ** setting["phase_bits"]) / 2 ** setting["phase_bits"]
    )
    every, result = np.array(list(itertools.product(states, repeat=5))), bj.ris.solve(problem)
    for s in range(4):
        one = problem[s]
        fixed = bj.ris.Problem(
            direct=one.direct + (one.ris_user * every[:, None]) @ one.bs_ris, power=10, noise=1
        )
        assert result.value[s] == pytest.approx(bj.ris.solve(fixed).value.max(), rel=1e-3)


def test_phases_lie_exactly_on_their_levels_and_beat_rounding():
    problem = bj.ris.rician(samples=8, elements=32, phase_bits=1)
    result = bj.ris.solve(problem, history=True)
    assert set(result.phases.flat) == {0, np.pi}
    assert result.value.mean() > 1.05 * bj.ris.solve(problem, "rounded").value.mean()
    assert result.history[:, -1] == pytest.approx(result.value, rel=1e-3)
    assert (
        "phase_bits"
        in bj.ris.evaluate(problem, result.precoder, result.phases + 0.01).violations[0]
    )


def test_lossy_elements_against_a_grid():
    problem = bj.ris.Problem(**channels(1, None, 1, 2, 1), power=5, noise=1, min_amplitude=0.2)
    result, grid = bj.ris.solve(problem), np.linspace(0, 2 * np.pi, 500)

    def coefficient(theta):
        return (0.8 * ((np.sin(theta - 0.43 * np.pi) + 1) / 2) ** 1.6 + 0.2) * np.exp(1j * theta)

    first, second = problem.ris_user[0, :, None] * problem.bs_ris * coefficient(grid)
    best = np.log2(1 + 5 * abs(problem.direct + first[:, None] + second) ** 2).max()
    assert result.value == pytest.approx(best, rel=1e-4)
    assert result.rates == pytest.approx(
        ris_rates(problem, result.precoder, coefficient(result.phases))
    )


@pytest.mark.parametrize("as_cascade", [False, True])
def test_expected_rates_match_perturbing_every_entry(as_cascade):
    fields, rng, error = channels(2, None, 2, 4, 3), np.random.default_rng(3), 0.3
    fields["ris_user"] *= [[1], [3]]
    if as_cascade:
        fields = {
            "direct": fields["direct"],
            "cascade": np.einsum("kn,nm->nmk", fields["ris_user"], fields["bs_ris"]),
        }
    problem = bj.ris.Problem(**fields, power=4, noise=1, csi_error=error, min_amplitude=0.5)
    result = bj.ris.solve(problem, "trusting")
    phi, over = (
        problem.coefficients(result.phases),
        {"direct": 1, "ris_user": 1, "bs_ris": None, "cascade": (0, 1)},
    )

    def draw():
        true = {
            name: x
            + np.sqrt(error * np.mean(abs(x) ** 2, over[name], keepdims=True))
            * gaussian(rng, *x.shape)
            for name, x in fields.items()
        }
        through = (
            np.einsum("n,nmk->km", phi, true["cascade"])
            if as_cascade
            else (true["ris_user"] * phi) @ true["bs_ris"]
        )
        return downlink_rates(true["direct"] + through, result.precoder, [1, 1])

    measured = bj.ris.evaluate(problem, result.precoder, result.phases, draws=40_000)
    assert measured.rates == pytest.approx(np.mean([draw() for _ in range(10_000)], 0), abs=0.05)


@pytest.mark.parametrize(("error", "gain"), [(1e-5, 0.9999), (1e-2, 1.015), (0.1, 1.5)])
def test_hedging_beats_trusting_the_estimates(error, gain):
    problem = bj.ris.rician(samples=4, csi_error=error)
    hedged, trusting = (bj.ris.solve(problem, method) for method in ("dual", "trusting"))
    fresh = [
        bj.ris.evaluate(problem, each.precoder, each.phases, seed=99).value.mean()
        for each in (hedged, trusting)
    ]
    assert fresh[0] >= gain * fresh[1]


def test_energy_efficiency_matches_a_grid_over_power():
    problem, powers = (
        bj.ris.rician(samples=3, elements=8, users=2, snr_db=30),
        np.geomspace(0.1, 1000, 100),
    )
    result = bj.ris.solve(
        problem.replace(objective="energy-efficiency", mu=2, p_circuit=5, p_element=0.5)
    )
    grid = np.max(
        [bj.ris.solve(problem.replace(power=each)).value / (2 * each + 9) for each in powers], 0
    )
    assert result.value == pytest.approx(grid, rel=2e-3)
    assert result.value == pytest.approx(
        result.sum_rate / (2 * np.linalg.norm(result.precoder, axis=(1, 2)) ** 2 + 9)
    )


def test_energy_efficiency_spends_a_tight_budget_whole():
    problem = bj.ris.rician(samples=3, power=0.01, objective="energy-efficiency", p_circuit=100)
    assert np.linalg.norm(bj.ris.solve(problem).precoder, axis=(1, 2)) ** 2 == pytest.approx(
        0.01, rel=5e-3
    )


def test_all_settings_combine():
    settings = {
        "phase_bits": 2,
        "min_amplitude": 0.3,
        "csi_error": 0.05,
        "objective": "energy-efficiency",
        "p_circuit": 50,
    }
    problem = bj.ris.rician(samples=3, elements=10, users=2, **settings)
    result = bj.ris.solve(problem)
    assert result.value.mean() > bj.ris.solve(problem, "trusting").value.mean()
    assert (bj.ris.solve(problem, start=result).value >= 0.99 * result.value).all()


def test_tracking_keeps_up_in_far_fewer_steps():
    path, last, tracked, steps = bj.ris.moving(samples=60), None, [], []
    for i in range(60):
        last = bj.ris.solve(path[i], start=last, history=True)
        tracked.append(last.value)
        steps.append(len(last.history))
    fresh = bj.ris.solve(path, history=True)
    assert np.mean(tracked) > 0.99 * fresh.value.mean()
    assert np.mean(steps) < steps[0] / 4
    with pytest.raises(bj.InputError, match="start"):
        bj.ris.solve(path[0], "ao", start=last)


@pytest.mark.parametrize(
    "setting", [{"states": [0.9, 0.5j, -0.8]}, {"phase_bits": 1}, {"csi_error": 0.05}, {}]
)
def test_a_solve_never_ends_below_its_start(setting):
    problem = bj.ris.rician(samples=40, elements=16, **setting)
    first = bj.ris.solve(problem)
    assert (bj.ris.solve(problem, start=first).value >= first.value).all()


def test_a_start_that_breaks_a_constraint_is_not_kept():
    problem = bj.ris.rician(samples=5, elements=16)
    coarse = problem.replace(phase_bits=1, power=10)
    result = bj.ris.solve(coarse, start=bj.ris.solve(problem))
    assert bj.ris.evaluate(coarse, result.precoder, result.phases).feasible.all()
