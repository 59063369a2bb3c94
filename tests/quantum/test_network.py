import itertools

import numpy as np
import pytest
from qiskit.primitives import StatevectorSampler
from qiskit.quantum_info import Statevector, partial_trace
from scipy.linalg import expm

import bitjoule as bj
from bitjoule.quantum import Network
from tests.truth import gaussian


def states(seed, count, qubits):
    drawn = gaussian(np.random.default_rng(seed), count, 2**qubits)
    return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)


@pytest.mark.parametrize("widths", [[1, 1], [2, 3, 2], [3, 1, 2, 2]])
def test_forward_matches_qiskit(widths):
    network, (state,) = Network.random(widths, 1), states(0, 1, widths[0])
    whole = Statevector(network.to_qiskit(state))
    assert network.forward(state) == pytest.approx(
        partial_trace(whole, range(sum(widths[:-1]))).data, abs=1e-9
    )


def test_shots_match_qiskits_sampler():
    network, (state,) = Network.random([2, 2], 3), states(1, 1, 2)
    counts = (
        StatevectorSampler(seed=0)
        .run([network.to_qiskit(state, measure=True)], shots=20_000)
        .result()[0]
        .data.outcome.get_int_counts()
    )
    assert network.probabilities(state, shots=20_000) == pytest.approx(
        [counts[i] / 20_000 for i in range(4)], abs=0.02
    )


@pytest.mark.parametrize(("count", "epsilon"), [(3, 0.001), (70, 0.1), (5, 30)])
def test_a_step_follows_the_finite_difference_gradient(count, epsilon):
    network, x, y = Network.random([1, 2, 1], 2), states(2, count, 1), states(3, count, 1)
    stepped = network.step(x, y, eta=0.5, epsilon=epsilon)
    for layer, j in ((0, 0), (0, 1), (1, 0)):
        unitary = network.unitaries[layer][j]
        gradient = np.zeros_like(unitary)
        for a, b in itertools.product(
            range(len(unitary)), repeat=2
        ):  # over a basis of Hermitian matrices
            h = np.zeros_like(unitary)
            h[a, b] = 1j if a > b else 1
            h = (h + h.conj().T) / np.linalg.norm(h + h.conj().T)
            for sign in (1, -1):
                moved = [each.copy() for each in network.unitaries]
                moved[layer][j] = expm(sign * 1e-5j * h) @ unitary
                gradient += sign * Network(moved).fidelity(x, y) / 2e-5 * h
        expected = expm(1j * epsilon * 0.5 * len(unitary) / 2 * gradient) @ unitary
        assert stepped.unitaries[layer][j] == pytest.approx(expected, abs=1e-7)


def test_it_learns_a_unitary_and_stays_unitary():
    x = states(4, 40, 2)
    y = x @ np.linalg.qr(gaussian(np.random.default_rng(5), 4, 4))[0]
    network, history = Network.random([2, 3, 2]).train(x, y, epochs=500, batch=10, eta=1, rounds=2)
    assert history[0] < 0.5
    assert network.fidelity(x, y) > 0.99
    assert (
        max(
            abs(u @ u.conj().T - np.eye(len(u))).max() for layer in network.unitaries for u in layer
        )
        < 1e-10
    )


def test_a_step_on_mixtures_is_one_on_their_members():
    network, x, y = Network.random([2, 2, 1], 2), states(2, 6, 2), states(3, 3, 1)
    mixed = np.einsum("ska,skb->sab", x.reshape(3, 2, 4), x.reshape(3, 2, 4).conj()) / 2
    twice = np.repeat(y, 2, 0)
    stepped, history = network.train(mixed, y, epochs=1)
    assert history[0] == pytest.approx(network.fidelity(x, twice))
    assert network.fidelity(mixed, y) == pytest.approx(history[0])
    for ours, expected in zip(stepped.unitaries, network.step(x, twice).unitaries, strict=True):
        assert ours == pytest.approx(expected)


def test_a_network_survives_a_file(tmp_path):
    network, path = Network.random([2, 3, 1], 4), tmp_path / "network.npz"
    network.save(path)
    loaded, x = bj.quantum.load_network(path), states(0, 3, 2)
    assert np.array_equal(loaded.forward(x), network.forward(x))
    np.savez(path, **{name: each for name, each in np.load(path).items() if name != "layer_1"})
    with pytest.raises(bj.InputError, match="damaged"):
        bj.quantum.load_network(path)


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda: Network.random([20, 20]), "narrower"),
        (lambda: Network.random([3]), "two or more"),
        (lambda: Network([[np.ones((4, 4))]]), "not unitary"),
        (lambda: Network([[np.eye(4)], [np.eye(8)]]), "4×4"),
        (lambda: Network.random([1, 1]).forward([[1, 1]]), "not normalised"),
        (lambda: Network.random([1, 1]).step([[1, 0]], [[1, 0], [0, 1]]), "targets"),
        (lambda: Network.random([1, 1]).step([[1, 0]], [[1, 0]], eta=-1), "eta"),
        (lambda: Network.random([1, 1]).forward([np.eye(2)]), "trace"),
        (lambda: Network.random([1, 1]).forward([[[1.5, 0], [0, -0.5]]]), "negative"),
        (lambda: Network.random([1, 1]).forward([[[0.5, 0.2], [0, 0.5]]]), "Hermitian"),
        (lambda: Network.random([1, 1]).step([[1, 0]], [np.eye(2) / 2]), "must be pure"),
        (lambda: Network.random([1, 1]).forward([1, 0], gate_error=2), "gate_error"),
    ],
)
def test_refusals(act, words):
    with pytest.raises(bj.InputError, match=words):
        act()
