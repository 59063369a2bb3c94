"""Baselines that hand a surface which adds noise to `general`."""

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.core.method import Run

ACTIVE = bj.ris.rician(
    samples=3, users=1, antennas=1, elements=2, power=2, surface="active", surface_power=1e4
)
QUICK = {"starts": 1, "steps": 30}


@pytest.mark.parametrize("method", [bj.ris.RandomPhases(**QUICK), bj.ris.Rounded(**QUICK)])
def test_each_sample_of_an_active_surface_is_solved_as_if_alone(method):
    together = bj.ris.solve(ACTIVE, method)
    alone = [bj.ris.solve(ACTIVE[i], method).value for i in range(len(ACTIVE))]
    assert together.value == pytest.approx(alone, rel=1e-9)
    assert (together.value > 0).all()


def test_general_takes_more_samples_than_its_program_does():
    method = bj.ris.RandomPhases(**QUICK)
    answer = method(ACTIVE, Run(0, np.zeros(1, np.int64)))
    np.testing.assert_allclose(answer.variables[0], bj.ris.solve(ACTIVE, method).precoder)
