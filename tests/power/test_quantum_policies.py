import functools
from pathlib import Path

import numpy as np
import pytest
from qiskit.primitives import StatevectorSampler
from qiskit.quantum_info import Statevector

import bitjoule as bj

STORED = Path(__file__).parents[1] / "stored"
TEST = bj.power.multicell(samples=300, seed=1)


@functools.cache
def trained():
    return bj.power.train("qnn-circuit", bj.power.multicell(samples=4000), epochs=50)


def test_a_circuit_learns_and_bears_noise():
    best, policy = bj.power.solve(TEST, "local").value.mean(), trained()
    assert bj.power.solve(TEST, policy).value.mean() > 0.975 * best
    noisy = policy.replace(gate_error=0.01, shots=1000)
    assert bj.power.solve(TEST, noisy).value.mean() > 0.97 * best
    assert noisy.label() == "qnn-circuit(shots=1000, gate_error=0.01)"
    assert bj.power.solve(TEST, policy.replace(gate_error=0.9)).value.mean() < 0.9 * best


def test_the_report_shows_the_circuit_and_a_trained_one_without_entanglement():
    report, circuit = trained().report, trained().to_qiskit(TEST[0], measure=False)
    size = circuit.num_qubits, circuit.num_nonlocal_gates(), circuit.depth()
    assert (report.qubits, report.two_qubit_gates, report.depth) == size
    assert "4 qubits, 12 two-qubit gates and a depth of 13" in repr(report)
    assert report.shares["without entangling gates"] > 0.96 > report.shares["untrained"]


@pytest.mark.parametrize("path", ["1/qnn", "1/qnn-direct", "2/qnn-circuit"])
def test_qiskit_gives_the_same_powers(path):
    policy = bj.power.load_policy(STORED / f"{path}.npz")
    problem = bj.power.multicell(samples=3, users=policy.users, seed=2)
    power = bj.power.solve(problem, policy).power
    exact = []
    for i in range(3):
        circuit = policy.to_qiskit(problem[i], measure=False)
        read = [circuit.find_bit(qubit).index for qubit in circuit.qregs[-1]]
        exact.append(Statevector(circuit).probabilities_dict(read))
    assert policy.decode(problem, exact) == pytest.approx(power)
    (sampled,) = (
        StatevectorSampler(seed=0).run([policy.to_qiskit(problem[1])], shots=20_000).result()
    )
    counts = sampled.data.outcome.get_counts()
    assert policy.decode(problem[1], counts) == pytest.approx(power[1], abs=0.1 * power[1].max())
    assert policy.report.qubits == circuit.num_qubits


def test_gate_error_survives_a_file_that_older_readers_refuse(tmp_path):
    policy, path = bj.power.load_policy(STORED / "1" / "qnn.npz"), tmp_path / "policy.npz"
    problem = bj.power.multicell(samples=5, users=2)
    powers = []
    for error, version in ((None, 1), (0.1, 2)):
        policy.replace(gate_error=error).save(path)
        assert np.load(path)["format_version"] == version
        powers.append(bj.power.solve(problem, str(path)).power)
    assert np.array_equal(powers[1], bj.power.solve(problem, policy.replace(gate_error=0.1)).power)
    assert not np.allclose(*powers)


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda policy: policy.to_qiskit(TEST), "one sample"),
        (lambda policy: policy.decode(TEST, {"0101": 3}), "300 samples"),
        (lambda policy: policy.decode(TEST[0], {"01": 3}), "4 bits"),
        (lambda policy: policy.decode(TEST[0], {}), "no counts"),
        (lambda policy: policy.decode(TEST[0], {"0101": -3}), "0101"),
        (lambda policy: policy.decode(TEST[0], [1, 2, 3]), "16 outcomes"),
        (lambda policy: policy.replace(gate_error=1.5), "gate_error"),
        (lambda _: bj.power.train("qnn-circuit", bj.power.rayleigh(users=13)), "up to 12 links"),
    ],
)
def test_refusals(act, words):
    with pytest.raises(bj.InputError, match=words):
        act(trained())
