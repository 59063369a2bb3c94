"""Gate errors, against Qiskit's simulation of the whole register."""

import numpy as np
import pytest
from qiskit import transpile
from qiskit.quantum_info import DensityMatrix, Kraus, Statevector, partial_trace, pauli_basis

import bitjoule as bj
from bitjoule.quantum import Circuit, Network
from tests.truth import gaussian


def depolarising(qubits, error):
    identity, *paulis = pauli_basis(qubits).to_matrix(array=True)
    each = error / 4**qubits
    return Kraus([np.sqrt(1 - error + each) * identity, *(np.sqrt(each) * p for p in paulis)])


def evolved(circuit, state, error):
    """With noise after every gate on two or more qubits."""
    for gate in circuit.data:
        places = [circuit.find_bit(qubit).index for qubit in gate.qubits]
        state = state.evolve(gate.operation, places)
        if len(places) > 1:
            state = state.evolve(depolarising(len(places), error), places)
    return state


@pytest.mark.parametrize("widths", [[1, 3], [2, 2, 1], [1, 2, 2]])
@pytest.mark.parametrize("error", [0, 0.2, 1])
def test_a_noisy_network_on_a_mixed_state(widths, error):
    network, size = Network.random(widths, 1), 2 ** widths[0]
    root = gaussian(np.random.default_rng(0), size, size)
    mixed = root @ root.conj().T / np.vdot(root, root)
    start = DensityMatrix(mixed).expand(DensityMatrix.from_label("0" * sum(widths[1:])))
    whole = evolved(network.to_qiskit(), start, error)
    expected = partial_trace(whole, range(sum(widths[:-1])))
    assert network.forward(mixed, gate_error=error) == pytest.approx(expected.data, abs=1e-12)
    chances = network.probabilities([mixed], gate_error=error)
    assert chances[0] == pytest.approx(expected.probabilities(), abs=1e-12)


@pytest.mark.parametrize(("qubits", "layers"), [(1, 2), (2, 1), (3, 0), (3, 2), (5, 3)])
def test_a_circuit_and_its_size(qubits, layers):
    rng = np.random.default_rng(qubits)
    circuit, inputs = Circuit(rng.normal(size=(layers + 1, qubits, 3))), rng.random((2, qubits, 3))
    exported = circuit.to_qiskit(inputs[1])
    assert circuit.probabilities(inputs)[1] == pytest.approx(Statevector(exported).probabilities())
    noisy = evolved(exported, DensityMatrix.from_label("0" * qubits), 0.1)
    assert circuit.probabilities(inputs, gate_error=0.1)[1] == pytest.approx(noisy.probabilities())
    assert circuit.resources[:3] == (qubits, exported.num_nonlocal_gates(), exported.depth())


def test_a_networks_size_is_close_above_what_qiskit_compiles():
    network, state = Network.random([3, 2, 1]), gaussian(np.random.default_rng(0), 8)
    exported = network.to_qiskit(state / np.linalg.norm(state))
    compiled = transpile(exported, basis_gates=["u", "cx"], optimization_level=1)
    qubits, gates, depth, _ = network.resources
    assert qubits == compiled.num_qubits
    assert 0.9 * gates <= compiled.count_ops()["cx"] <= gates
    assert 0.8 * depth <= compiled.depth() <= depth


def test_noise_on_too_many_qubits_is_refused():
    with pytest.raises(bj.InputError, match="up to 10 qubits"):
        Circuit(np.ones((2, 11, 1))).probabilities(np.ones((1, 11, 1)), gate_error=0.1)
