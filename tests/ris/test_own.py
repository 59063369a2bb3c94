"""Objectives and constraints that users write themselves."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import bitjoule as bj


def drawn(**settings):
    return bj.ris.rician(samples=3, elements=4, users=2, antennas=2, snr_db=5, **settings)


def first_rate(design):
    return design.rates[0]


def lit(design):
    return design.received[1].sum() - design.extras["watts"]


def test_an_own_sum_rate_is_the_built_in_one():
    ours = bj.ris.solve(drawn(objective=lambda design: design.rates.sum()))
    assert ours.method == "general"
    assert ours.value == pytest.approx(bj.ris.solve(drawn()).value, rel=1e-4)


def test_power_control_takes_one_too():
    problem = bj.power.rayleigh(samples=5, users=4)
    ours = bj.power.solve(problem.replace(objective=lambda design: design.rates.sum()))
    assert ours.value == pytest.approx(bj.power.solve(problem).value, rel=1e-4)


def test_constraints_hold_or_are_infeasible():
    watts = np.array([1e-3, 1.0, 1e9])
    problem = drawn(objective=first_rate, constraints=[lit], extras={"watts": watts})
    result = bj.ris.solve(problem)
    heard = (abs(problem.channel(result.phases) @ result.precoder)[:, 1] ** 2).sum(1)
    assert list(result.feasible) == list(heard >= watts * (1 - 1e-6)) == [True, True, False]
    assert result.status[2] == bj.Status.INFEASIBLE
    assert not bj.ris.solve(problem[2]).feasible


@pytest.mark.parametrize(
    "method", ["general", bj.ris.GMLB(epochs=300, hidden=16)], ids=["general", "gmlb"]
)
def test_a_changed_variable_is_never_served_from_the_cache(method):
    weights = np.zeros((200, 2))  # newer versions of JAX leave so many out of a program's text
    problem = drawn(objective=lambda design: (weights @ design.rates).mean())
    for user in (0, 1):
        weights[:] = np.arange(2) == user
        assert (bj.ris.solve(problem, method).rates.argmax(1) == user).all()


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda design: 1 / 0, "ZeroDivisionError"),
        (lambda design: design.rates, "shape"),
        (lambda design: jnp.log(-design.spent), "returned nan"),
        (lambda design: np.log(design.rates[0]), "jax.numpy"),
        (lambda design: design.rates[0] if design.spent > 1 else 0.0, "where"),
        (lambda design: design.rates[2], "ndex"),
        (lambda design: design.speed, "speed"),
        (lambda design: jax.lax.while_loop(lambda x: x < 9, jnp.exp, design.spent), "while_loop"),
    ],
)
def test_a_faulty_function_is_explained(function, words):
    with pytest.raises(bj.InputError, match=words):
        bj.ris.solve(drawn(objective=function))


def test_a_function_may_print(capsys):
    def talking(design):
        jax.debug.print("rate {}", design.rates[0])
        return design.rates.sum()

    problem = bj.power.rayleigh(samples=2, users=2)
    ours = bj.power.solve(problem.replace(objective=talking))
    assert ours.value == pytest.approx(bj.power.solve(problem).value, rel=1e-4)
    printed = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()]
    assert len(printed) > 100
    assert 1.0 not in printed  # as in the design on which its indices are tried
