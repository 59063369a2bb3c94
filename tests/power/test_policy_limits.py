"""What policies refuse, flag and warn of, and the files that they were stored in."""

import logging
from pathlib import Path

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.power.methods.policies import training
from bitjoule.power.methods.policies.kinds import KINDS

STORED = Path(__file__).parents[1] / "stored"
FIRST_KINDS = ["qnn", "ann", "qnn-direct", "ann-direct"]
PROBLEM = bj.power.multicell(samples=30, users=2)
BEYOND = {
    "own-objective": {"objective": lambda design: design.rates[0]},
    "constraints": {"constraints": [lambda design: design.rates]},
    "min_rate": {"min_rate": "1kbit/s"},
    "min_sinr": {"min_sinr": "0dB"},
    "p_total": {"p_total": 1},
    "least-power": {"objective": "least-power", "min_sinr": "0dB"},
    "max-min": {"objective": "max-min"},
}


class Begun(Exception):
    pass


@pytest.fixture
def no_work(monkeypatch):
    def begin(*_):
        raise Begun

    monkeypatch.setattr(training, "Course", begin)


def stored(kind):
    return bj.power.load_policy(STORED / str(KINDS[kind].format_version) / f"{kind}.npz")


def flagged(problem, policy):
    return (bj.power.solve(problem, policy).status == bj.Status.OUT_OF_RANGE).mean()


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_policy_would_ignore_is_refused_by_name(kind, no_work):
    policy, beyond = stored(kind), dict(BEYOND)
    if kind != "gnn":
        beyond["self_interference. Train gnn"] = {"self_interference": 1}
    for words, fields in beyond.items():
        with pytest.raises(bj.InputError, match=words):
            bj.power.train(kind, PROBLEM.replace(**fields))
        with pytest.raises(bj.InputError, match=words):
            bj.power.solve(PROBLEM.replace(**fields), policy)


def test_a_classical_policy_has_no_quantum_features():
    with pytest.raises(bj.InputError, match="no gate_error"):
        bj.power.solve(PROBLEM, stored("gnn").replace(gate_error=0.1))
    with pytest.raises(bj.InputError, match="no circuit"):
        stored("ann").to_qiskit(PROBLEM[0])


@pytest.mark.parametrize(
    ("kind", "users", "is_long"), [("qnn", 12, True), ("qnn", 4, False), ("gnn", 10, False)]
)
def test_long_training_says_so_before_any_work(kind, users, is_long, no_work, caplog):
    with caplog.at_level(logging.INFO, "bitjoule"), pytest.raises(Begun):
        bj.power.train(kind, bj.power.multicell(users=users))
    assert ("will take roughly" in caplog.text) == is_long


@pytest.mark.parametrize("limits", [[1], 10 ** np.linspace(-3, 2, 6), np.linspace(0.02, 1, 5)])
def test_another_scenario_is_flagged_also_by_a_file_of_format_1(limits, tmp_path):
    problem = bj.power.multicell(samples=3000).at_each_p_max(limits)
    policy = bj.power.train("ann-direct", problem, epochs=1, widths=[2])
    policy.save(tmp_path / "new.npz")
    arrays = dict(np.load(tmp_path / "new.npz"))
    del arrays["further_ranges"]
    np.savez(tmp_path / "old.npz", **arrays)
    for name, share in (("new", 0.99), ("old", 0.95)):
        policy = bj.power.load_policy(tmp_path / f"{name}.npz")
        assert flagged(bj.power.rayleigh(users=4, objective="wsee"), policy) > share
        assert flagged(bj.power.multicell(seed=1).at_each_p_max(limits), policy) < 0.002


@pytest.mark.parametrize("kind", FIRST_KINDS)
def test_stored_policies_of_format_1_flag_another_scenario(kind):
    assert flagged(bj.power.rayleigh(users=2, objective="wsee"), stored(kind)) > 0.95
    assert flagged(bj.power.multicell(users=2, seed=1), stored(kind)) < 0.01


@pytest.mark.parametrize("kind", ["gnn", "qnn-circuit"])
def test_stored_policies_of_format_2(kind, tmp_path):
    policy, recorded = stored(kind), np.load(STORED / "2" / "policy-powers.npz")
    problem = bj.power.Problem(gains=recorded["gains"])
    assert bj.power.solve(problem, policy).power == pytest.approx(recorded[kind], abs=1e-5)
    policy.save(tmp_path / "again.npz")
    arrays = dict(np.load(tmp_path / "again.npz"))
    assert arrays["format_version"] == 2
    assert repr(bj.power.load_policy(tmp_path / "again.npz").report) == repr(policy.report)
    np.savez(tmp_path / "again.npz", **arrays | {"part_0": arrays["part_0"][..., :-1]})
    with pytest.raises(bj.InputError, match="damaged"):
        bj.power.load_policy(tmp_path / "again.npz")
