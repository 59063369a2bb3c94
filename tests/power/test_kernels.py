import numpy as np
import pytest

import bitjoule as bj
from bitjoule.compiled.jit import entry
from bitjoule.core.method import Run
from bitjoule.power.api import FAMILY
from bitjoule.power.kernels import rows
from bitjoule.power.kernels.network import copy, load_sample, new_network, store_answer
from bitjoule.power.kernels.response import start_selfishly
from bitjoule.power.kernels.running import run_kernel
from bitjoule.power.methods.certified.boxes import NO_LINK
from bitjoule.power.methods.certified.twins import find_twins


@entry
def _find_twins(net, twins):
    find_twins(net, twins)


@pytest.mark.parametrize("row", range(rows.PARAMETER_ROWS + 1))
def test_links_that_differ_in_any_parameter_are_no_twins(row):
    parameters = np.ones((rows.PARAMETER_ROWS + 1, 4))  # as after a new one is added
    parameters[row, 1] = 2
    twins = np.empty(3, np.int64)
    _find_twins(new_network(3, "wsee", 1e-6)._replace(parameters=parameters), twins)
    assert twins.tolist() == [NO_LINK, NO_LINK, 0]


@entry
def _selfish(net, control, samples):
    for s in range(len(samples.power)):
        load_sample(net, samples, s)
        start_selfishly(net)
        copy(net, rows.BEST, rows.SELFISH)
        store_answer(net, samples, s, 0.0, True)


@pytest.mark.parametrize("objective", ["wsee", "wmee", "sum-rate"])
def test_the_kernels_selfish_powers_are_the_problems_caps(objective):
    problem = bj.power.multicell(samples=200, mu=[4, 0, 1, 9], p_max=30, objective=objective)
    (power,) = run_kernel(problem, Run(0, np.zeros(1, np.int64)), 1e-10, _selfish).variables
    assert power == pytest.approx(problem.caps(), rel=1e-6)


@pytest.mark.parametrize("method", sorted(FAMILY.methods.keys() - {"general", "full-power"}))
def test_an_objective_that_a_method_does_not_know_is_refused(method):
    problem = bj.power.multicell(samples=2)._with(_demands=frozenset({"novel"}))
    with pytest.raises(bj.InputError, match="novel"):
        FAMILY.method(method).accept(problem)


def test_the_kernels_refuse_it_too():
    with pytest.raises(bj.InputError, match="novel"):
        new_network(4, "novel", 1e-6)
