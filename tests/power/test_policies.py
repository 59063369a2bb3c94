import functools

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.power.methods.policies.kinds.ann import ANN, permuted
from bitjoule.power.methods.policies.samples import split_by_channel

EPOCHS = {"qnn": 14, "ann": 80, "qnn-direct": 15, "ann-direct": 20}
DATA = bj.power.multicell(samples=800).at_each_p_max([0.001, 0.01, 0.1, 1, 10])
TEST = bj.power.multicell(samples=100, seed=9).at_each_p_max([0.01, 1])


@functools.cache
def trained(kind):
    return bj.power.train(kind, DATA, epochs=EPOCHS[kind])


@pytest.mark.parametrize("kind", EPOCHS)
def test_policies_learn_and_survive_a_file(kind, tmp_path):
    policy = trained(kind)
    result, shares = bj.power.solve(TEST, policy), policy.report.shares
    assert result.value.mean() > 1.03 * bj.power.solve(TEST, "selfish").value.mean()
    assert shares["optimum"] == 1 >= shares[kind] > shares["untrained"] > 0
    assert {"selfish", "full-power", "best-link", "on-off"} < shares.keys()
    assert len(policy.report.history["validation_mse"]) == EPOCHS[kind] + 1
    policy.save(tmp_path / "policy.npz")
    assert np.array_equal(bj.power.solve(TEST, str(tmp_path / "policy.npz")).power, result.power)
    assert repr(bj.power.load_policy(tmp_path / "policy.npz").report) == repr(policy.report)


@pytest.mark.parametrize("kind", EPOCHS)
def test_wild_inputs_are_flagged_and_still_feasible(kind):
    wild = TEST[:4].replace(gains=TEST.gains[:4] * np.array([1, 1e12, 1e-14, 0])[:, None, None])
    result = bj.power.solve(wild, trained(kind))
    assert (result.status == bj.Status.OUT_OF_RANGE).tolist() == [False, True, True, False]
    assert not result.power[3].any()
    assert (
        bj.power.solve(TEST.replace(weights=[1, 9, 1, 1]), trained(kind)).status
        == bj.Status.OUT_OF_RANGE
    ).all()


def test_polish_only_helps_and_is_named_apart():
    plain, polished = (
        bj.power.solve(TEST, trained("qnn").replace(polish=each)) for each in (False, True)
    )
    assert polished.method == "qnn+local"
    assert (polished.value >= plain.value * (1 - 1e-12)).all()
    assert polished.value.mean() > 1.02 * plain.value.mean()


def test_shots_add_noise_that_fades():
    exact, few, many = (
        bj.power.solve(TEST, trained("qnn-direct").replace(shots=each)).power
        for each in (None, 20, 10**7)
    )
    assert abs(many - exact).mean() < abs(few - exact).mean() / 50
    with pytest.raises(bj.InputError, match="shots"):
        bj.power.solve(TEST, trained("ann").replace(shots=10))


def test_no_channel_lands_on_both_sides():
    seen, held = split_by_channel(DATA.replace(channel_index=None), 0.1, 0)
    assert len(seen) + len(held) == len(DATA)
    assert len(held) == 400
    assert not set(DATA.channel_index[seen]) & set(DATA.channel_index[held])


def test_renumbering_features_equals_renumbering_links():
    problem, order = TEST.replace(weights=[1, 2, 3, 4], mu=[4, 3, 2, 1]), np.array([2, 0, 3, 1])
    renumbered = problem.replace(
        gains=problem.gains[:, order][:, :, order],
        weights=problem.weights[order],
        mu=problem.mu[order],
    )
    first, second = (ANN().features(ANN().view(each).links, True) for each in (problem, renumbered))
    assert permuted(np, first, order) == pytest.approx(second)


def test_a_labelled_file_with_other_sizes_and_weights(tmp_path):
    problem = bj.power.multicell(samples=300, users=3, weights=[1, 2, 3], objective="gee")
    problem.save(tmp_path / "set.mat", bj.power.solve(problem))
    policy = bj.power.train("ann", tmp_path / "set.mat", widths=[32, 16, 8, 4], epochs=2)
    assert "labels" in policy.report.means
    assert [len(biases) for _, biases in policy.network] == [32, 16, 8, 4, 3]
    with pytest.raises(bj.InputError, match="input file"):
        bj.power.load(tmp_path / "set.mat").save(tmp_path / "set.mat")


def test_a_wide_quantum_layer_trains_without_deadlock():
    policy = bj.power.train(
        "qnn-direct", bj.power.multicell(samples=300, users=7), epochs=25, batch=64
    )
    assert policy.network.widths == (6, 4)
    assert policy.report.shares["qnn-direct"] > policy.report.shares["untrained"]


def test_an_interrupt_keeps_the_best_so_far():
    def interrupt(done, total):
        if done > 50:
            raise KeyboardInterrupt

    report = bj.power.train(
        "qnn", DATA, labels=bj.power.solve(DATA), epochs=50, progress=interrupt
    ).report
    assert report.interrupted
    assert report.shares["qnn"] == pytest.approx(report.history["validation_share"].max())


def test_refusals(tmp_path):
    policy, path = trained("qnn"), tmp_path / "policy.npz"
    for problem, words in (
        (bj.power.multicell(samples=2, users=5), "5 links"),
        (TEST.replace(objective="gee"), "gee"),
    ):
        with pytest.raises(bj.InputError, match=words):
            bj.power.solve(problem, policy)
    with pytest.raises(bj.InputError, match="Too few"):
        bj.power.train("qnn", DATA[:50])
    with pytest.raises(bj.InputError, match="5 input qubits"):
        bj.power.train("qnn", DATA, widths=[3, 2])
    policy.save(path)
    arrays, whole = dict(np.load(path)), path.read_bytes()
    for damage, words in (
        (lambda: path.write_bytes(whole[:-99]), "cut off"),
        (lambda: np.savez(path, x=1), "elsewhere"),
        (lambda: np.savez(path, **arrays | {"part_0": 2 * arrays["part_0"]}), "not unitary"),
        (lambda: np.savez(path, **arrays | {"format_version": 99}), "Upgrade"),
    ):
        damage()
        with pytest.raises(bj.InputError, match=words):
            bj.power.load_policy(path)
